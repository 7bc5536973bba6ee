// Kiln in a process that has other things going on.
#include "support/process.hpp"
#include "support/matchers.hpp"

#include <job/target.hpp>
#include <kiln/kiln.hpp>

#include <nlohmann/json.hpp>

#include <dlfcn.h>

namespace test {
namespace {

TEST(Process, ForkingBeforeFirstUseWorksAndAfterItIsAnError) {
  EXPECT_THAT(output_of({tool("forks")}),
              testing::MatchesRegex("early child: 2\nparent: 2\n(late child: this process was forked after "
                                    "Kiln was first used[^\n]*\n){3}parent: 3\n"));
}

TEST(Process, ExitIsCleanWithArraysAliveAndCompilesInFlight) {
  for (const char* milliseconds : {"0", "10", "25", "60"})
    EXPECT_THAT(run({"env", "KILN_CACHE_MIB=0", tool("exits"), milliseconds}),
                testing::FieldsAre(0, "42\n", ""))
        << milliseconds;
}

TEST(Process, AnImageThatIsLoadedDuringExitDoesNotHang) {
  const TemporaryDirectory directory;
  const std::string output = output_of({tool("exits"), "0", directory / "image"});
  if (kiln::Device::all().front().target().starts_with("sm_"))
    EXPECT_THAT(output,
                AllOf(testing::StartsWith("42\n"), HasSubstr("the CUDA driver's assembler has shut down")));
  else
    EXPECT_EQ(output, "42\n");
}

TEST(Process, EveryCallAfterAHardwareFaultSaysSo) {
  std::vector<std::string> command{"env", tool("faults")};
  // Without a GPU, HIP's double reports the fault.
  if (kiln::Device::all().front().is_cpu())
    command.insert(command.begin() + 1,
                   {"LD_PRELOAD=" + (prefix() / "share/kiln/hip-double/lib/libamdhip64.so.7").string(),
                    "HIP_DOUBLE_FAIL=hipModuleLaunchKernel=700"});
  EXPECT_THAT(
      output_of(command),
      testing::MatchesRegex("([a-z ]+: the GPU had a hardware fault, and cannot be used until the process "
                            "restarts: [^\n]*\\(700\\)[^\n]*\n){12}the CPU worked\n"));
}

TEST(Process, ThreadsAreCleanUnderThreadSanitizer) {
  EXPECT_THAT(run({"env", "KILN_DEVICE=cpu", tool("races")}),
              testing::FieldsAre(0, "4 compiles, 1280 launches\n12 kernels of a module\n", ""));
}

TEST(Process, AnotherLlvmCanBeLoadedBeforeOrAfter) {
  constexpr const char* llvm = "libLLVM.so.22.1";
  const std::vector<std::string> example_run{"env", "KILN_CACHE_MIB=0", std::string("LD_PRELOAD=") + llvm,
                                             tool("axpy"), example("axpy.hpp")};
  const Outcome before = run(example_run);
  if (before.err.find("cannot be preloaded") != std::string::npos)
    GTEST_SKIP() << "needs " << llvm;
  EXPECT_EQ(before.status, 0) << before;

  const auto after = [] {
    kiln::launch(kiln::threads(1), [] {});
    void* library = dlopen(llvm, RTLD_NOW | RTLD_GLOBAL);
    const bool llvm_works = reinterpret_cast<void* (*)()>(dlsym(library, "LLVMContextCreate"))() != nullptr;
    const kiln::Array<int> out(1);
    kiln::launch(kiln::threads(1), [=] { out[0] = 7; });
    std::_Exit(llvm_works ? out.get(0) : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(after(), testing::ExitedWithCode(7), "");
}

TEST(Process, AProfileIsFinishedAtExit) {
  const TemporaryDirectory directory;
  const Outcome outcome =
      run({"env", "KILN_PROFILE=" + directory / "trace.json", tool("axpy"), example("axpy.hpp")});
  EXPECT_THAT(outcome.err, ContainsRegex("kiln: profile in .* 3 +[0-9.]+  kernel  Axpy"));
  EXPECT_EQ(count_of(R"("cat":"kernel")", nlohmann::json::parse(read_file(directory / "trace.json")).dump()),
            4);
}

TEST(Process, BadSettingsAreErrorsThatNameThem) {
  for (const auto& [setting, cause] :
       {std::pair("KILN_LIMITS=blocks=1", "has 'blocks'; the names are block_threads"),
        {"KILN_MEMORY=fast", "must be device, pinned or managed"},
        {"KILN_TUNING=/no/file", "cannot read the tuning file '/no/file'"},
        {"KILN_PROFILE=/no/file", "cannot write the profile"}})
    EXPECT_THAT(run({"env", setting, tool("kiln"), "devices"}), testing::FieldsAre(1, "", HasSubstr(cause)));
  EXPECT_THAT(
      output_of({"env", "KILN_LIMITS=block_threads = 64, l2_bytes=1", tool("kiln"), "devices", "--limits"}),
      ContainsRegex("block_threads +64\n"));
}

TEST(Process, TheToolAsksForADevice) {
  const auto choose = [](const char* answers) {
    return run({"sh", "-c", R"(printf "$1" | "$0" devices --choose)", tool("kiln"), answers});
  };
  EXPECT_THAT(choose("abacus\ncpu\r\n"),
              testing::FieldsAre(0, "cpu:0\n", HasSubstr("no device matches 'abacus'")));
  EXPECT_EQ(choose("0\n").out, kiln::Device::all().front().id() + '\n');
  EXPECT_EQ(choose("").status, 1);
}

TEST(Process, GdbNamesAKernelAndItsLine) {
  if (run({"sh", "-c", "command -v gdb"}).status != 0)
    GTEST_SKIP() << "needs gdb";
  const TemporaryDirectory directory;
  const std::string source = directory.write(
      "wild.hpp", "void wild(kiln::Span<int> out) {\n  out.data()[(1L << 44) + kiln::global_id()] = 1;\n}");
  EXPECT_THAT(run({"env", "KILN_DEVICE=cpu", "KILN_LINE_TABLES=1", "gdb", "-batch", "-ex", "run", "-ex",
                   "info line *$pc", "--args", tool("answer"), source, "wild"})
                  .out,
              ContainsRegex("Line 2 of [^ ]*wild.hpp[^\n]*<kiln_wild"));
}

TEST(Process, AGpuNewerThanLlvmGetsTheNewestTargetThatItRuns) {
  for (const auto& [capability, target] :
       {std::pair(90U, "sm_90"), {95U, "sm_90"}, {103U, "sm_103"}, {150U, "sm_121"}})
    EXPECT_EQ(kiln::Target::for_capability(capability).id(), target);
  for (unsigned capability = 70; capability < 130; ++capability)
    EXPECT_NO_THROW(
        kiln::function([] {}, kiln::types<>, {.target = kiln::Target::for_capability(capability).id()}));
}

} // namespace
} // namespace test
