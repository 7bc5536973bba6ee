#pragma once

#include "support/environment.hpp"
#include "support/matchers.hpp"
#include "support/process.hpp"

namespace test {

/// A source with a header, and a cache of its own. Each answer comes from a new process.
class Project : public testing::Test {
protected:
  static constexpr const char* text = "#include \"value.hpp\"\ntemplate <int N> void k(kiln::Span<int> out) "
                                      "{\n  out[0] = Trait::value() + N;\n}\n";

  static std::string trait(int value) {
    return "struct Trait { static int value() { return " + std::to_string(value) + "; } };\n";
  }

  Project() { directory.write("late/value.hpp", trait(10)); }

  /// `words` go to the program, but for those of the form NAME=VALUE, which go to its environment.
  [[nodiscard]] std::vector<std::string> command(const std::vector<std::string>& words = {"k<1>"}) const {
    std::vector<std::string> line{"env",  "KILN_LOG=compile",         tool("answer"),
                                  source, "-I" + directory / "early", "-I" + directory / "late"};
    for (const std::string& word : words)
      line.insert(std::isupper(word[0]) ? line.begin() + 1 : line.end(), word);
    return line;
  }
  [[nodiscard]] Outcome answer(const std::vector<std::string>& words = {"k<1>"}) const {
    return run(command(words));
  }

  static auto compiles(const std::string& out, const std::string& reason = "") {
    return testing::FieldsAre(0, out + '\n', AllOf(HasSubstr("kiln: compiled"), HasSubstr(reason)));
  }
  static auto loads(const std::string& out, const std::string& origin = "the disk cache") {
    return testing::FieldsAre(0, out + '\n',
                              testing::MatchesRegex("(kiln: loaded [^\n]* from " + origin + "\n)+"));
  }

  TemporaryDirectory directory;
  std::string source = directory.write("src é/k #1.hpp", text);
  std::filesystem::path cache = directory / "cache/kiln";

private:
  Setting cache_setting_{"KILN_CACHE_DIR", cache};
};

} // namespace test
