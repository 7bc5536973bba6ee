#pragma once

#include <job/hash.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace kiln {

/// Something outside its job that a compile looked at, and what it saw.
struct Dependency {
  enum class Aspect : std::uint8_t {
    /// Whether it is missing, a directory or a file. A header put where one was missing would shadow another.
    type,
    content,
    /// The names in a directory.
    listing,
    /// An executable's build id, which is the linker's hash of it.
    build,
    /// The time of day, which is never seen twice.
    clock
  };
  static constexpr Hash missing{0, 0};
  static constexpr Hash directory{1, 0};
  static constexpr Hash file{2, 0};

  std::string path;
  Aspect aspect = Aspect::content;
  Hash seen = missing;
  /// Of Kiln, a toolkit or the system. A kernel that is loaded already does not follow changes to these.
  bool is_system = false;

  static Dependency observe(std::string path, Aspect aspect, bool is_system);
  /// Whether a compile would see the same now.
  [[nodiscard]] bool is_current() const;
  /// For one that is not current: how, as a clause.
  [[nodiscard]] std::string change() const;

  bool operator==(const Dependency&) const = default;
};

using Dependencies = std::vector<Dependency>;

/// Null if all are current.
const Dependency* first_changed(const Dependencies& dependencies);
Dependencies without_system(Dependencies dependencies);

} // namespace kiln
