// The side is a multiple of the block's 16 by 16 threads.
KERNEL void tiled_product(int n, View<const float> a, View<const float> b, View<float> c) {
  constexpr int side = 16;
  constexpr int area = side * side;
  SHARED(float, a_tile, area);
  SHARED(float, b_tile, area);
  const int x = THREAD_X;
  const int y = THREAD_Y;
  const int column = GLOBAL_X;
  const int row = GLOBAL_Y;
  float sum = 0;
  for (int start = 0; start < n; start += side) {
    a_tile[(y * side) + x] = a[(row * n) + start + x];
    b_tile[(y * side) + x] = b[((start + y) * n) + column];
    BARRIER();
    for (int k = 0; k < side; ++k)
      sum += a_tile[(y * side) + k] * b_tile[(k * side) + x];
    BARRIER();
  }
  c[(row * n) + column] = sum;
}
