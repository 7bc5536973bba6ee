#include "benchmarks.hpp"
#include "measure.hpp"
#include "peers.hpp"
#include "support/process.hpp"

#include <kiln/kiln.hpp>

#include "kernels/standard_library.hpp"

#include <fmt/core.h>

namespace bench {
namespace {

constexpr int rounds = 5;

template <int... Serial> auto captured_kernels(std::integer_sequence<int, Serial...> /*serials*/) {
  return std::array{+[] { return kiln::function(Horner<Serial>{}, kiln::types<float*>); }...};
}

} // namespace

void library_compile() {
  const std::string text = test::read_file(test::prefix() / "share/kiln/bench/standard_library.hpp");
  // Includes that open a source are precompiled, by both sides.
  const std::string cuda_includes =
      "#include <cuda/std/array>\n#include <cuda/std/complex>\n#include <cuda/std/tuple>\n";
  const kiln::Source source =
      kiln::Source::text("#include <array>\n#include <complex>\n#include <tuple>\n" + text);
  const test::TemporaryDirectory directory;

  std::vector<std::vector<float>> results(rounds + 1);
  const auto agree = [&](int serial, const kiln::Array<float>& values) {
    const float value = results[serial].emplace_back(values.to_vector()[0]);
    if (std::abs(value - results[serial][0]) > 1e-5F * value)
      throw std::runtime_error("the compilers' results differ");
  };
  const auto with_nvrtc = [&](std::vector<std::string> flags) {
    flags.insert(flags.end(), {"--no-cache", "-I" KILN_CUDA_INCLUDE, "-I" KILN_CUDA_INCLUDE "/cccl"});
    return [&, flags, serial = 0]() mutable {
      const std::string program =
          fmt::format("{}{}extern \"C\" __global__ void k(float* p) {{ Horner<{}>{{}}(p); }}", cuda_includes,
                      text, serial);
      std::optional<PeerKernel> kernel;
      const double seconds = seconds_of([&] { kernel.emplace(compile_with_nvrtc(program, flags), "k"); });
      const kiln::Array<float> values{2};
      void* address = values.data();
      void* parameter = static_cast<void*>(&address);
      check(cuLaunchKernel(kernel->function(), 1, 1, 1, 1, 1, 1, 0, nullptr, &parameter, nullptr));
      check(cuCtxSynchronize());
      agree(serial++, values);
      return seconds;
    };
  };
  const auto with_kiln = [&](auto compile) {
    return [&, compile, serial = 0]() mutable {
      std::optional<kiln::Kernel> kernel;
      const double seconds = seconds_of([&] { kernel = compile(serial); });
      const kiln::Array<float> values{2};
      (*kernel)(kiln::threads(1), values.data());
      agree(serial++, values);
      return seconds;
    };
  };
  const std::vector<double> times = medians(
      rounds, {with_nvrtc({}), with_nvrtc({"-pch", "--pch-dir=" + directory / "", "--pch-messages=false"}),
               with_kiln([](int serial) {
                 return captured_kernels(std::make_integer_sequence<int, rounds + 1>())[serial]();
               }),
               with_kiln([&](int serial) {
                 return kiln::function(source, fmt::format("Horner<{}>", serial), {"float*"});
               })});

  fmt::print("\n## Cold compile of a kernel that uses `complex`, `array` and `tuple`\n\n| Compiler | ms | "
             "Against NVRTC | Against NVRTC with its PCH |\n| --- | --: | --: | --: |\n");
  for (std::size_t i = 0;
       const char* name : {"NVRTC with libcu++", "the same with its PCH, second kernel onward",
                           "Kiln, captured", "Kiln, run-time source, second kernel onward"}) {
    fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} |\n", name, times[i] * 1e3, times[0] / times[i],
               times[1] / times[i]);
    ++i;
  }
}

} // namespace bench
