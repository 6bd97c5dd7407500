// Stack objects, stack arguments, a constant pool, a jump table and inline assembly.
extern int report(const char *format, ...);
extern void fill(int *buffer);

double scale(double x) { return x * 2.718281828 + 0.1; }

int dispatch(int kind, int a, int b, int c, int d, int e, int f, int g, int h, int last) {
  int buffer[8];
  fill(buffer);
  switch (kind) {
  case 0: return a + buffer[1];
  case 1: return b - last;
  case 2: return report("%d %d\n", c, d);
  case 3: return e << f;
  case 4: __asm__ volatile("" : "+r"(g) : : "memory"); return g;
  case 5: return h * buffer[a & 7];
  default: return -1;
  }
}
