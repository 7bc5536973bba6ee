#pragma once

#include <job/dependency.hpp>

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <string>
#include <vector>

namespace kiln::compiler {

/// The real file system, noting all that is asked of it.
class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  /// Nothing is noted under `ignored`. All else is the system's if it is under one of `system`.
  RecordingFileSystem(std::string ignored, std::vector<std::string> system);

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  llvm::vfs::directory_iterator dir_begin(const llvm::Twine& path, std::error_code& error) override;

  void note(const std::string& path, Dependency::Aspect aspect, const Hash& seen);
  [[nodiscard]] Dependencies dependencies() const;

private:
  std::string ignored_;
  std::vector<std::string> system_;
  std::map<std::string, Dependency> noted_;
};

} // namespace kiln::compiler
