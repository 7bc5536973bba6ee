// The matrix is in ELL form, stored by column.
KERNEL void sparse_product(int rows, int entries, View<const int> columns, View<const float> values,
                           View<const float> x, View<float> y) {
  const int row = GLOBAL_X;
  if (row >= rows)
    return;
  float sum = 0;
  for (int entry = 0; entry < entries; ++entry)
    sum += values[(entry * rows) + row] * x[columns[(entry * rows) + row]];
  y[row] = sum;
}
