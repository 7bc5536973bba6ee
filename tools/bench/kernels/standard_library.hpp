#ifdef __CUDACC__
#include <cuda/std/array>
#include <cuda/std/complex>
#include <cuda/std/tuple>
namespace standard = cuda::std;
#define ENTRY __device__
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#else
#include <array>
#include <complex>
#include <tuple>
namespace standard = std;
#define ENTRY
#define INDEX kiln::global_id()
#endif

/// A polynomial and its derivative at a complex point. Each `Serial` is another kernel.
template <int Serial> struct Horner {
  ENTRY void operator()(float* values) const {
    using Complex = standard::complex<float>;
    const standard::array<Complex, 4> coefficients{Complex(1, 2), Complex(Serial, 0), Complex(0, 3),
                                                   Complex(4, 1)};
    const Complex z(values[INDEX], 0.5F);
    standard::tuple<Complex, Complex> state;
    for (const Complex coefficient : coefficients) {
      const auto [value, slope] = state;
      state = standard::make_tuple((value * z) + coefficient, (slope * z) + value);
    }
    values[INDEX] = norm(standard::get<0>(state) + standard::get<1>(state));
  }
};
