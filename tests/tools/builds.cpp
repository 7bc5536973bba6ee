#include "support/matchers.hpp"
#include "support/process.hpp"

namespace test {
namespace {

std::string build_and_run(const std::vector<std::string>& flags) {
  const TemporaryDirectory directory;
  std::vector<std::string> command{
      tool("kiln-c++"),           "-Wall", "-Wextra",        "-Werror", program("captured.cpp"),
      program("from_source.cpp"), "-o",    directory / "app"};
  command.insert(command.end(), flags.begin(), flags.end());
  output_of(command);
  return output_of({directory / "app"});
}

/// Without the comments, which name basic blocks.
std::string instructions_in(const std::string& output) {
  std::istringstream lines(output);
  std::string code;
  for (std::string line; std::getline(lines, line);)
    code += line.substr(0, line.find("//")) + '\n';
  return code;
}

TEST(Builds, TheHostsFlagsDoNotChangeAKernel) {
  const std::string plain = build_and_run({"-O0"});
  EXPECT_THAT(plain, AllOf(testing::StartsWith("40 19\n"), HasSubstr("sqrt.rn.f32")));
  const std::vector<std::vector<std::string>> others{
      {"-O1", "-g", "-fstack-protector-all", "-std=c++23"},
      {"-O2", "-ffast-math", "-fno-rtti"},
      {"-O3", "-march=native", "-g"},
      {"-Os", "-fsanitize=undefined", "-fsanitize-trap=undefined", "-fPIC"}};
  for (const std::vector<std::string>& flags : others)
    EXPECT_EQ(instructions_in(build_and_run(flags)), instructions_in(plain)) << flags[0];
}

TEST(Builds, ACMakeProjectKeepsGccForItsOtherFiles) {
  const TemporaryDirectory directory;
  output_of({"cmake", "-G", "Ninja", "-S", program(""), "-B", directory / "build", "-DCMAKE_CXX_COMPILER=g++",
             "-DCMAKE_PREFIX_PATH=" + prefix().string()});
  output_of({"cmake", "--build", directory / "build"});
  EXPECT_THAT(output_of({directory / "build/app"}), testing::StartsWith("40 19\n"));
  EXPECT_THAT(read_file(directory / "build/CMakeFiles/app.dir/from_source.cpp.o"),
              AllOf(HasSubstr("GCC: "), Not(HasSubstr("clang version"))));
}

} // namespace
} // namespace test
