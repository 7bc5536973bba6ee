#include "support/images.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <elf.h>

namespace test {
namespace {

TEST(CommandLine, ListsTheDevices) {
  EXPECT_THAT(output_of({tool("kiln"), "devices"}),
              AllOf(ContainsRegex("cpu:0 +cpu +[0-9.]+ GiB"), HasSubstr("(default)")));
}

TEST(CommandLine, TheDoctorRunsAKernelAndSaysWhatIsBroken) {
  EXPECT_THAT(output_of({tool("kiln"), "doctor"}),
              AllOf(ContainsRegex("ok +cpu:0 .*runs kernels"), ContainsRegex("ok +disk cache")));
  const TemporaryDirectory open_to_all;
  std::filesystem::permissions(open_to_all / "", std::filesystem::perms::all);
  EXPECT_THAT(run({"env", "KILN_COMPILER=off", "KILN_CACHE_DIR=" + open_to_all / "", tool("kiln"), "doctor"}),
              testing::FieldsAre(1,
                                 AllOf(ContainsRegex("BROKEN +disk cache"),
                                       ContainsRegex("BROKEN +cpu:0 .*KILN_COMPILER is off")),
                                 testing::_));
}

TEST(CommandLine, EmitsEachForm) {
  const std::string text = "void k(int* p) { *p = 12345; }";
  EXPECT_THAT(compile(text, "int*", "cpu", {"--emit", "llvm"}), HasSubstr("store i32 12345"));
  EXPECT_THAT(compile(text, "int*", "cpu", {"--emit", "asm"}), HasSubstr("$12345"));
  const Elf object = read_elf(compile(text, "int*", "cpu", {"--emit", "obj"}));
  EXPECT_EQ(object.machine, EM_X86_64);
  EXPECT_THAT(object.defined, ElementsAre("kiln_k"));
}

TEST(CommandLine, SplitsTypesAtOuterCommasAndTakesDefines) {
  EXPECT_THAT(
      compile("template <class T, int N> struct V { T v[N]; }; void k(V<int, 2> a, int* p) { *p = A + B; }",
              " V<int, (3 > 2) + 1> ,int*", "cpu", {"--emit", "llvm", "-DA=40", "-D", "B=2"}),
      HasSubstr("store i32 42"));
}

TEST(CommandLine, AFailureLosesNothing) {
  const TemporaryDirectory directory;
  const std::string source = directory.write("k.hpp", "void k() {}");
  const std::string output = directory.write("k.hsaco", "old");
  const auto compile_to = [&](const char* kernel, const std::string& path) {
    return run({tool("kiln"), "compile", source, "--kernel", kernel, "--target", "gfx90a", "-o", path});
  };
  const Outcome unknown = compile_to("missing", output);
  EXPECT_EQ(unknown.status, 1);
  EXPECT_THAT(unknown.err, HasSubstr("undeclared identifier 'missing'"));
  EXPECT_EQ(read_file(output), "old");
  EXPECT_THAT(compile_to("k", source).err, HasSubstr("would overwrite the source"));
  EXPECT_THAT(compile_to("k", directory / "no/k.o").err, HasSubstr("cannot write"));
  EXPECT_EQ(compile_to("k", output).status, 0);
  EXPECT_EQ(read_elf(read_file(output)).machine, EM_AMDGPU);
}

TEST(CommandLine, LooksForDeviceLibrariesInRocmPath) {
  const TemporaryDirectory rocm;
  const std::string ocml = rocm.write("amdgcn/bitcode/ocml.bc", "not bitcode");
  EXPECT_THAT(run({"env", "ROCM_PATH=" + rocm / "", tool("kiln"), "compile",
                   rocm.write("k.hpp", "void k(float* x) { *x = __builtin_sinf(*x); }"), "--kernel", "k",
                   "--types", "float*", "--target", "gfx90a"})
                  .err,
              HasSubstr("cannot read '" + ocml + "'"));
}

} // namespace
} // namespace test
