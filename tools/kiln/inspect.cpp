#include "batch.hpp"
#include "commands.hpp"
#include "input.hpp"

#include <targets/disassemble.hpp>
#include <targets/external_tools.hpp>
#include <targets/gcn_resources.hpp>

#include <job/abi.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

namespace kiln::tool {
namespace {

std::string describe(const Resources& used) {
  std::string text = fmt::format("{} registers", used.registers);
  if (used.scalar_registers != 0)
    text += fmt::format(", {} scalar registers", used.scalar_registers);
  text += fmt::format(", {} bytes shared, {} bytes scratch", used.shared_bytes, used.scratch_bytes);
  return used.occupancy ? text + fmt::format(", occupancy {:.0f}%", 100 * *used.occupancy) : text;
}

void print_image(const BundledImage& image, bool disassembles) {
  const Isa isa = image.target.isa;
  const char* form = std::array{"shared object", image.cubin.empty() ? "PTX" : "cubin and PTX", "code object",
                                "SPIR-V"}[static_cast<unsigned>(isa)];
  fmt::print("  {}: {}, {} bytes{}\n",
             isa == Isa::host ? fmt::format("cpu ({})", image.target.id()) : image.target.id(), form,
             image.code.size() + image.cubin.size(),
             image.info.resources ? ", " + describe(*image.info.resources) : "");
  if (disassembles && isa == Isa::ptx)
    fmt::print("{}\n{}", image.code, image.cubin.empty() ? "" : compiler::disassemble_cubin(image.cubin));
  else if (disassembles && isa != Isa::spirv)
    fmt::print("{}\n", compiler::disassemble(image.code));
}

void print_bundle(const Bundle& bundle, bool disassembles) {
  for (const BundledKernel& kernel : bundle.kernels()) {
    fmt::print("{}{}\n", kernel.description, kernel.facts.description());
    const KernelInfo& info = kernel.images.at(0).info;
    fmt::print("  symbol {}, parameter of {} bytes", info.symbol, abi::parameter_bytes(info.arguments.size));
    if (!abi::is_spilled(info.arguments.size))
      for (std::size_t position = 1; const Parameter& parameter : info.arguments.parameters)
        fmt::print(", argument {} at {}", position++, sizeof(abi::LaunchHeader) + parameter.offset);
    fmt::print("\n");
    for (const BundledImage& image : kernel.images)
      print_image(image, disassembles);
  }
}

void print_binary(const Input& binary, bool disassembles) {
  if (compiler::is_code_object(binary.bytes)) {
    const compiler::GcnKernel kernel = compiler::read_gcn_kernel(binary.bytes);
    fmt::print("{}\n  {}: code object, waves of {}, {}\n{}", kernel.symbol, kernel.target, kernel.wave_size,
               describe(kernel.resources), disassembles ? compiler::disassemble(binary.bytes) : "");
    return;
  }
  const std::vector<Job> jobs = captured_jobs({&binary});
  const std::vector<Bundle> bundles = embedded_bundles(binary);
  if (jobs.empty() && bundles.empty())
    throw Error(fmt::format("'{}' has no kernel of Kiln's", binary.path));
  for (const Job& job : jobs)
    fmt::print("{}\n  captured\n", job.description());
  for (const Bundle& bundle : bundles)
    print_bundle(bundle, disassembles);
}

} // namespace

void inspect(const std::string& path, bool disassembles) {
  const Input input(path);
  if (input.kind == Input::Kind::binary)
    print_binary(input, disassembles);
  else if (input.kind == Input::Kind::recording)
    for (const Job& job : read_recording(input.bytes, path))
      fmt::print("{}{}\n  recorded on {}\n", job.description(), job.facts.description(), job.target.id());
  else if (input.kind == Input::Kind::source && SourceText::from_text({}, {}, path).is_cuda_or_hip())
    for (const KernelInfo& kernel :
         Batch(1, true).compile(Job::listing(SourceText::from_text(input.bytes, {}, path))).kernels)
      fmt::print("{}\n", kernel.name);
  else
    print_bundle({input.bytes, path}, disassembles);
}

} // namespace kiln::tool
