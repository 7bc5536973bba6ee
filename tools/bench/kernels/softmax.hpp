KERNEL void softmax(int rows, int columns, View<const float> in, View<float> out) {
  const int row = GLOBAL_X;
  if (row >= rows)
    return;
  const int base = row * columns;
  float most = -1e30F;
  for (int j = 0; j < columns; ++j)
    most = MATH(fmax)(most, in[base + j]);
  float sum = 0;
  for (int j = 0; j < columns; ++j)
    sum += MATH(exp)(in[base + j] - most);
  for (int j = 0; j < columns; ++j)
    out[base + j] = MATH(exp)(in[base + j] - most) / sum;
}
