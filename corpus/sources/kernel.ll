; A GPU kernel with a divergent branch.
declare i32 @llvm.amdgcn.workitem.id.x()

define amdgpu_kernel void @double_some(ptr addrspace(1) %data, i32 %limit) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, %limit
  br i1 %inside, label %update, label %done
update:
  %address = getelementptr float, ptr addrspace(1) %data, i32 %id
  %old = load float, ptr addrspace(1) %address
  %new = fmul float %old, 2.0
  store float %new, ptr addrspace(1) %address
  br label %done
done:
  ret void
}
