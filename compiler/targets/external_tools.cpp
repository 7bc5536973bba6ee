#include "targets/external_tools.hpp"

#include "targets/toolkits.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <lld/Common/Driver.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

LLD_HAS_DRIVER(elf)

namespace kiln::compiler {
namespace {

class TemporaryFile {
public:
  explicit TemporaryFile(std::string_view content = {}) {
    llvm::SmallString<128> path;
    int descriptor = -1;
    std::error_code error = llvm::sys::fs::createTemporaryFile("kiln", "", descriptor, path);
    if (!error) {
      path_ = path.str();
      remover_.setFile(path_);
      llvm::raw_fd_ostream stream(descriptor, true);
      stream << content;
      stream.close();
      error = stream.error();
      stream.clear_error();
    }
    if (error)
      throw CompileError(fmt::format("cannot write a temporary file: {}; check TMPDIR", error.message()));
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string content() const { return read_whole_file(path_)->getBuffer().str(); }

private:
  std::string path_;
  llvm::FileRemover remover_;
};

/// Returns what it printed.
std::string run_tool(const std::vector<llvm::StringRef>& command) {
  const TemporaryFile log;
  std::string problem;
  if (llvm::sys::ExecuteAndWait(command[0], command, std::nullopt, {std::nullopt, log.path(), log.path()}, 0,
                                0, &problem) == 0)
    return log.content();
  const std::string message = fmt::format("{} failed: {}{}", command[0].str(), problem, log.content());
  if (llvm::StringRef(message).contains("is not defined for option 'gpu-name'"))
    throw NoAssembler(message);
  throw CompileError(message);
}

} // namespace

std::unique_ptr<llvm::MemoryBuffer> read_whole_file(const std::filesystem::path& path) {
  auto buffer = llvm::MemoryBuffer::getFile(path.string(), false, false);
  if (!buffer)
    throw CompileError(fmt::format("cannot read '{}': {}", path.string(), buffer.getError().message()));
  return std::move(*buffer);
}

std::string link_shared_object(std::string_view object, const std::vector<std::string>& libraries) {
  const TemporaryFile input(object);
  const TemporaryFile output;
  std::vector<const char*> arguments{"ld.lld",
                                     "-shared",
                                     "--no-undefined",
                                     "--as-needed",
                                     "--threads=1",
                                     input.path().c_str(),
                                     "-o",
                                     output.path().c_str()};
  for (const std::string& library : libraries)
    arguments.push_back(library.c_str());
  std::string log;
  llvm::raw_string_ostream log_stream(log);
  const lld::Result result = lld::lldMain(arguments, log_stream, log_stream, {{lld::Gnu, &lld::elf::link}});
  if (!result.canRunAgain)
    llvm::report_fatal_error(llvm::Twine("lld crashed: ") + log, false);
  if (result.retCode != 0)
    throw CompileError("cannot link the kernel:\n" + log);
  return output.content();
}

Cubin assemble_ptx(std::string_view ptx, const std::string& processor, bool is_relocatable) {
  const ToolkitFile tool = ptxas_file();
  const std::string ptxas = tool.search();
  if (ptxas.empty())
    throw NoAssembler(tool.absence("a cubin"));
  const TemporaryFile input(ptx);
  const TemporaryFile output;

  std::vector<llvm::StringRef> command{ptxas, "-v", "-arch", processor, input.path(), "-o", output.path()};
  if (is_relocatable)
    command.emplace_back("-c");
  const std::string report = run_tool(command);

  const auto count = [&report](const std::string& unit) {
    llvm::SmallVector<llvm::StringRef> match;
    std::uint32_t number = 0;
    return llvm::Regex("([0-9]+) " + unit).match(report, &match) && !match[1].getAsInteger(10, number)
               ? number
               : 0;
  };
  return {.cubin = output.content(),
          .resources = {.registers = count("registers"),
                        .shared_bytes = count("bytes smem"),
                        .scratch_bytes = count("bytes stack frame")}};
}

std::string disassemble_cubin(std::string_view cubin) {
  const std::string nvdisasm = nvdisasm_file().search();
  return nvdisasm.empty() ? "// The cubin's instructions need nvdisasm, from the CUDA toolkit.\n"
                          : run_tool({nvdisasm, "-c", TemporaryFile(cubin).path()});
}

} // namespace kiln::compiler
