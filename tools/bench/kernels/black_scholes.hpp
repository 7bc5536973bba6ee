HELPER float normal_cdf(float x) { return 0.5F * MATH(erfc)(-x * 0.70710678F); }

KERNEL void black_scholes(int count, float rate, float volatility, View<const float> price,
                          View<const float> strike, View<const float> years, View<float> call,
                          View<float> put) {
  const int i = GLOBAL_X;
  if (i >= count)
    return;
  const float s = price[i];
  const float k = strike[i];
  const float t = years[i];
  const float spread = volatility * MATH(sqrt)(t);
  const float d1 = (MATH(log)(s / k) + ((rate + (0.5F * volatility * volatility)) * t)) / spread;
  const float discounted = k * MATH(exp)(-rate * t);
  const float n1 = normal_cdf(d1);
  const float n2 = normal_cdf(d1 - spread);
  call[i] = (s * n1) - (discounted * n2);
  put[i] = (discounted * (1 - n2)) - (s * (1 - n1));
}
