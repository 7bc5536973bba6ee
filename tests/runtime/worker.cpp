#include "support/environment.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <job/worker_pool.hpp>
#include <kiln/kiln.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>

namespace test {
namespace {

void compile_something_new() {
  static int serial = 0;
  EXPECT_FALSE(kiln::function(kiln::Source::text("void k() {} // worker " + std::to_string(++serial)), "k")
                   .cache_hit());
}

std::vector<pid_t> workers() {
  std::vector<pid_t> children;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::istringstream listing(read_file(thread.path() / "children"));
    for (pid_t child = 0; listing >> child;)
      children.push_back(child);
  }
  return children;
}

TEST(Worker, IsKeptBetweenCompiles) {
  compile_something_new();
  const std::vector<pid_t> before = workers();
  compile_something_new();
  EXPECT_FALSE(before.empty());
  EXPECT_EQ(workers(), before);
}

TEST(Worker, TheAssemblerHasAHeadStartWhereItReadsFiles) {
  kiln::WorkerPool pool(1);
  const auto assembled_from = [&](const char* chip, const char* target) {
    const kiln::Image image = pool.compile(
        {.job = {.kernel = kiln::SourceKernel{.source = kiln::SourceText::from_text("void k() {}", {}),
                                              .name = "k",
                                              .types = {}},
                 .target = kiln::Target::parse(target),
                 .options = {}},
         .cache = {},
         .assembler = kiln::DriverAssembler{.library = prefix() / "share/kiln/libassembler_double.so",
                                            .processor = chip}},
        tool("kiln"));
    EXPECT_THAT(image.cubin, testing::EndsWith(image.code));
    return image.cubin;
  };
  EXPECT_THAT(assembled_from("reads", "sm_90"), HasSubstr("from a string"));
  EXPECT_THAT(assembled_from("reads", "sm_90"), HasSubstr("from a file"));
  EXPECT_THAT(assembled_from("reads", "sm_80"), HasSubstr("from a string"));
  for (const char* chip : {"refuses", "refuses", "ignores", "ignores"})
    EXPECT_THAT(assembled_from(chip, "sm_80"), HasSubstr("from a string")) << chip;
}

TEST(Worker, IsReplacedIfKilledWhileIdle) {
  compile_something_new();
  for (const pid_t worker : workers()) {
    kill(worker, SIGKILL);
    waitpid(worker, nullptr, 0);
  }
  compile_something_new();
}

TEST(Worker, ACrashIsACompileErrorAndTheNextCompileWorks) {
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError,
                         kiln::function(kiln::Source::text("#pragma clang __debug crash\n"), "k")),
              HasSubstr("Kiln's compiler died"));
  compile_something_new();
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError,
                         kiln::function(kiln::Source::text("#pragma clang __debug llvm_fatal_error\n"), "k")),
              HasSubstr("LLVM cannot compile this kernel"));
  compile_something_new();
}

TEST(Worker, ARunawayCompileEndsAtItsLimits) {
  const auto error_of = [](const std::string& text) {
    return MESSAGE_OF(kiln::CompileError, kiln::function(kiln::Source::text(text), "k"));
  };
  EXPECT_THAT(error_of("template <int N> struct T : T<N + 1> {}; T<0> t;"),
              HasSubstr("recursive template instantiation exceeded"));
  // Each level doubles the instances, and so the depth stays within Clang's own limit.
  const std::string doubling =
      "template <int N, class P> struct U { static constexpr int n = U<N - 1, P*>::n ^ U<N - 1, P[1]>::n; "
      "};\n"
      "template <class P> struct U<0, P> { static constexpr int n = 1; }; void k() { U<60, int>::n; }";
  {
    const Setting limit("KILN_COMPILE_SECONDS", "1");
    EXPECT_THAT(error_of(doubling), HasSubstr("more than 1 s; KILN_COMPILE_SECONDS"));
  }
  const Setting limit("KILN_COMPILE_MIB", "300");
  EXPECT_THAT(error_of(doubling), HasSubstr("more than 300 MiB; KILN_COMPILE_MIB"));
  compile_something_new();
}

TEST(Worker, InheritsNoDescriptorAndDoesNotMindSigchld) {
  const TemporaryDirectory directory;
  const std::ifstream open_file(directory.write("private", ""));
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  const Setting new_worker("CPATH", directory / "none");
  // SPIR-V has a child of its own to wait for.
  EXPECT_FALSE(kiln::function(kiln::Source::text("void k() {} // ignored"), "k", {}, {.target = "spirv"})
                   .image()
                   .empty());
  ASSERT_FALSE(workers().empty());
  for (const pid_t worker : workers())
    for (const auto& entry : std::filesystem::directory_iterator("/proc/" + std::to_string(worker) + "/fd"))
      EXPECT_NE(read_symlink(entry.path()), directory / "private");
  EXPECT_THROW(kiln::function(kiln::Source::text("#pragma clang __debug crash\n"), "k"), kiln::CompileError);
  compile_something_new();
  std::ignore = std::signal(SIGCHLD, before);
}

TEST(Worker, TheRuntimeHoldsNoLlvm) {
  compile_something_new();
  EXPECT_THAT(read_file("/proc/self/maps"), AllOf(HasSubstr("libkiln.so"), Not(HasSubstr("libLLVM"))));
}

TEST(Worker, ExitsWhenIdleAndIsReplaced) {
  const Setting impatient("KILN_IDLE_SECONDS", "0");
  // A worker of an earlier test would have the old setting.
  const Setting other_search("CPATH", "/no/such/directory");
  compile_something_new();
  siginfo_t exit{};
  ASSERT_EQ(waitid(P_ALL, 0, &exit, WEXITED | WNOWAIT), 0);
  EXPECT_EQ(exit.si_status, 0);
  for (int race = 0; race < 10; ++race)
    compile_something_new();
}

} // namespace
} // namespace test
