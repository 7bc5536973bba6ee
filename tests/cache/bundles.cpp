#include "cache/project.hpp"
#include "support/images.hpp"

#include <kiln/stream.hpp>

#include <job/bundle.hpp>
#include <job/encoding.hpp>
#include <kiln/error.hpp>

namespace test {
namespace {

namespace fs = std::filesystem;

class Bundles : public Project {
protected:
  /// For the default device, unless `flags` have more targets.
  [[nodiscard]] Outcome build(const std::vector<std::string>& flags = {"--kernel", "k<1>"}) const {
    std::vector<std::string> line{
        tool("kiln"), "compile", source, "-I",  directory / "early", "-I" + directory / "late",
        "--target",   target,    "-o",   bundle};
    line.insert(line.end(), flags.begin(), flags.end());
    line.insert(line.end(), {"--types", " kiln :: Span< int >"});
    return run(line);
  }

  [[nodiscard]] Outcome answer_from_bundle(std::vector<std::string> words = {"k<1>"}) const {
    words.insert(words.begin(), {"KILN_COMPILER=off", "KILN_BUNDLE=" + bundle});
    return answer(words);
  }

  static auto fails(const std::string& cause) { return testing::FieldsAre(1, "", HasSubstr(cause)); }

  std::string target = kiln::Device::all().front().target();
  std::string bundle = directory / "k.kiln";
};

TEST_F(Bundles, HoldManyKernelsAndTargets) {
  EXPECT_THAT(build({"--kernel", "k<1>", "--kernel", "k< 2 >", "--target", "gfx942", "--target", "sm_80",
                     "-std=gnu++20", "-DA=1", "-j2"})
                  .err,
              ContainsRegex("\\[[0-9]+/[0-9]+\\] k< 2 >\\(kiln :: Span< int >\\) for gfx942\n"));
  EXPECT_THAT(answer_from_bundle({"-DA=1", "k<1>", "k<2>"}), loads("11\n12", "a bundle"));
  EXPECT_THAT(answer_from_bundle({"-DA=1", "--target=sm_89", "k<1>"}), loads("0", "a bundle"));
  EXPECT_THAT(output_of({tool("kiln"), "inspect", bundle}),
              AllOf(HasSubstr("argument 1 at 80"),
                    ContainsRegex("gfx942: code object, [0-9]+ bytes, [0-9]+ registers[^\n]*occupancy 100%"),
                    HasSubstr("sm_80: ")));
  EXPECT_THAT(output_of({tool("kiln"), "inspect", "--disassemble", bundle}),
              AllOf(HasSubstr("s_endpgm"), HasSubstr("st.global")));
}

TEST_F(Bundles, AMissingKernelIsNamed) {
  ASSERT_EQ(build().status, 0);
  EXPECT_THAT(answer_from_bundle({"k<3>"}), fails("cannot get k<3>(kiln::Span<int>) for " + target +
                                                  ": KILN_COMPILER is off; no bundle has it"));
  EXPECT_THAT(answer_from_bundle({"--fast-math", "k<1>"}), fails("no bundle has it"));
  EXPECT_THAT(answer_from_bundle({"--target=gfx90a", "k<1>"}), fails("has it only for"));
  EXPECT_THAT(answer({"KILN_COMPILER=/no/kiln", "KILN_BUNDLE=" + bundle, "k<1>"}), loads("11", "a bundle"));
  EXPECT_THAT(answer({"KILN_COMPILER=/no/kiln", "KILN_BUNDLE=" + bundle, "k<3>"}), fails("cannot get k<3>"));
}

TEST_F(Bundles, AreNeverUsedForNewerSource) {
  ASSERT_EQ(build().status, 0);
  for (const char* header : {"src é/value.hpp", "early/value.hpp", "late/value.hpp"}) {
    directory.write(header, trait(20));
    EXPECT_THAT(answer_from_bundle(), fails("was built with another")) << header;
    fs::remove(directory / header);
  }
  directory.write("late/value.hpp", trait(30));
  EXPECT_THAT(answer({"KILN_BUNDLE=" + bundle, "k<1>"}),
              compiles("31", "was built with another 'value.hpp'"));
  directory.write("late/value.hpp", trait(10));
  source = directory.write("newer.hpp", text + std::string("int more;"));
  EXPECT_THAT(answer_from_bundle(), fails("no bundle has it"));
}

TEST_F(Bundles, ServeSourceThatMovedOrWasSavedAnotherWay) {
  ASSERT_EQ(build().status, 0);
  const auto as_on_windows = [](const std::string& clean) {
    std::string saved = "\xEF\xBB\xBF";
    for (const char character : clean)
      saved += character == '\n' ? "\r\n" : std::string(1, character);
    return saved;
  };
  source = directory.write("elsewhere/k.hpp", as_on_windows(text));
  directory.write("late/value.hpp", as_on_windows(trait(10)));
  EXPECT_THAT(answer_from_bundle(), loads("11", "a bundle"));
  ASSERT_EQ(build().status, 0);
  fs::remove_all(directory / "late");
  EXPECT_THAT(answer_from_bundle(), loads("11", "a bundle"));
}

TEST_F(Bundles, OneThatIsDamagedOrNewerIsAnError) {
  ASSERT_EQ(build().status, 0);
  const std::string whole = read_file(bundle);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "it is not a Kiln bundle"},
      {"int x;", "it is not a Kiln bundle"},
      {whole.substr(0, 20), "it is truncated"},
      {whole.substr(0, whole.size() - 1), "it is truncated"},
      {whole + 'x', "it is corrupt"},
      {std::string(whole).replace(whole.size() / 2, 4, "oops"), "it is corrupt"},
      {std::string(whole).replace(8, 1, 1, 99), "it has format version 99, and this Kiln reads up to 1"}};
  for (const auto& [bytes, cause] : cases) {
    directory.write("k.kiln", bytes);
    EXPECT_THAT(answer_from_bundle(), fails("cannot read the bundle '" + bundle + "': " + cause));
    EXPECT_THAT(run({tool("kiln"), "inspect", bundle}), fails(cause));
  }
  bundle = "/dev/zero";
  EXPECT_THAT(answer_from_bundle(), fails("it is not a Kiln bundle"));
}

