// Compile time and code against hipRTC's. It needs no GPU, and so says nothing of how fast the code runs.
#include "measure.hpp"
#include "suite.hpp"
#include "support/environment.hpp"
#include "support/process.hpp"

#include <kiln/kiln.hpp>

#include <fmt/core.h>
#include <hip/hiprtc.h>

#include <dlfcn.h>

#include <regex>

namespace {

template <class Function, class... Args> void call_hiprtc(const char* name, Args... args) {
  static void* const library = dlopen("libhiprtc.so.6", RTLD_NOW);
  if (!library)
    throw std::runtime_error("needs ROCm 6's libraries on LD_LIBRARY_PATH");
  if (reinterpret_cast<Function*>(dlsym(library, name))(args...) != HIPRTC_SUCCESS)
    throw std::runtime_error(std::string(name) + " failed");
}
#define HIPRTC(function, ...) call_hiprtc<decltype(function)>(#function, __VA_ARGS__)

std::string compile_with_hiprtc(const std::string& source, const std::string& chip) {
  hiprtcProgram program = nullptr;
  HIPRTC(hiprtcCreateProgram, &program, source.c_str(), "kernel.hip", 0, nullptr, nullptr);
  const std::string architecture = "--offload-arch=" + chip;
  std::array options{architecture.c_str(), "-O3"};
  HIPRTC(hiprtcCompileProgram, program, 2, options.data());
  std::size_t size = 0;
  HIPRTC(hiprtcGetCodeSize, program, &size);
  std::string code(size, '\0');
  HIPRTC(hiprtcGetCode, program, code.data());
  HIPRTC(hiprtcDestroyProgram, &program);
  return code;
}

/// Registers and instructions.
std::array<double, 2> measure(const std::string& code_object) {
  const std::string report = test::output_of(
      {test::tool("kiln"), "inspect", "-d", test::TemporaryDirectory().write("k.hsaco", code_object)});
  std::smatch registers;
  std::regex_search(report, registers, std::regex("([0-9]+) registers"));
  return {std::stod(registers[1]), static_cast<double>(std::ranges::count(report, '\t'))};
}

void compare(const std::string& chip, const std::vector<bench::Case>& cases) {
  fmt::print("\n## {}\n\n| Kernel | hipRTC, ms | Kiln, ms | Speed-up | Registers, hipRTC | Kiln | "
             "Instructions, hipRTC | Kiln |\n"
             "| --- | --: | --: | --: | --: | --: | --: | --: |\n",
             chip);
  std::array<std::vector<double>, 3> ratios;
  for (const bench::Case& kernel : cases) {
    const std::string source = kernel.source();
    if (source.find("#include") != std::string::npos)
      continue;
    const std::vector<std::string> types = kernel.types(false);
    int serial = 0;
    const auto fresh = [&] { return fmt::format("{}// {}\n", source, ++serial); };
    std::string theirs;
    std::string ours;
    const std::vector<double> times = bench::medians(
        5,
        {[&] { return bench::seconds_of([&] { theirs = compile_with_hiprtc(fresh(), chip); }); },
         [&] {
           return bench::seconds_of([&] {
             ours =
                 kiln::hipfunction(kiln::Source::text(fresh()), kernel.name, types, {.target = chip}).image();
           });
         }});
    const auto [their_registers, their_instructions] = measure(theirs);
    const auto [registers, instructions] = measure(ours);
    ratios[0].push_back(times[0] / times[1]);
    ratios[1].push_back(registers / their_registers);
    ratios[2].push_back(instructions / their_instructions);
    fmt::print("| {} | {:.0f} | {:.1f} | {:.1f} | {} | {} | {} | {} |\n", kernel.name, times[0] * 1e3,
               times[1] * 1e3, ratios[0].back(), their_registers, registers, their_instructions,
               instructions);
  }
  fmt::print("| **geomean** | | | **{:.1f}** | | **{:.2f}x** | | **{:.2f}x** |\n",
             bench::geometric_mean(ratios[0]), bench::geometric_mean(ratios[1]),
             bench::geometric_mean(ratios[2]));
}

} // namespace

int main(int argc, char** argv) try {
  const test::TemporaryDirectory directory;
  const test::Setting cache("KILN_CACHE_DIR", directory / "cache");
  for (const char* chip : {"gfx90a", "gfx1100"})
    compare(chip, bench::suite(argc > 1 ? argv[1] : ""));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln-bench-amd: %s\n", error.what());
  return 1;
}
