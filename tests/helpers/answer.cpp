// answer FILE [-IDIR] [-DNAME] [--fast-math] [--target=ID] KERNEL...: prints what each kernel stores in a
// Span of one int.
#include <kiln/kiln.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  kiln::SourceOptions parsing;
  kiln::Options options;
  for (const std::string word : std::span(argv, argc).subspan(2))
    if (word.starts_with("-I")) {
      parsing.include_paths.push_back(word.substr(2));
    } else if (word.starts_with("-D")) {
      parsing.defines.push_back(word.substr(2));
    } else if (word == "--fast-math") {
      options.fast_math = true;
    } else if (word.starts_with("--target=")) {
      options.target = word.substr(word.find('=') + 1);
    } else {
      const kiln::Kernel kernel =
          kiln::function(kiln::Source::file(argv[1], parsing), word, {"kiln::Span<int>"}, options);
      const kiln::Array<int> out(1);
      if (options.target.empty())
        kernel(kiln::threads(1), out);
      std::cout << out.to_vector()[0] << '\n';
    }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
