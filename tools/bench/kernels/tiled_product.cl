kernel void tiled_product(int n, global const float* a, global const float* b, global float* c) {
  local float a_tile[256];
  local float b_tile[256];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    a_tile[y * 16 + x] = a[row * n + start + x];
    b_tile[y * 16 + x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k)
      sum += a_tile[y * 16 + k] * b_tile[k * 16 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}
