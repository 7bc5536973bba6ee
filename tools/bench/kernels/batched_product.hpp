KERNEL void batched_product(int batches, int n, View<const float> a, View<const float> b, View<float> c) {
  const int batch = GLOBAL_X;
  if (batch >= batches)
    return;
  const int base = batch * n * n;
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < n; ++k)
        sum += a[base + (i * n) + k] * b[base + (k * n) + j];
      c[base + (i * n) + j] = sum;
    }
}
