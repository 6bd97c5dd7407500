// Vectors, intrinsics and atomics.
typedef int int4 __attribute__((vector_size(16)));

int4 blend(int4 a, int4 b) { return __builtin_shufflevector(a + b, a * b, 0, 5, 2, 7); }

int count(_Atomic int *counter, unsigned mask) {
  return __c11_atomic_fetch_add(counter, __builtin_popcount(mask), __ATOMIC_SEQ_CST);
}