TEST_F(Bundles, AFailedCompileLeavesNoOutput) {
  EXPECT_THAT(build({"--kernel", "k<1>", "--kernel", "missing", "-MD"}),
              fails("undeclared identifier 'missing'"));
  EXPECT_FALSE(fs::exists(bundle) || fs::exists(directory / "k.d"));
  bundle = directory / "k.hsaco";
  EXPECT_THAT(build({"--kernel", "k<1>", "--target", "gfx90a"}), fails("holds one kernel for one target"));
  bundle = directory / "late/value.hpp";
  EXPECT_THAT(build(), fails("would overwrite the source"));
}

TEST_F(Bundles, HaveADepfileAndCanBeMerged) {
  ASSERT_EQ(build({"--kernel", "k<1>", "-MF", directory / "rule"}).status, 0);
  EXPECT_THAT(read_file(directory / "rule"),
              AllOf(testing::StartsWith(bundle + ':'), HasSubstr("src\\ é/k\\ \\#1.hpp"),
                    HasSubstr("late/value.hpp")));
  ASSERT_EQ(build({bundle, "--kernel", "k<2>"}).status, 0);
  EXPECT_THAT(answer_from_bundle({"k<1>", "k<2>"}), loads("11\n12", "a bundle"));
}

TEST_F(Bundles, AreBuiltFromARecording) {
  const std::string recording = directory / "run.jobs";
  EXPECT_THAT(answer({"KILN_DEVICE=cpu", "k<1>"}), compiles("11"));
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(answer({"KILN_DEVICE=cpu", "KILN_RECORD=" + recording, "k<1>", "--fast-math", "k<2>"}).status,
              0);
  EXPECT_EQ(output_of({tool("kiln"), "inspect", recording}),
            "k<1>(kiln::Span<int>)\n  recorded on cpu\nk<2>(kiln::Span<int>)\n  recorded on cpu\n");
  output_of({tool("kiln"), "compile", recording, "--target", target, "--target", "gfx1100", "-o", bundle});
  EXPECT_THAT(answer_from_bundle({"k<1>", "--fast-math", "k<2>", "--target=gfx1100", "k<2>"}),
              loads("11\n12\n0", "a bundle"));

  EXPECT_THAT(answer({"KILN_RECORD=" + source, "k<1>"}), fails("it is not a Kiln recording"));
  EXPECT_EQ(read_file(source), text);
  fs::resize_file(recording, fs::file_size(recording) - 1);
  EXPECT_THAT(run({tool("kiln"), "inspect", recording}), fails("it is truncated"));
}

TEST_F(Bundles, AreBuiltFromAnExecutable) {
  output_of({tool("kiln"), "compile", tool("axpy"), example("axpy.hpp"), "--kernel", "Axpy", "--types",
             "float, kiln::Span<const float>, kiln::Span<float>", "--target", target, "-o", bundle});
  EXPECT_THAT(
      output_of({"env", "KILN_COMPILER=off", "KILN_BUNDLE=" + bundle, tool("axpy"), example("axpy.hpp")}),
      HasSubstr("= 5 on"));
  EXPECT_THAT(output_of({tool("kiln"), "inspect", tool("axpy")}),
              HasSubstr("Axpy(float, kiln::Span<float>, kiln::Span<float>)\n  captured"));
  EXPECT_THAT(run({tool("kiln"), "compile", tool("answer"), "--target", "cpu", "-o", bundle}),
              fails("has no kernels"));
}

// These files must never change: users have their like.
TEST_F(Bundles, OfVersion1StillOpen) {
  const fs::path stored = prefix() / "share/kiln/stored";
  source = stored / "kernel.hpp";
  bundle = stored / "version-1.kiln";
  EXPECT_THAT(answer_from_bundle({"everything"}), loads("printed 42\n42", "a bundle"));
  EXPECT_THAT(answer_from_bundle({"--target=gfx90a", "everything"}), loads("0", "a bundle"));
  EXPECT_THAT(answer_from_bundle({"fails"}),
              fails("<source>:15 in thread (0, 0, 0): index 7 is out of range for size 1"));

  bundle = directory / "again.kiln";
  output_of({tool("kiln"), "compile", stored / "version-1.jobs", "--target", target, "-o", bundle});
  EXPECT_THAT(answer_from_bundle({"everything"}), loads("printed 42\n42", "a bundle"));
  EXPECT_THAT(output_of({tool("kiln"), "inspect", bundle}), HasSubstr("Axpy(float"));
}

TEST(Parsers, RefuseEndlessNestingAndSizes) {
  for (const char opening : {'\x81', '\x7F'})
    EXPECT_THAT(
        MESSAGE_OF(kiln::Error,
                   kiln::read_recording(kiln::recording_format.wrap(std::string(1 << 20, opening)), "deep")),
        HasSubstr("it is corrupt"));
  // The name's size follows the version, and says 4 GiB.
  std::string options = kiln::encode(kiln::Options());
  options[8] = 1;
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::decode<kiln::Options>(options)), HasSubstr("a size is larger"));
}

} // namespace
} // namespace test
