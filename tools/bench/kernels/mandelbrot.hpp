#if defined(__CUDACC__) && !defined(__KILN__)
#include <cuda/std/complex>
#define COMPLEX cuda::std::complex
#else
#include <complex>
#define COMPLEX std::complex
#endif

KERNEL void mandelbrot(int side, int max_steps, View<int> image) {
  const int x = GLOBAL_X;
  const int y = GLOBAL_Y;
  if (x >= side || y >= side)
    return;
  const float scale = 3 / static_cast<float>(side);
  const COMPLEX<float> c((static_cast<float>(x) * scale) - 2, (static_cast<float>(y) * scale) - 1.5F);
  COMPLEX<float> z;
  int steps = 0;
  for (; steps < max_steps && norm(z) < 4; ++steps)
    z = z * z + c;
  image[(y * side) + x] = steps;
}
