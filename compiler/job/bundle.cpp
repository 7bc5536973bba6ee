#include "stored.hpp"

#include <job/abi.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>

namespace kiln {
namespace {

static_assert(abi::version == 1, "bundles of version 1 hold images for ABI 1, which must still run");

/// Before each kernel, so that one can be found without decoding the rest.
struct RecordHeader {
  Hash identity;
  std::uint64_t bytes = 0;
};

template <class Read> auto reading(const FrameFormat& format, const std::string& origin, Read read) {
  const auto refusal = [&](const char* cause) {
    return Error(fmt::format("cannot read the {} '{}': {}", format.noun, origin, cause));
  };
  try {
    return read();
  } catch (const Error& error) {
    throw refusal(error.what());
  } catch (const nlohmann::json::exception&) {
    throw refusal("it is corrupt");
  }
}

std::vector<std::string_view> recorded_frames(std::string_view bytes, const std::string& origin) {
  return reading(recording_format, origin, [&] {
    std::vector<std::string_view> frames;
    while (!bytes.empty())
      frames.push_back(recording_format.take(bytes));
    return frames;
  });
}

} // namespace

std::string write_bundle(const std::vector<BundledKernel>& kernels) {
  std::string payload;
  for (const BundledKernel& kernel : kernels) {
    const std::string bytes = stored::write(kernel);
    const RecordHeader header{.identity = kernel.identity, .bytes = bytes.size()};
    payload.append(reinterpret_cast<const char*>(&header), sizeof header).append(bytes);
  }
  return bundle_format.wrap(payload);
}

Bundle::Bundle(std::string bytes, std::string origin) : bytes_(std::move(bytes)), origin_(std::move(origin)) {
  reading(bundle_format, origin_, [this] {
    std::string_view rest = bytes_;
    for (std::string_view payload = bundle_format.take(rest); !payload.empty() || !rest.empty();) {
      RecordHeader header;
      if (!rest.empty() || payload.copy(reinterpret_cast<char*>(&header), sizeof header) != sizeof header ||
          header.bytes > payload.size() - sizeof header)
        throw Error("it is corrupt");
      records_.push_back({.identity = header.identity,
                          .offset = (payload.data() - bytes_.data()) + sizeof header,
                          .bytes = header.bytes});
      payload.remove_prefix(sizeof header + header.bytes);
    }
  });
}

Bundle Bundle::from_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // What does not start as a bundle may never end.
  std::optional<std::string> bytes = file ? read_rest(file, bundle_format.magic.size()) : std::nullopt;
  if (!bytes)
    throw Error(fmt::format("cannot read the bundle '{}': {}", path, last_error()));
  if (bytes->starts_with(bundle_format.magic))
    *bytes += read_rest(file).value_or("");
  return {std::move(*bytes), path};
}

BundledKernel Bundle::read(const Record& record) const {
  return reading(bundle_format, origin_, [&] {
    return stored::read<BundledKernel>(std::string_view(bytes_).substr(record.offset, record.bytes));
  });
}

std::vector<BundledKernel> Bundle::find(const Hash& identity) const {
  std::vector<BundledKernel> found;
  for (const Record& record : records_)
    if (record.identity == identity)
      found.push_back(read(record));
  return found;
}

std::vector<BundledKernel> Bundle::kernels() const {
  std::vector<BundledKernel> all;
  std::ranges::transform(records_, std::back_inserter(all),
                         [this](const Record& record) { return read(record); });
  return all;
}

std::vector<Job> read_recording(std::string_view bytes, const std::string& origin) {
  std::vector<Job> jobs;
  for (const std::string_view frame : recorded_frames(bytes, origin))
    jobs.push_back(reading(recording_format, origin, [&] { return stored::read<Job>(frame); }));
  return jobs;
}

void Recorder::add(const Job& job) {
  const auto failure = [&] {
    return Error(fmt::format("cannot write the recording '{}': {}", path_, last_error()));
  };
  const Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file || flock(file.get(), LOCK_EX) != 0)
    throw failure();
  // It may have been emptied since.
  if (lseek(file.get(), 0, SEEK_END) < static_cast<off_t>(bytes_read_)) {
    bytes_read_ = 0;
    known_.clear();
  }
  lseek(file.get(), static_cast<off_t>(bytes_read_), SEEK_SET);
  const std::optional<std::string> added = read_rest(file, std::size_t{1} << 30U);
  if (!added)
    throw failure();
  for (const std::string_view frame : recorded_frames(*added, path_))
    known_.insert(hash_bytes(frame));
  bytes_read_ += added->size();

  const std::string frame = stored::write(job);
  if (known_.contains(hash_bytes(frame)) || write_all(file, recording_format.wrap(frame)))
    return;
  const Error error = failure();
  std::ignore = ftruncate(file.get(), static_cast<off_t>(bytes_read_));
  throw Error(error);
}

} // namespace kiln
