#pragma once

#include <kiln/error.hpp>
#include <kiln/stream.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace kiln {

/// A count in one to three dimensions, from any integer types.
struct Extent {
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  Extent(X x, Y y = 1, Z z = 1) : counts{checked(x), checked(y), checked(z)} {}

  std::array<std::size_t, 3> counts;

private:
  template <class Integer> static std::size_t checked(Integer count) {
    if constexpr (std::is_signed_v<Integer>)
      if (count < 0)
        throw Error("a launch shape cannot have the negative size " + std::to_string(count));
    return static_cast<std::size_t>(count);
  }
};

/// Names a launch that has no label in a profile.
struct CallSite {
  explicit CallSite(const char* in = __builtin_FILE(), unsigned at = __builtin_LINE()) : file(in), line(at) {}

  const char* file;
  unsigned line;
};

/// How many threads to launch, and where. `kiln::threads` and `kiln::grid` make one.
struct Shape {
  /// Threads, or blocks if there is a `block`.
  Extent extent;
  std::optional<Extent> block = {};
  std::size_t shared_bytes = 0;
  std::optional<Stream> stream = {};
  std::string name = {};
  CallSite site = CallSite();

  /// Without this, the launch goes to the thread's default stream.
  [[nodiscard]] Shape on(const Stream& queue) const {
    return {.extent = extent,
            .block = block,
            .shared_bytes = shared_bytes,
            .stream = queue,
            .name = name,
            .site = site};
  }

  /// Names the launch in a profile, and in the errors that it throws.
  [[nodiscard]] Shape label(std::string text) const {
    Shape shape = *this;
    shape.name = std::move(text);
    return shape;
  }

  /// The size of `kiln::dynamic_shared`. Only a grid has blocks to share it.
  [[nodiscard]] Shape shared(std::size_t bytes) const {
    Shape shape = *this;
    shape.shared_bytes = bytes;
    return shape;
  }
};

/// Exactly this many independent threads. Kiln picks the blocks, so the kernel may not use them.
template <std::integral X, std::integral Y = int, std::integral Z = int> Shape
threads(X nx, Y ny = 1, Z nz = 1, const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
  return {.extent = {nx, ny, nz}, .site = CallSite(file, line)};
}

/// `grid(100, 256)` or `grid({8, 8}, {16, 16})`, as CUDA's `<<<blocks, block>>>`.
inline Shape grid(Extent blocks, Extent block, const char* file = __builtin_FILE(),
                  unsigned line = __builtin_LINE()) {
  return {.extent = blocks, .block = block, .site = CallSite(file, line)};
}

} // namespace kiln
