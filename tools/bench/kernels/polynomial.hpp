KERNEL void polynomial(int count, int degree, View<const float> coefficients, View<const float> x,
                       View<float> y) {
  const int i = GLOBAL_X;
  if (i >= count)
    return;
  float value = coefficients[degree];
  for (int power = degree - 1; power >= 0; --power)
    value = (value * x[i]) + coefficients[power];
  y[i] = value;
}
