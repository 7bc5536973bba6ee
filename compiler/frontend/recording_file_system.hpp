#pragma once

#include <job/image.hpp>

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <string>
#include <vector>

namespace kiln::compiler {

/// The real file system, noting each file that is read and each path that is missed. A miss matters
/// because a header created there later would shadow the one that was used.
class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  /// Nothing is noted under the `ignored` directories.
  explicit RecordingFileSystem(std::vector<std::string> ignored);

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;

  [[nodiscard]] std::vector<Dependency> dependencies() const;

private:
  [[nodiscard]] bool is_ignored(llvm::StringRef path) const;

  std::vector<std::string> ignored_;
  std::map<std::string, std::optional<Hash>> contents_;
};

} // namespace kiln::compiler
