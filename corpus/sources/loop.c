// A loop with a branch in it, and a function that calls it.
int weights[16];

__attribute__((noinline)) int score(const unsigned char *text, int length) {
  int total = 0;
#pragma clang loop vectorize(disable) unroll(disable)
  for (int i = 0; i < length; i++)
    total = text[i] & 1 ? total * 31 + text[i] : total ^ weights[text[i] & 15];
  return total;
}

int average(const unsigned char *text, int length) {
  return length ? score(text, length) / length : 0;
}
