target triple = "riscv64-unknown-linux-gnu"

declare i64 @llvm.riscv.orc.b.i64(i64)

define i64 @nonzero_bytes(i64 %word) {
  %mask = call i64 @llvm.riscv.orc.b.i64(i64 %word)
  ret i64 %mask
}
