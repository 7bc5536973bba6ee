kernel void axpy(int count, float a, global const float* x, global float* y) {
  const int i = get_global_id(0);
  if (i < count)
    y[i] += a * x[i];
}
