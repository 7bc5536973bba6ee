// Blocks have one thread for each bin, and values are below one.
KERNEL void histogram(int count, int threads, View<const float> values, View<int> totals) {
  constexpr int bins = 256;
  SHARED(int, counts, bins);
  counts[THREAD_X] = 0;
  BARRIER();
  for (int i = GLOBAL_X; i < count; i += threads)
    ATOMIC_ADD(&counts[static_cast<int>(values[i] * bins)], 1);
  BARRIER();
  ATOMIC_ADD(&totals[THREAD_X], counts[THREAD_X]);
}
