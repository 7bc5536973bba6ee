#include "commands.hpp"

#include <frontend/installation.hpp>
#include <targets/toolkits.hpp>

#include <job/disk_cache.hpp>
#include <kiln/kiln.hpp>

#include <llvm/Config/llvm-config.h>

#include <fmt/core.h>

namespace kiln::tool {
namespace {

class Report {
public:
  static void ok(std::string_view subject, std::string_view text) {
    fmt::print("ok       {}: {}\n", subject, text);
  }
  static void missing(std::string_view subject, std::string_view text) {
    fmt::print("missing  {}: {}\n", subject, text);
  }

  void broken(std::string_view subject, std::string_view text) {
    fmt::print("BROKEN   {}: {}\n", subject, text);
    is_healthy = false;
  }

  bool is_healthy = true;
};

void check_file(const compiler::ToolkitFile& file, const char* use) {
  if (const std::filesystem::path found = file.search(); !found.empty())
    Report::ok(file.description, found.native());
  else
    Report::missing(file.description, fmt::format("for {}, {}", use, file.remedy));
}

void check_cache(Report& report) {
  const CacheSettings settings = CacheSettings::from_environment();
  if (const DiskCache cache(settings); cache.is_open())
    Report::ok("disk cache", settings.directory);
  else if (cache.problem().empty())
    Report::missing("disk cache", "it is off; see KILN_CACHE_DIR and KILN_CACHE_MIB");
  else
    report.broken("disk cache", cache.problem() + "; set KILN_CACHE_DIR to a private folder");
}

/// It needs the standard library's headers, and the device's math library.
void check_device(Report& report, const Device& device) {
  const std::string subject = fmt::format("{} ({}, {})", device.id(), device.name(), device.target());
  try {
    device.make_current();
    const Array<float> value{0};
    function(Source::text("#include <cmath>\nvoid k(kiln::Span<float> x) { x[0] = std::cos(x[0]); }"), "k",
             {"kiln::Span<float>"})(threads(1), value);
    if (value.get(0) == 1)
      Report::ok(subject, "runs kernels");
    else
      report.broken(subject, "a kernel gave a wrong result");
  } catch (const Error& error) {
    report.broken(subject, error.what());
  }
}

} // namespace

void doctor() {
  Report report;
  Report::ok("compiler",
             fmt::format("{}, with LLVM {}", compiler::executable_path().native(), LLVM_VERSION_STRING));
  if (std::filesystem::exists(compiler::gcc_directory))
    Report::ok("standard library", compiler::gcc_directory);
  else
    Report::missing("standard library", fmt::format("there is no {}, so kernels use the system's newest",
                                                    compiler::gcc_directory));
  check_file(compiler::libdevice_file(), "<cmath> on NVIDIA");
  check_file(compiler::ptxas_file(), "cubins ahead of time");
  check_file(compiler::ocml_file(), "<cmath> on AMD");
  check_cache(report);

  // Without a cache, so that the compiler is tried too.
  const Context context({.cache_mebibytes = 0,
                         .logs_compiles = false,
                         .log = [&](std::string_view line) { report.broken("driver", line); },
                         .specialize = false});
  const std::vector<Device> devices = context.devices();
  if (devices.size() == 1)
    Report::missing(
        "GPU",
        "none was found; NVIDIA's needs its driver's libcuda.so.1, and AMD's needs ROCm's libamdhip64.so");
  for (const Device& device : devices)
    check_device(report, device);
  std::fflush(stdout);
  if (!report.is_healthy)
    throw Error("something is broken");
}

} // namespace kiln::tool
