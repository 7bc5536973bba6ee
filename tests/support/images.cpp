#include "support/images.hpp"

#include "support/process.hpp"

#include <elf.h>

#include <cstring>

namespace test {
namespace {

Outcome run_compile(const std::string& source, const std::string& types, const std::string& target,
                    const std::vector<std::string>& flags) {
  const TemporaryDirectory directory;
  std::vector<std::string> command{tool("kiln"), "compile",  directory.write("kernel.hpp", source),
                                   "--kernel",   "k",        "--types",
                                   types,        "--target", target};
  command.insert(command.end(), flags.begin(), flags.end());
  return run(command);
}

template <class T> T read_at(const std::string& image, std::size_t offset) {
  T value{};
  if (offset + sizeof value > image.size())
    throw std::runtime_error("the image is not a whole ELF file");
  std::memcpy(&value, image.data() + offset, sizeof value);
  return value;
}

} // namespace

bool has_cuda_toolkit() {
  static const bool is_present =
      run_compile("void k(float* x) { *x = __builtin_sinf(*x); }", "float*", "sm_90", {})
          .err.find("install the CUDA toolkit") == std::string::npos;
  return is_present;
}

std::string rocm_6() {
  return std::filesystem::exists(prefix() / "rocm/lib/libamd_comgr.so.2") ? prefix() / "rocm" : "";
}

std::string read_with_comgr(const std::vector<std::string>& code_objects) {
  const TemporaryDirectory directory;
  std::vector<std::string> command{"env", "LD_LIBRARY_PATH=" + rocm_6() + "/lib", tool("read-with-comgr")};
  for (const std::string& code_object : code_objects)
    command.push_back(directory.write(std::to_string(command.size()), code_object));
  return output_of(command);
}

std::string compile(const std::string& source, const std::string& types, const std::string& target,
                    const std::vector<std::string>& flags) {
  const Outcome outcome = run_compile(source, types, target, flags);
  if (outcome.status != 0)
    throw std::runtime_error(outcome.err);
  return outcome.out;
}

Elf read_elf(const std::string& image) {
  if (!image.starts_with(ELFMAG))
    throw std::runtime_error("the image is not an ELF file");
  const auto header = read_at<Elf64_Ehdr>(image, 0);
  Elf elf{.type = header.e_type,
          .machine = header.e_machine,
          .abi_version = header.e_ident[EI_ABIVERSION],
          .flags = header.e_flags,
          .defined = {},
          .undefined = {}};
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(image, header.e_shoff + (index * sizeof(Elf64_Shdr)));
  };
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    for (std::size_t offset = sizeof(Elf64_Sym); table.sh_type == SHT_DYNSYM && offset < table.sh_size;
         offset += sizeof(Elf64_Sym)) {
      const auto symbol = read_at<Elf64_Sym>(image, table.sh_offset + offset);
      (symbol.st_shndx == SHN_UNDEF ? elf.undefined : elf.defined)
          .emplace_back(&image.at(section(table.sh_link).sh_offset + symbol.st_name));
    }
  }
  return elf;
}

} // namespace test
