// What users keep: bundles of images, and recordings of jobs. docs/deployment.md gives the format.
#pragma once

#include <job/files.hpp>
#include <job/frame.hpp>
#include <job/image.hpp>
#include <job/job.hpp>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace kiln {

inline constexpr FrameFormat bundle_format{.magic = "KILNBNDL", .noun = "bundle", .version = 1};
inline constexpr FrameFormat recording_format{.magic = "KILNRCRD", .noun = "recording", .version = 1};

/// The same for the same code, types, options and facts, whatever the target, paths, line ends and spacing.
Hash identity_of(const Job& job);

/// A name that a compile sought among the user's headers.
struct BundledHeader {
  /// The kernel's own source if it has one, and then those of `Options::link`.
  std::uint32_t source = 0;
  /// Relative to the source's directory and include paths, so that they can move.
  std::string name;
  bool is_sought_beside = false;
  /// What had that name, in the order of the search.
  std::vector<Hash> contents;

  bool operator==(const BundledHeader&) const = default;
};

std::vector<BundledHeader> bundled_headers(const Job& job, const Dependencies& dependencies);
/// The first for which `job` would find something else, or null. A header may be left out of a deployment.
const BundledHeader* first_changed(const std::vector<BundledHeader>& headers, const Job& job);
/// The places where `job` would seek them, as they are now.
Dependencies dependencies_of(const std::vector<BundledHeader>& headers, const Job& job);

struct BundledImage {
  Target target;
  std::string code;
  std::string cubin;
  KernelInfo info;
};

struct BundledKernel {
  Hash identity;
  std::string description;
  Facts facts;
  std::vector<BundledHeader> headers;
  std::vector<BundledImage> images;
};

std::string write_bundle(const std::vector<BundledKernel>& kernels);

/// Checks all of the bytes at once, and decodes a kernel when it is asked for.
class Bundle {
public:
  /// Throws `Error`, which names the bundle as `origin`.
  Bundle(std::string bytes, std::string origin);
  static Bundle from_file(const std::string& path);

  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] std::vector<BundledKernel> find(const Hash& identity) const;
  [[nodiscard]] std::vector<BundledKernel> kernels() const;

private:
  struct Record {
    Hash identity;
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };
  [[nodiscard]] BundledKernel read(const Record& record) const;

  std::string bytes_;
  std::string origin_;
  std::vector<Record> records_;
};

/// Throws `Error`, which names the recording as `origin`.
std::vector<Job> read_recording(std::string_view bytes, const std::string& origin);

/// Adds jobs to a file, which several processes may share, unless it has them already.
class Recorder {
public:
  explicit Recorder(std::string path) : path_(std::move(path)) {}
  /// Throws `Error`, and leaves the file as it was.
  void add(const Job& job);

private:
  std::string path_;
  std::size_t bytes_read_ = 0;
  std::set<Hash> known_;
};

} // namespace kiln
