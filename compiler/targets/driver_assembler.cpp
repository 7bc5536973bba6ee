#include "targets/driver_assembler.hpp"

#include "targets/ptx_compiler.hpp"

#include <job/files.hpp>
#include <job/stopwatch.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <future>
#include <map>
#include <semaphore>
#include <thread>

namespace kiln::compiler {
namespace {

/// All that the assembler is given, but for a kernel's code.
struct Setup {
  std::string library;
  std::vector<std::string> options;
  /// The directives that open the PTX.
  std::string header;

  bool operator==(const Setup&) const = default;
};

Setup setup_for(const DriverAssembler& assembler, const std::string& ptx) {
  Setup setup{.library = assembler.library,
              .options = {"--gpu-name", assembler.processor},
              .header = ptx.substr(0, ptx.find('\n', ptx.find(".address_size")))};
  if (has_line_tables(ptx))
    setup.options.emplace_back("--generate-line-info");
  return setup;
}

using Assembly = std::packaged_task<PtxCompiler::Result()>;

/// One at a time, and always on the same thread: a new one would start with no memory and a cold cache.
std::future<PtxCompiler::Result> on_assembler_thread(Assembly assembly) {
  static Assembly next;
  static std::binary_semaphore has_next(0);
  [[maybe_unused]] static const bool is_started = [] {
    std::thread([] {
      for (has_next.acquire();; has_next.acquire())
        std::exchange(next, {})();
    }).detach();
    return true;
  }();
  next = std::move(assembly);
  std::future<PtxCompiler::Result> result = next.get_future();
  has_next.release();
  return result;
}

/// The assembler takes 4 ms to set itself up for each compile. Here it does so beforehand, for a module that
/// is empty, and then waits for a second input: a pipe. The cubin is the same.
class HeadStart {
public:
  HeadStart(const PtxCompiler& compiler, Setup setup) : setup_(std::move(setup)) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      return;
    named_ = Descriptor(ends[0]);
    input_ = Descriptor(ends[1]);
    std::vector<std::string> options = setup_.options;
    options.push_back(fmt::format("/proc/self/fd/{}", named_.get()));
    result_ = on_assembler_thread(
        Assembly([&compiler, header = setup_.header, options] { return compiler.compile(header, options); }));
  }

  HeadStart(const HeadStart&) = delete;
  HeadStart& operator=(const HeadStart&) = delete;
  ~HeadStart() {
    give(setup_.header);
    if (result_.valid())
      result_.wait();
  }

  /// Empty unless it made the image's cubin, which an assembler that takes no files does not.
  std::string finish(const Setup& setup, const Image& image) {
    if (setup != setup_ || !give(image.code))
      return {};
    auto [error, cubin] = result_.get();
    return error == 0 && cubin.find(".text." + image.info.symbol) != std::string::npos ? std::move(cubin)
                                                                                       : "";
  }

private:
  /// Only the first call does anything.
  bool give(const std::string& ptx) {
    const Descriptor pipe = std::move(input_);
    // The assembler opens its input again at the end, and must then find a file in which it can seek.
    const Descriptor copy(pipe ? memfd_create("ptx", MFD_CLOEXEC) : -1);
    if (!copy || !write_all(copy, ptx) || dup3(copy.get(), named_.get(), O_CLOEXEC) < 0)
      return false;
    // This fails if it has not yet opened the pipe, and then it reads the copy.
    write_all(pipe, ptx);
    return true;
  }

  Setup setup_;
  /// What the assembler's option names.
  Descriptor named_;
  Descriptor input_;
  std::future<PtxCompiler::Result> result_;
};

std::optional<std::pair<const PtxCompiler*, Setup>> last_use;
std::unique_ptr<HeadStart> head_start;

const std::shared_future<PtxCompiler>& compiler_of(const DriverAssembler& assembler) {
  static std::map<std::string, std::shared_future<PtxCompiler>> compilers;
  std::shared_future<PtxCompiler>& loading = compilers[assembler.library];
  if (!loading.valid())
    loading = std::async(std::launch::async, [assembler] {
      const PtxCompiler compiler(assembler.library);
      // This pages in its code.
      if (const std::string ptx = ".version 6.3\n.target sm_70\n.address_size 64\n.entry k() { ret; }";
          compiler.is_open())
        std::ignore = compiler.compile(ptx, setup_for(assembler, ptx).options);
      return compiler;
    });
  return loading;
}

} // namespace

void prepare_assembler(const DriverAssembler& assembler) { compiler_of(assembler); }

void assemble(const DriverAssembler& assembler, Image& image) {
  Stopwatch stopwatch;
  const PtxCompiler& compiler = compiler_of(assembler).get();
  if (!compiler.is_open())
    return;
  const Setup setup = setup_for(assembler, image.code);
  if (const std::unique_ptr<HeadStart> started = std::move(head_start))
    image.cubin = started->finish(setup, image);
  if (image.cubin.empty()) {
    auto [error, output] = compiler.compile(image.code, setup.options);
    if (error != 0)
      throw CompileError(fmt::format("the CUDA driver cannot assemble {} (error {}):\n{}", image.info.name,
                                     error, output.c_str()));
    image.cubin = std::move(output);
  }
  last_use.emplace(&compiler, setup);
  image.times.push_back({.stage = "assemble", .milliseconds = stopwatch.lap()});
}

void give_assembler_head_start() try {
  if (last_use && !head_start)
    head_start = std::make_unique<HeadStart>(*last_use->first, last_use->second);
} catch (const std::system_error&) {
  // Without a thread, the next compile is only slower.
  last_use.reset();
}

} // namespace kiln::compiler
