// Prints what its kernels computed, then the code of one. Neither may depend on how it was built.
#include <kiln/kiln.hpp>

#include <cmath>
#include <iostream>

int from_source();

namespace {

struct Square {
  template <class T> void operator()(kiln::Span<T> out) const { out[0] *= out[0]; }
};

template <class T> void add(kiln::Span<T> out, T value) { out[0] += value; }

template <int Factor> void scale(const kiln::Array<float>& out) {
  kiln::launch(
      kiln::threads(1), [=](auto factor) { out[0] = [&] { return out[0] * factor; }(); },
      static_cast<float>(Factor));
}

struct Delicate {
  void operator()(float* x) const {
    float local[4] = {x[0], x[1], x[2], x[3]}; // NOLINT(*-avoid-c-arrays): it would get a stack protector
    x[0] = ((std::sqrt(local[static_cast<int>(x[4])]) / 3) + 1e8F) - 1e8F;
  }
};

} // namespace

int main() try {
  const kiln::Array<float> out{3};
  kiln::launch(kiln::threads(1), Square{}, out);
  kiln::launch(kiln::threads(1), add<float>, out, 7.F);
  kiln::launch(kiln::threads(1), [=] { out[0] = std::sqrt(out[0]); });
  scale<10>(out);
  std::cout << out.to_vector()[0] << ' ' << from_source() << '\n'
            << kiln::cufunction(Delicate{}, kiln::types<float*>, {.target = "sm_90"}).image();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
