KERNEL void stencil(int nx, int ny, int nz, int radius, View<const float> weights, View<const float> in,
                    View<float> out) {
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  const int z = GLOBAL_Z;
  if (x < radius || y < radius || z < radius || x >= nx - radius || y >= ny - radius || z >= nz - radius)
    return;
  const int plane = nx * ny;
  const int i = (z * plane) + (y * nx) + x;
  float sum = weights[0] * in[i];
  for (int r = 1; r <= radius; ++r)
    sum += weights[r] * (in[i - r] + in[i + r] + in[i - (r * nx)] + in[i + (r * nx)] + in[i - (r * plane)] +
                         in[i + (r * plane)]);
  out[i] = sum;
}
