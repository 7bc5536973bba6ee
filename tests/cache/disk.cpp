#include "cache/project.hpp"
#include "support/images.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <set>

namespace test {
namespace {

namespace fs = std::filesystem;

class DiskCache : public Project {
protected:
  [[nodiscard]] std::vector<fs::path> entries(const char* extension = ".kiln-kernel") const {
    std::vector<fs::path> paths;
    for (const fs::directory_entry& entry : fs::directory_iterator(cache))
      if (entry.path().extension() == extension)
        paths.push_back(entry);
    return paths;
  }

  /// Starts them all before it waits for any.
  static std::vector<Outcome> run_at_once(int count, const std::vector<std::string>& line) {
    std::deque<Process> processes;
    for (int i = 0; i < count; ++i)
      processes.emplace_back(line);
    std::vector<Outcome> outcomes;
    std::ranges::transform(processes, std::back_inserter(outcomes), &Process::wait);
    return outcomes;
  }

  static std::string faulty_disk() {
    return "LD_PRELOAD=" + (prefix() / "share/kiln/libfaulty_disk.so").string();
  }
};

TEST_F(DiskCache, ASecondRunNeverStartsTheCompiler) {
  EXPECT_THAT(answer(), compiles("11", "the disk cache has nothing"));
  EXPECT_THAT(answer({"KILN_COMPILER=off", "k<1>"}), loads("11"));
  EXPECT_EQ(fs::status(cache).permissions(), fs::perms::owner_all);

  const std::vector<std::string> captured{"env", "KILN_LOG=compile", tool("axpy"), example("axpy.hpp")};
  EXPECT_EQ(count_of("kiln: compiled", run(captured).err), 4);
  EXPECT_EQ(count_of("kiln: loaded", run(captured).err), 4);
}

TEST_F(DiskCache, IsUnderTheXdgFolder) {
  EXPECT_THAT(answer({"KILN_CACHE_DIR=", "XDG_CACHE_HOME=" + directory / "cache", "k<1>"}), compiles("11"));
  EXPECT_THAT(answer(), loads("11"));
}

TEST_F(DiskCache, AnEditedOrShadowedHeaderMisses) {
  EXPECT_THAT(answer(), compiles("11"));
  const std::string header = directory / "late/value.hpp";
  const fs::file_time_type time = fs::last_write_time(header);
  directory.write("late/value.hpp", trait(20));
  fs::last_write_time(header, time);
  EXPECT_THAT(answer(), compiles("21", "late/value.hpp' has changed"));
  directory.write("early/value.hpp", trait(30));
  EXPECT_THAT(answer(), compiles("31", "early' has appeared"));
  directory.write("src é/value.hpp", trait(40));
  EXPECT_THAT(answer(), compiles("41", "value.hpp' has appeared"));
  directory.write("src é/value.hpp", trait(40));
  EXPECT_THAT(answer(), loads("41"));
}

TEST_F(DiskCache, ASystemHeaderAProbeAndTheClockCountToo) {
  source = directory.write("probe.hpp",
                           "#include <value.hpp>\nvoid k(kiln::Span<int> out) { out[0] = Trait::value();\n"
                           "#if __has_include(\"flag\")\nout[0] += 1;\n#endif\n}");
  fs::rename(directory / "late", directory / "system");
  const Setting system("CPLUS_INCLUDE_PATH", directory / "system");
  directory.write("flag", "");
  EXPECT_THAT(answer({"k"}), compiles("11"));
  fs::remove(directory / "flag");
  EXPECT_THAT(answer({"k"}), compiles("10", "flag' has changed"));
  directory.write("system/value.hpp", trait(20));
  EXPECT_THAT(answer({"k"}), compiles("20", "system/value.hpp' has changed"));

  source = directory.write("clock.hpp", "void k(kiln::Span<int> out) { out[0] = sizeof __TIME__; }");
  EXPECT_THAT(answer({"k"}), compiles("9"));
  EXPECT_THAT(answer({"k"}), compiles("9", "it uses __TIME__"));
}

TEST_F(DiskCache, AnotherOptionTargetOrDeviceLibraryMisses) {
  source = directory.write("sine.hpp", "void k(kiln::Span<int> out) { out[0] = __builtin_sinf(out[0]); }");
  const std::string ocml =
      read_file(std::getenv("ROCM_PATH") ? std::getenv("ROCM_PATH") + std::string("/amdgcn/bitcode/ocml.bc")
                                         : "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode/ocml.bc");
  const Setting rocm("ROCM_PATH", directory / "rocm");
  directory.write("rocm/lib/amdgcn/bitcode/ocml.bc", ocml);
  const std::vector<std::vector<std::string>> runs{
      {"k"}, {"--fast-math", "k"}, {"-DA", "k"}, {"--target=gfx90a", "k"}, {"--target=gfx1100", "k"}};
  for (const std::vector<std::string>& words : runs)
    EXPECT_THAT(answer(words), compiles("0"));
  for (const std::vector<std::string>& words : runs)
    EXPECT_THAT(answer(words), loads("0"));
  directory.write("rocm/lib/amdgcn/bitcode/ocml.bc", ocml + std::string(4, '\0'));
  EXPECT_THAT(answer(runs.back()), compiles("0", "ocml.bc' has changed"));
  directory.write("rocm/amdgcn/bitcode/ocml.bc", ocml);
  EXPECT_THAT(answer(runs.back()), compiles("0", "ocml.bc' has appeared"));
}

TEST_F(DiskCache, AnotherBuildOfTheCompilerMisses) {
  std::string executable = read_file(tool("kiln"));
  const Setting compiler("KILN_COMPILER", directory.write("copy/bin/kiln", executable));
  fs::permissions(directory / "copy/bin/kiln", fs::perms::owner_all);
  for (const std::string folder : {"include", "lib"})
    fs::create_symlink(prefix() / folder, directory / ("copy/" + folder));
  EXPECT_THAT(answer(), compiles("11"));
  ++executable.at(executable.find(std::string("\3\0\0\0GNU", 8)) + 8);
  // The old one may still be running.
  fs::remove(directory / "copy/bin/kiln");
  fs::permissions(directory.write("copy/bin/kiln", executable), fs::perms::owner_all);
  EXPECT_THAT(answer(), compiles("11", "the compiler has changed"));
}

TEST_F(DiskCache, ADamagedEntryIsRepaired) {
  EXPECT_THAT(answer({"k<2>"}), compiles("12"));
  const std::string other = read_file(entries().at(0));
  fs::remove(entries().at(0));
  EXPECT_THAT(answer(), compiles("11"));
  const std::string whole = read_file(entries().at(0));
  const auto changed_at = [&](std::size_t place) {
    return std::string(whole).replace(place, 1, 1, static_cast<char>(~whole[place]));
  };
  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() / 2), changed_at(8),
                                     changed_at(whole.size() / 2), other}) {
    for (const fs::path& path : {entries().at(0), entries(".kiln-header").at(0)})
      std::ofstream(path, std::ios::binary) << damaged;
    EXPECT_THAT(answer(), compiles("11", "is damaged"));
    EXPECT_THAT(answer(), loads("11"));
  }
}

