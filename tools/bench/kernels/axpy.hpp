KERNEL void axpy(int count, float a, View<const float> x, View<float> y) {
  const int i = GLOBAL_X;
  if (i < count)
    y[i] += a * x[i];
}
