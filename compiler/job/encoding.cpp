#include "fields.hpp"

#include <kiln/error.hpp>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <fmt/core.h>

#include <sstream>

namespace kiln {
namespace {

/// Of the bytes that this thread is decoding.
thread_local std::size_t input_size = 0;

} // namespace
} // namespace kiln

// cereal's own would allocate whatever a size says, and take any byte for a bool.
namespace cereal {

// NOLINTBEGIN(misc-use-internal-linkage): cereal finds these by argument-dependent lookup
void serialize(BinaryInputArchive& archive, SizeTag<size_type&>& tag) {
  archive(tag.size);
  if (tag.size > kiln::input_size)
    throw Exception("a size is larger than all of it");
}

void load(BinaryInputArchive& archive, bool& value) {
  std::uint8_t byte = 0;
  archive(byte);
  value = byte != 0;
}
// NOLINTEND(misc-use-internal-linkage)

} // namespace cereal

namespace kiln {
namespace {
/// Raise it with any change to what is cached or embedded. Programs must then be built again.
constexpr std::uint32_t encoding_version = 3;
} // namespace

// NOLINTBEGIN(misc-use-internal-linkage): cereal finds these by argument-dependent lookup
template <class Archive, HasFields T> void serialize(Archive& archive, T& object) {
  visit_fields(object, [&](const char* /*names*/, auto&... fields) { archive(fields...); });
}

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
  cereal::BinaryOutputArchive{bytes}(encoding_version, value);
  return std::move(bytes).str();
}

template <class T> T decode(std::string_view bytes) {
  input_size = bytes.size();
  std::istringstream stream{std::string(bytes)};
  try {
    cereal::BinaryInputArchive archive(stream);
    std::uint32_t version = 0;
    archive(version);
    if (version != encoding_version)
      throw Error(
          "it comes from another version of Kiln; rebuild with the kiln-c++ that belongs to this library");
    T value;
    archive(value);
    return value;
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot read the compiler's data: {}", error.what()));
  }
}

#define KILN_ENCODE(T)                                                                                       \
  template std::string encode(const T&);                                                                     \
  template T decode(std::string_view);
KILN_ENCODE(Request)
KILN_ENCODE(Reply)
KILN_ENCODE(Job)

KILN_ENCODE(SourceText)
KILN_ENCODE(Options)
KILN_ENCODE(PortableKernel)
KILN_ENCODE(PortableLibrary)
KILN_ENCODE(CachedImage)
KILN_ENCODE(Preamble)

} // namespace kiln
