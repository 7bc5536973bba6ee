// A folder of entries that many processes share. Nothing here throws for a fault of the disk: a read then
// misses, and a write says why it failed.
#pragma once

#include <job/files.hpp>
#include <job/hash.hpp>

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

struct CacheSettings {
  /// Absolute, or empty for no cache.
  std::string directory;
  std::uint64_t max_bytes = 0;

  /// What is not given comes from the environment.
  static CacheSettings from_environment(const std::optional<std::string>& folder = {},
                                        std::optional<std::uint32_t> mebibytes = {});
};

class DiskCache {
public:
  enum class Kind : std::uint8_t { kernel, header, tuning, variants, unfinished };

  /// Creates the folder if it is missing.
  explicit DiskCache(CacheSettings settings);

  /// Why the folder is not being used, or why the last write failed. Empty if all is well.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  [[nodiscard]] bool is_open() const { return static_cast<bool>(folder_); }

  struct Found {
    std::optional<std::string> payload = {};
    bool is_damaged = false;
  };
  /// Takes no lock. An entry counts as used unless `is_browsing`.
  [[nodiscard]] Found read(const Hash& key, Kind kind, bool is_browsing = false) const;
  void write(const Hash& key, Kind kind, std::string_view payload);

  /// Waits while another process or thread holds the result for `key`. It only saves work, so it gives up
  /// where locks fail, and on a holder that seems stuck.
  [[nodiscard]] Descriptor claim(const Hash& key) const;

  struct Entry {
    Hash key;
    Kind kind{};
    std::uint64_t bytes = 0;
    std::timespec used{};
  };
  /// The most recently used first.
  [[nodiscard]] std::vector<Entry> entries() const;
  /// Removes the least recently used entries, and no other file, down to `bytes`. Returns what is left.
  std::uint64_t trim(std::uint64_t bytes);

private:
  [[nodiscard]] Descriptor lock(std::uint64_t place) const;
  void count(std::uint64_t added);

  CacheSettings settings_;
  Descriptor folder_;
  std::string problem_;
};

} // namespace kiln
