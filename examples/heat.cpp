// Heat spreads over an insulated plate, by an explicit five-point stencil. The size is known only at run
// time, and the kernel is specialised on it as the steps repeat:
//   heat [PICTURE.png [SIDE]]
#include "picture.hpp"

#include <kiln/algorithm.hpp>
#include <kiln/kiln.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace {

struct Step {
  void operator()(int side, kiln::Span<const float> before, kiln::Span<float> after) const {
    const int x = static_cast<int>(kiln::global_id(0));
    const int y = static_cast<int>(kiln::global_id(1));
    const auto at = [&](int dx, int dy) {
      return before[(std::clamp(y + dy, 0, side - 1) * side) + std::clamp(x + dx, 0, side - 1)];
    };
    after[(y * side) + x] =
        at(0, 0) + (0.2F * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - (4 * at(0, 0))));
  }
};

} // namespace

int main(int argc, char** argv) try {
  const int side = argc > 2 ? std::stoi(argv[2]) : 384;
  if (side < 8 || side > 16384)
    throw std::runtime_error("the side must be from 8 to 16384");
  kiln::Array<float> plate(static_cast<std::size_t>(side) * side);
  kiln::Array<float> next(plate.size());
  kiln::launch(kiln::threads(plate.size()), [=] {
    const std::size_t cell = kiln::global_id();
    plate[cell] = ((4 * (cell % side) / side) + (4 * (cell / side) / side)) % 3 == 0 ? 1 : 0;
  });

  const double heat = kiln::reduce(plate, 0.0);
  for (int step = 0; step < 1000; ++step) {
    kiln::launch(kiln::threads(side, side), Step{}, side, plate, next);
    std::swap(plate, next);
  }
  const double kept = kiln::reduce(plate, 0.0) / heat;
  std::cout << "the plate keeps " << 100 * kept << "% of its heat\n";

  const kiln::Array<Pixel> pixels(plate.size());
  kiln::transform(plate, pixels, [](float temperature) {
    const auto channel = [&](float start) {
      return static_cast<unsigned char>(255 * std::clamp((3 * temperature) - start, 0.F, 1.F));
    };
    return Pixel{channel(0), channel(1), channel(2)};
  });
  write_picture(argc > 1 ? argv[1] : "heat.png", pixels, side);
  return std::abs(kept - 1) < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
