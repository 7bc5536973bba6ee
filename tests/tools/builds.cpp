#include "support/environment.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

#include <kiln/stream.hpp>

#include <iterator>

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

TEST(Builds, TakesWhatABuildSystemGivesACompiler) {
  const TemporaryDirectory directory;
  const std::string source = directory.write("my kernels.cpp", R"(#include <kiln/kiln.hpp>
    #include "start.hpp"
    int answer() {
      const kiln::Array<int> out{start};
      kiln::launch(kiln::threads(1), [=] { out[0] *= FACTOR; });
      return out.get(0);
    })");
  directory.write("start.hpp", "constexpr int start = 21;");
  const std::string main = directory.write("main.cpp", "int answer(); int main() { return answer(); }");
  const std::string options =
      '@' + directory.write("options", "-O2 -fPIC\r\n-DFACTOR=2 -flto=thin -fsanitize=address,undefined");
  output_of({tool("kiln-c++"), options, "-MD", "-c", source, "-o", directory / "k.o"});
  EXPECT_THAT(read_file(directory / "k.d"), HasSubstr("start.hpp"));
  output_of({"ar", "rc", directory / "libk.a", directory / "k.o"});
  output_of({tool("kiln-c++"), options, "-fuse-ld=lld-22", "-shared", directory / "k.o", "-o",
             directory / "libk.so"});
  for (const char* library : {"libk.a", "libk.so"}) {
    output_of(
        {tool("kiln-c++"), options, "-fuse-ld=lld-22", main, directory / library, "-o", directory / "app"});
    EXPECT_THAT(run({directory / "app"}), testing::FieldsAre(42, "", "")) << library;
  }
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

TEST(Builds, CcacheServesAFileWithKernels) {
  const TemporaryDirectory directory;
  const Setting cache("CCACHE_DIR", directory / "ccache");
  output_of({"cmake", "-G", "Ninja", "-S", program(""), "-B", directory / "build", "-DCMAKE_CXX_COMPILER=g++",
             "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache", "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF",
             "-DCMAKE_PREFIX_PATH=" + prefix().string()});
  for (int build = 0; build < 2; ++build)
    output_of({"cmake", "--build", directory / "build", "--clean-first"});
  EXPECT_THAT(output_of({"ccache", "--print-stats"}), HasSubstr("direct_cache_hit\t2\n"));
  EXPECT_THAT(output_of({directory / "build/app"}), testing::StartsWith("40 19\n"));
}

TEST(Builds, AnInstalledTreeCanBeMoved) {
  if (!exists(prefix() / "cmake_install.cmake"))
    GTEST_SKIP() << "needs the build directory";
  const TemporaryDirectory directory;
  output_of({"cmake", "--install", prefix(), "--prefix", directory / "first"});
  std::filesystem::rename(directory / "first", directory / "moved");
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory / "moved"))
    EXPECT_TRUE(canonical(entry.path()).string().starts_with(directory / "moved")) << entry.path();

  output_of({"cmake", "-G", "Ninja", "-S", program(""), "-B", directory / "build", "-DCMAKE_CXX_COMPILER=g++",
             "-DCMAKE_PREFIX_PATH=" + directory / "moved"});
  output_of({"cmake", "--build", directory / "build"});
  EXPECT_THAT(output_of({directory / "build/app"}), testing::StartsWith("40 19\n"));

  std::vector<std::string> command{"gcc", example("saxpy.c"), "-o", directory / "saxpy"};
  std::istringstream flags(
      output_of({"pkg-config", "--cflags", "--libs", directory / "moved/lib/pkgconfig/kiln.pc"}));
  command.insert(command.end(), std::istream_iterator<std::string>(flags), {});
  output_of(command);
  EXPECT_THAT(output_of({"env", "LD_LIBRARY_PATH=" + directory / "moved/lib", directory / "saxpy"}),
              HasSubstr("y[999] = 1999"));
}

TEST(Builds, EmbeddedImagesNeedNoCompiler) {
  const TemporaryDirectory directory;
  const std::string target = kiln::Device::all().front().target();
  directory.write("other.cpp", "int triple(int x) { return 3 * x; }");
  directory.write("kernels.cpp", R"(#include <kiln/kiln.hpp>
    int triple(int);
    kiln::Global<int> start = 14;
    int answer() {
      const kiln::Array<int> out(1);
      kiln::launch(kiln::threads(1), [=] { out[0] = triple(*start); });
      return out.to_vector()[0] + triple(0);
    })");
  directory.write("main.cpp", "int answer(); int main() { return answer(); }");
  directory.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 4.4)
    project(user CXX)
    find_package(kiln REQUIRED)
    link_libraries(kiln::kiln)
    add_executable(plain main.cpp)
    kiln_add_kernels(plain SOURCES kernels.cpp other.cpp TARGETS gfx942 ${DEVICE})
    foreach(kind STATIC SHARED)
      add_library(kernels_${kind} ${kind})
      kiln_add_kernels(kernels_${kind} SOURCES kernels.cpp other.cpp TARGETS ${DEVICE})
      add_executable(${kind} main.cpp)
      target_link_libraries(${kind} PRIVATE kernels_${kind})
    endforeach())");
  output_of({"cmake", "-G", "Ninja", "-S", directory / "", "-B", directory / "the build",
             "-DCMAKE_CXX_COMPILER=g++", "-DDEVICE=" + target, "-DCMAKE_PREFIX_PATH=" + prefix().string()});
  output_of({"cmake", "--build", directory / "the build"});
  for (const std::string name : {"plain", "STATIC", "SHARED"})
    EXPECT_THAT(run({"env", "KILN_COMPILER=off", "KILN_CACHE_MIB=0", directory / ("the build/" + name)}),
                testing::FieldsAre(42, "", ""))
        << name;
  EXPECT_THAT(output_of({tool("kiln"), "inspect", directory / "the build/plain"}),
              HasSubstr("gfx942: code object"));
}

} // namespace
} // namespace test
