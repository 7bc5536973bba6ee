#include "input.hpp"

#include <passes/ir_utilities.hpp>
#include <passes/library.hpp>

#include <job/embedded.hpp>
#include <job/encoding.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/BinaryFormat/Magic.h>

#include <fcntl.h>

namespace kiln::tool {
namespace {

Input::Kind kind_of(std::string_view start, std::string_view path) {
  if (start.starts_with(recording_format.magic))
    return Input::Kind::recording;
  // The name counts too, so that a bundle whose start is lost is not taken for C++.
  if (start.starts_with(bundle_format.magic) || path.ends_with(".kiln"))
    return Input::Kind::bundle;
  return start.starts_with("\177ELF") || start.starts_with("!<arch>") ||
                 llvm::identify_magic(start) == llvm::file_magic::bitcode
             ? Input::Kind::binary
             : Input::Kind::source;
}

/// Under link-time optimisation an object is bitcode, in which data does not lie as it is.
std::string plain_data(const Input& binary) {
  if (llvm::identify_magic(binary.bytes) != llvm::file_magic::bitcode)
    return binary.bytes;
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = compiler::open_library({binary.bytes, binary.path}, context);
  std::string data;
  for (const llvm::GlobalVariable& global : module->globals())
    if (const auto* text = global.hasInitializer()
                               ? llvm::dyn_cast<llvm::ConstantDataArray>(global.getInitializer())
                               : nullptr)
      data += text->getRawDataValues();
  return data;
}

/// Sections do not survive every linker, so the units are found by their magic and proved by their hash.
template <class Portable> void find_units(std::string_view data, std::string_view magic,
                                          std::map<Hash, Portable>& units) {
  for (std::size_t place = data.find(magic); place != std::string_view::npos;
       place = data.find(magic, place + 1)) {
    EmbeddedHeader header;
    if (data.copy(reinterpret_cast<char*>(&header), sizeof header, place) != sizeof header ||
        header.bytes > data.size())
      continue;
    if (const std::string_view encoded = data.substr(place + sizeof header, header.bytes);
        hash_bytes(encoded) == header.hash)
      units.emplace(header.hash, decode<Portable>(encoded));
  }
}

} // namespace

Input::Input(std::string file) : path(std::move(file)) {
  const Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto read = [&](std::size_t limit) {
    const std::optional<std::string> part = descriptor ? read_rest(descriptor, limit) : std::nullopt;
    if (!part)
      throw Error(fmt::format("cannot read '{}': {}", path, last_error()));
    bytes += *part;
  };
  read(bundle_format.magic.size());
  kind = kind_of(bytes, path);
  read(kind == Kind::source ? max_source_bytes : unlimited);
}

std::vector<Job> captured_jobs(const std::vector<const Input*>& binaries) {
  std::map<Hash, PortableKernel> kernels;
  std::map<Hash, PortableLibrary> libraries;
  for (const Input* binary : binaries) {
    const std::string data = plain_data(*binary);
    find_units(data, EmbeddedHeader::kernel_magic, kernels);
    find_units(data, EmbeddedHeader::library_magic, libraries);
  }
  std::map<std::string, Hash> owners;
  for (const auto& [hash, library] : libraries)
    for (const std::string& symbol : library.exports)
      owners.emplace(symbol, hash);

  std::vector<Job> jobs;
  for (const auto& [own_hash, kernel] : kernels) {
    std::set<Hash> reached;
    for (std::vector<std::string> wanted = kernel.imports; !wanted.empty();) {
      const auto owner = owners.find(wanted.back());
      wanted.pop_back();
      if (owner != owners.end() && reached.insert(owner->second).second)
        llvm::append_range(wanted, libraries[owner->second].imports);
    }
    Job& job = jobs.emplace_back(Job{.kernel = kernel, .target = {}, .options = {}});
    for (const Hash& hash : reached)
      job.libraries.push_back(libraries[hash]);
  }
  std::ranges::sort(jobs, {}, &Job::description);
  return jobs;
}

std::vector<Bundle> embedded_bundles(const Input& binary) {
  std::vector<Bundle> bundles;
  const std::string_view data = binary.bytes;
  const std::string_view magic = bundle_format.magic;
  for (std::size_t place = data.find(magic); place != std::string_view::npos;
       place = data.find(magic, place + 1))
    try {
      std::string_view rest = data.substr(place);
      bundle_format.take(rest);
      bundles.emplace_back(std::string(data.substr(place, data.size() - place - rest.size())), binary.path);
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): the same letters, as in Kiln's own code
    }
  return bundles;
}

} // namespace kiln::tool
