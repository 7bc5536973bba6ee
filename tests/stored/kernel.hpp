// The source of the bundle and the recording beside it, which would not match it after any edit.
inline kiln::Global<int> start = 40;

inline void everything(kiln::Span<int> out) {
  int* const volatile boxed = new int(*start);
  out[0] = *boxed + 2;
  delete boxed;
  __builtin_printf("printed %d\n", out[0]);
}

inline void fails(kiln::Span<int> out) {
  constexpr int past_the_end = 7;
  if (out[0] != 0)
    return;
  out[past_the_end] = 1;
}
