// Stands in for NVIDIA's assembler. Its cubin says where the code came from, and then has the code. The
// chip's name says what it does with a file.
#include <fstream>
#include <span>
#include <sstream>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

int nvPTXCompilerCreate(std::string** compiler, std::size_t bytes, const char* ptx) {
  *compiler = new std::string(ptx, bytes);
  return 0;
}

int nvPTXCompilerCompile(std::string* compiler, int count, const char* const* words) {
  const std::span options(words, count);
  const std::string chip = options[1];
  if (options.back()[0] != '/') {
    *compiler = ".text.kiln_k from a string " + *compiler;
  } else if (chip == "reads") {
    *compiler =
        (std::ostringstream() << ".text.kiln_k from a file " << std::ifstream(options.back()).rdbuf()).str();
    // As the real one, it then asks for the file's size.
    if (std::ifstream(options.back(), std::ios::ate).tellg() <= 0)
      return 1;
  } else if (chip == "refuses") {
    return 1;
  }
  return 0;
}

int nvPTXCompilerGetCompiledProgramSize(const std::string* compiler, std::size_t* bytes) {
  *bytes = compiler->size();
  return 0;
}

int nvPTXCompilerGetCompiledProgram(const std::string* compiler, char* cubin) {
  compiler->copy(cubin, compiler->size());
  return 0;
}

int nvPTXCompilerGetErrorLogSize(const std::string* /*compiler*/, std::size_t* bytes) {
  *bytes = 0;
  return 0;
}

int nvPTXCompilerDestroy(std::string** compiler) {
  delete *compiler;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
