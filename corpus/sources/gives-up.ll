; For x86-64, GlobalISel selects @next, and gives up half-way through @cycles.
declare i64 @llvm.x86.rdtsc()

define i32 @next(i32 %n) {
  %sum = add i32 %n, 1
  ret i32 %sum
}

define i32 @cycles() {
  %all = call i64 @llvm.x86.rdtsc()
  %low = trunc i64 %all to i32
  ret i32 %low
}
