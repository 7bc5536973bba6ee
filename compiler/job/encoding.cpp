#include <job/encoding.hpp>

#include <job/abi.hpp>
#include <kiln/error.hpp>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <fmt/core.h>

#include <sstream>

// The structured binding stops compiling when a struct gains a member that is not listed here.
#define KILN_SERIALIZE(Struct, ...)                                                                          \
  template <class Archive> void serialize(Archive& archive, Struct& object) {                                \
    auto& [__VA_ARGS__] = object;                                                                            \
    archive(__VA_ARGS__);                                                                                    \
  }

namespace kiln {

// NOLINTBEGIN(misc-use-internal-linkage): cereal finds these by argument-dependent lookup
KILN_SERIALIZE(Hash, low, high)
KILN_SERIALIZE(Layout, kind, size, alignment)
KILN_SERIALIZE(Type, value, element, read_only)
KILN_SERIALIZE(Parameter, spelling, type, offset)
KILN_SERIALIZE(Field, path, type, offset, count, is_array)
KILN_SERIALIZE(ArgumentMap, functor, parameters, fields, size)
KILN_SERIALIZE(Target, isa, processor, sramecc, xnack)
KILN_SERIALIZE(Options, name, wavefront_size, unsafe_fp_atomics, fast_math, max_threads, max_registers,
               bounds_checks, always_inline, target, debug, link, stack_bytes, min_threads,
               code_object_version)
KILN_SERIALIZE(SourceOptions::Header, name, text)
KILN_SERIALIZE(SourceOptions, include_paths, defines, headers, standard)
KILN_SERIALIZE(SourceText, path, text, options)
KILN_SERIALIZE(SourceKernel, source, name, types)
KILN_SERIALIZE(PortableKernel, name, bitcode, arguments)
KILN_SERIALIZE(PortableLibrary, bitcode, bitcode_bytes, exports)
KILN_SERIALIZE(Facts, device_memory)
KILN_SERIALIZE(Job, kernel, target, options, output, libraries, facts, is_device_function)
KILN_SERIALIZE(DeviceGlobal, origin, index, name, size, initial)
KILN_SERIALIZE(Services, printf, heap, hostcall)
KILN_SERIALIZE(Resources, registers, scalar_registers, shared_bytes, scratch_bytes, occupancy)
KILN_SERIALIZE(FailureSite, message, kinds, file, line)
KILN_SERIALIZE(KernelInfo, name, symbol, arguments, block_operation, guarded_dimensions, static_shared_bytes,
               frame_bytes, failure_sites, stack_bytes, resources_offset, globals, services, min_threads,
               max_threads, atomic_pointers, resources)
KILN_SERIALIZE(Dependency, path, content)
KILN_SERIALIZE(StageTime, stage, milliseconds)
KILN_SERIALIZE(Image, code, info, dependencies, times, cubin)
KILN_SERIALIZE(Diagnostic, text, is_fatal)

template <class Archive> void save(Archive& archive, const std::vector<Source>& sources) {
  archive(sources.size());
  for (const Source& source : sources)
    archive(*SourceText::of(source));
}

template <class Archive> void load(Archive& archive, std::vector<Source>& sources) {
  std::size_t count = 0;
  for (archive(count); count > 0; --count) {
    SourceText text;
    archive(text);
    sources.push_back(std::move(text).share());
  }
}
// NOLINTEND(misc-use-internal-linkage)

template <class T> std::string encode(const T& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(abi::version, value);
  return std::move(bytes).str();
}

template <class T> T decode(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  try {
    cereal::BinaryInputArchive archive(stream);
    std::uint32_t version = 0;
    archive(version);
    if (version != abi::version)
      throw Error(
          "it comes from another version of Kiln; rebuild with the kiln-c++ that belongs to this library");
    T value;
    archive(value);
    return value;
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot read the compiler's data: {}", error.what()));
  }
}

template std::string encode(const Job&);
template std::string encode(const Reply&);
template std::string encode(const SourceKernel&);
template std::string encode(const SourceText&);
template std::string encode(const Options&);
template Job decode(std::string_view);
template Reply decode(std::string_view);
template std::string encode(const PortableKernel&);
template std::string encode(const PortableLibrary&);
template PortableKernel decode(std::string_view);
template PortableLibrary decode(std::string_view);

} // namespace kiln