TEST_F(DiskCache, AFolderThatOthersCanWriteIsNotTrusted) {
  EXPECT_THAT(answer(), compiles("11"));
  fs::permissions(cache, fs::perms::others_write, fs::perm_options::add);
  EXPECT_THAT(answer(), compiles("11", "since others can write to it"));
}

TEST_F(DiskCache, AFolderThatIsReadOnlyOrFullGivesTheResultAndOneWarning) {
  for (const int error : {EROFS, ENOSPC}) {
    const Outcome outcome =
        answer({faulty_disk(), "FAULT_ON=write", "FAULT=" + std::to_string(error), "k<1>", "k<2>"});
    EXPECT_THAT(outcome, compiles("11\n12", std::generic_category().message(error)));
    EXPECT_EQ(count_of("cache folder", outcome.err), 1);
  }
  EXPECT_THAT(answer({"KILN_CACHE_DIR=" + source + "/cache", "k<1>"}), compiles("11", "Not a directory"));
}

TEST_F(DiskCache, SixteenColdProcessesCompileEachKernelOnce) {
  std::string log;
  for (const Outcome& outcome : run_at_once(16, command({"KILN_DEVICE=cpu", "k<1>", "k<2>"}))) {
    EXPECT_EQ(outcome.out, "11\n12\n");
    log += outcome.err;
  }
  EXPECT_EQ(count_of("kiln: compiled", log), 2);
}

TEST_F(DiskCache, SixteenColdProcessesSurviveAFlakyFileSystem) {
  for (const int error : {ENOENT, ESTALE}) {
    fs::remove_all(cache);
    EXPECT_THAT(run_at_once(16, command({"KILN_DEVICE=cpu", faulty_disk(),
                                         "FAULT_EVERY=" + std::to_string(2 + (error % 3)),
                                         "FAULT=" + std::to_string(error), "k<1>", "k<2>"})),
                Each(testing::FieldsAre(0, "11\n12\n", testing::_)));
  }
}

TEST_F(DiskCache, AWriterThatIsKilledHoldsUpNobodyAndHitsTakeNoLock) {
  source = directory.write(
      "stuck.hpp", "template <int N> void k(kiln::Span<int> out) { out[0] = N; }\n#include \"pipe\"\n");
  const std::string pipe = directory.write("pipe", "");
  EXPECT_THAT(answer({"k<1>"}), compiles("1"));
  fs::remove(pipe);
  ASSERT_EQ(mkfifo(pipe.c_str(), S_IRWXU), 0);
  Process writer(command({"k<2>"}));
  // This returns once the writer's compiler has opened the other end, on which it then waits.
  const std::ofstream keeps_it_waiting(pipe);
  fs::remove(pipe);
  directory.write("pipe", "");

  Process follower(command({"k<2>"}));
  EXPECT_THAT(answer({"k<1>"}), loads("1"));
  kill(writer.id(), SIGKILL);
  EXPECT_EQ(writer.wait().status, -1);
  EXPECT_THAT(follower.wait(), compiles("2"));
}

