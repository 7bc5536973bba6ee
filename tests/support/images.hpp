// Compiling for targets that this machine need not have, and looking at the result.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace test {

bool has_cuda_toolkit();

#define SKIP_WITHOUT_CUDA_TOOLKIT()                                                                          \
  if (!test::has_cuda_toolkit())                                                                             \
  GTEST_SKIP() << "needs libdevice and ptxas from the CUDA toolkit"

inline constexpr std::array amd_chips{"gfx906", "gfx908",  "gfx90a",  "gfx942",
                                      "gfx950", "gfx1030", "gfx1100", "gfx1201"};

/// The ROCm 6 that tools/dev installs where it has micromamba, or empty.
std::string rocm_6();

#define SKIP_WITHOUT_ROCM_6()                                                                                \
  if (test::rocm_6().empty())                                                                                \
  GTEST_SKIP() << "needs ROCm 6 in the build directory, which tools/dev installs where it has micromamba"

/// A line for each code object, with the target and the kernel that AMD's comgr finds in it.
std::string read_with_comgr(const std::vector<std::string>& code_objects);

/// What `kiln compile` writes for the kernel `k` in `source`. The default is assembly.
std::string compile(const std::string& source, const std::string& types, const std::string& target,
                    const std::vector<std::string>& flags = {"--emit", "asm"});

inline constexpr const char* failing_kernel = R"(#include <cassert>
#include <stdexcept>
void k(kiln::Span<int> x) {
  assert(x[0] != 1);
  if (x[1] == 2) throw std::runtime_error("two: " + std::to_string(x[2]));
  if (x[2] == 3) kiln::fail(3, x[3], 0.5);
})";

struct Elf {
  std::uint16_t type = 0;
  std::uint16_t machine = 0;
  std::uint8_t abi_version = 0;
  std::uint32_t flags = 0;
  /// Dynamic symbols.
  std::vector<std::string> defined;
  std::vector<std::string> undefined;
};

Elf read_elf(const std::string& image);

} // namespace test
