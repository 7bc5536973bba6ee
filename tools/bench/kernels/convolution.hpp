KERNEL void convolution(int width, int height, int radius, View<const float> in, View<const float> weights,
                        View<float> out) {
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  if (x >= width || y >= height)
    return;
  const int side = (2 * radius) + 1;
  const int pitch = width + (2 * radius);
  float sum = 0;
  for (int dy = 0; dy < side; ++dy)
    for (int dx = 0; dx < side; ++dx)
      sum += in[((y + dy) * pitch) + x + dx] * weights[(dy * side) + dx];
  out[(y * width) + x] = sum;
}