TEST_F(DiskCache, KeepsPrecompiledHeaders) {
  EXPECT_THAT(answer(), compiles("11"));
  const auto inodes = [&] {
    std::set<ino_t> found;
    for (const auto& entry : entries(".kiln-header"))
      if (struct stat status{}; stat(entry.c_str(), &status) == 0)
        found.insert(status.st_ino);
    return found;
  };
  const std::set<ino_t> before = inodes();
  // For Kiln's header, and for the includes.
  EXPECT_EQ(before.size(), 2);
  EXPECT_THAT(answer({"k<2>"}), compiles("12", "after precompiled includes"));
  EXPECT_EQ(inodes(), before);
}

TEST_F(DiskCache, DropsTheLeastRecentlyUsedAndOnlyItsOwnFiles) {
  source = directory.write("large.hpp",
                           "template <int N> constexpr char table[200000] = {N, [199999] = 1};\n"
                           "template <int N> void k(kiln::Span<int> out) { out[0] = table<N>[out[0]]; }");
  const Setting small("KILN_CACHE_MIB", "1");
  const Setting device("KILN_DEVICE", "cpu");
  EXPECT_THAT(answer({"k<1>", "k<2>"}), compiles("1\n2"));
  const std::string own = directory.write("cache/kiln/0123456789abcdef0123456789abcdef.txt", "the user's");
  for (const std::string next : {"3", "4", "5", "6", "7"}) {
    EXPECT_THAT(answer({"k<1>"}), loads("1"));
    EXPECT_THAT(answer({"k<" + next + ">"}), compiles(next));
  }
  EXPECT_LE(entries().size(), 4);
  EXPECT_THAT(answer({"k<2>"}), compiles("2"));

  EXPECT_THAT(output_of({tool("kiln"), "cache", "list"}),
              ContainsRegex("[0-9]+  k<2>\\(kiln::Span<int>\\) for cpu\n"));
  EXPECT_THAT(output_of({tool("kiln"), "cache", "stats"}),
              AllOf(HasSubstr(cache), HasSubstr("kernels: " + std::to_string(entries().size())),
                    HasSubstr("MiB of 1\n")));
  output_of({tool("kiln"), "cache", "clear"});
  EXPECT_THAT(entries(), testing::IsEmpty());
  EXPECT_EQ(read_file(own), "the user's");
  EXPECT_THAT(answer({"KILN_CACHE_MIB=lots", "k<1>"}).err,
              HasSubstr("KILN_CACHE_MIB must be a whole number, and is 'lots'"));
}

TEST_F(DiskCache, DumpsEachStageAndTakesAnEditInTheImagesPlace) {
  const Setting device("KILN_DEVICE", "cpu");
  const auto dump_of = [&](const char* kernel, const std::string& folder) {
    EXPECT_EQ(answer({"KILN_DUMP=" + directory / folder, kernel}).status, 0);
    std::vector<fs::path> files(fs::directory_iterator(directory / folder), {});
    std::ranges::sort(files);
    return std::vector<std::string>(files.begin(), files.end());
  };
  using testing::EndsWith;
  EXPECT_THAT(answer({"k<7654311>"}), compiles("7654321"));
  const std::vector<std::string> files = dump_of("k<7654311>", "dumps");
  ASSERT_THAT(files, ElementsAre(EndsWith("assembly.s"), EndsWith("flattened.ll"), EndsWith("lowered.ll"),
                                 EndsWith("optimised.ll"), EndsWith("portable.ll"), EndsWith(".so")));
  std::string image = read_file(files.back());
  ++image.at(image.find("\xB1\xCB\x74"));
  std::ofstream(files.back(), std::ios::binary) << image;
  EXPECT_EQ(
      answer({"KILN_OVERRIDE=" + directory / "dumps", "KILN_DUMP=" + directory / "dumps", "k<7654311>"}).out,
      "7654322\n");
  EXPECT_THAT(answer({"k<7654311>"}), loads("7654321"));
}

TEST_F(DiskCache, MpiRanksCompileEachKernelOnce) {
  if (run({"sh", "-c", "command -v mpirun"}).status != 0)
    GTEST_SKIP() << "needs Open MPI";
  const std::vector<std::string> line{"mpirun", "--allow-run-as-root", "--oversubscribe", "-n",
                                      "4",      tool("halo")};
  EXPECT_THAT(output_of(line), HasSubstr("4 ranks compiled 3 kernels"));
  EXPECT_THAT(output_of(line), HasSubstr("4 ranks compiled 0 kernels"));
}

} // namespace
} // namespace test
