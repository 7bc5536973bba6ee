// The demo: one function, written for the host, draws the Mandelbrot set on the best device present.
#include <kiln/kiln.hpp>

#include <stb_image_write.h>

#include <chrono>
#include <cmath>
#include <complex>
#include <cstdint>
#include <iomanip>
#include <iostream>

namespace {

constexpr int width = 1920;
constexpr int height = 1280;

struct Pixel {
  std::uint8_t red, green, blue;
};

Pixel colour_at(std::size_t x, std::size_t y) {
  constexpr int max_steps = 500;
  constexpr double scale = 3.6 / width;
  const std::complex<double> c((static_cast<double>(x) * scale) - 2.45,
                               (static_cast<double>(y) * scale) - 1.2);
  std::complex<double> z;
  int steps = 0;
  for (; steps < max_steps && std::norm(z) < 1e4; ++steps)
    z = z * z + c;
  if (steps == max_steps)
    return {};
  const double shade = std::sqrt(steps + 3 - std::log2(std::log(std::abs(z)))) * 0.9;
  const auto channel = [shade](double phase) {
    return static_cast<std::uint8_t>(127.5 * (1 + std::cos(shade + phase)));
  };
  return {.red = channel(1.2), .green = channel(1.8), .blue = channel(2.5)};
}

struct Draw {
  void operator()(kiln::Span<Pixel> image) const {
    const auto x = kiln::global_id(0);
    const auto y = kiln::global_id(1);
    image[(y * width) + x] = colour_at(x, y);
  }
};

/// Fused multiply-adds round differently, which the set's edge magnifies, so a few pixels may differ.
double share_like_host(const std::vector<Pixel>& image) {
  constexpr std::size_t step = 37;
  double checked = 0;
  double alike = 0;
  for (std::size_t i = 0; i < image.size(); i += step) {
    const Pixel expected = colour_at(i % width, i / width);
    ++checked;
    if (std::abs(image[i].red - expected.red) <= 1 && std::abs(image[i].green - expected.green) <= 1 &&
        std::abs(image[i].blue - expected.blue) <= 1)
      ++alike;
  }
  return alike / checked;
}

} // namespace

int main(int argc, char** argv) try {
  const char* path = argc > 1 ? argv[1] : "mandelbrot.png";
  const kiln::Device device = kiln::Device::current();
  std::cout << std::fixed << std::setprecision(2) << "device:      " << device.name() << " (" << device.id()
            << ")\n";
  const auto image = kiln::Array<Pixel>::uninitialized(std::size_t{width} * height);

  const auto first = kiln::function(Draw{}, kiln::types<kiln::Span<Pixel>>);
  std::cout << "first call:  " << (first.cache_hit() ? "loaded from the disk cache" : "compiled") << " for "
            << first.target() << " in " << first.compile_milliseconds() << " ms\n";
  const auto draw = kiln::function(Draw{}, kiln::types<kiln::Span<Pixel>>);
  std::cout << "second call: " << (draw.cache_hit() ? "cache hit" : "cache miss") << '\n';

  const auto start = std::chrono::steady_clock::now();
  draw(kiln::threads(width, height), image);
  kiln::synchronize();
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << "kernel:      " << width << " x " << height << " pixels in " << elapsed.count() << " ms\n";

  const std::vector<Pixel> pixels = image.to_vector();
  const double alike = share_like_host(pixels);
  const bool is_right = alike > 0.999;
  std::cout << "check:       " << (is_right ? "passed, " : "FAILED, ") << 100 * alike
            << "% of sampled pixels match the host's\n";

  if (stbi_write_png(path, width, height, 3, pixels.data(), 0) == 0)
    throw std::runtime_error(std::string("cannot write ") + path);
  std::cout << "picture:     " << path << '\n';
  return is_right && draw.cache_hit() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
