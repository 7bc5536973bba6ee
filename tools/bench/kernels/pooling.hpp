KERNEL void pooling(int planes, int height, int width, int window, int stride, View<const float> in,
                    View<float> out) {
  const int out_height = ((height - window) / stride) + 1;
  const int out_width = ((width - window) / stride) + 1;
  const int i = GLOBAL_X;
  if (i >= planes * out_height * out_width)
    return;
  const int x = i % out_width * stride;
  const int y = i / out_width % out_height * stride;
  const int plane = i / out_width / out_height;
  float most = -1e30F;
  for (int dy = 0; dy < window; ++dy)
    for (int dx = 0; dx < window; ++dx)
      most = MATH(fmax)(most, in[(((plane * height) + y + dy) * width) + x + dx]);
  out[i] = most;
}
