#include <job/frame.hpp>

#include <kiln/error.hpp>

#include <fmt/core.h>

#include <cstring>

namespace kiln {

std::string FrameFormat::header_for(std::string_view payload) const {
  Header header{.magic = {}, .version = version, .bytes = payload.size(), .checksum = hash_bytes(payload)};
  magic.copy(header.magic.data(), header.magic.size());
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

std::string_view FrameFormat::take(std::string_view& bytes) const {
  if (bytes.empty() || !magic.starts_with(bytes.substr(0, magic.size())))
    throw Error(fmt::format("it is not a Kiln {}", noun));
  Header header{};
  if (bytes.size() < sizeof header)
    throw Error("it is truncated");
  std::memcpy(static_cast<void*>(&header), bytes.data(), sizeof header);
  if (header.version > version)
    throw Error(fmt::format("it has format version {}, and this Kiln reads up to {}; use a newer Kiln",
                            header.version, version));
  if (header.bytes > bytes.size() - sizeof header)
    throw Error("it is truncated");
  const std::string_view payload = bytes.substr(sizeof header, header.bytes);
  if (header.version == 0 || hash_bytes(payload) != header.checksum)
    throw Error("it is corrupt");
  bytes.remove_prefix(sizeof header + payload.size());
  return payload;
}

} // namespace kiln
