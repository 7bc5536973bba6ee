KERNEL void adam(int count, int step, float rate, float beta1, float beta2, View<const float> gradient,
                 View<float> mean, View<float> variance, View<float> weight) {
  const int i = GLOBAL_X;
  if (i >= count)
    return;
  const float g = gradient[i];
  const float m = (beta1 * mean[i]) + ((1 - beta1) * g);
  const float v = (beta2 * variance[i]) + ((1 - beta2) * g * g);
  mean[i] = m;
  variance[i] = v;
  const float unbiased_m = m / (1 - MATH(pow)(beta1, static_cast<float>(step)));
  const float unbiased_v = v / (1 - MATH(pow)(beta2, static_cast<float>(step)));
  weight[i] -= rate * unbiased_m / (MATH(sqrt)(unbiased_v) + 1e-8F);
}
