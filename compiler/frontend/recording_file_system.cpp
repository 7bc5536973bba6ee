#include "frontend/recording_file_system.hpp"

#include <llvm/Support/MemoryBuffer.h>

namespace kiln::compiler {
namespace {

/// Hashes the very bytes that Clang is given, so an edit during the compile cannot go unnoticed.
class HashedFile : public llvm::vfs::File {
public:
  HashedFile(std::unique_ptr<File> file, std::string path,
             std::map<std::string, std::optional<Hash>>& contents)
      : file_(std::move(file)), path_(std::move(path)), contents_(contents) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return file_->status(); }
  std::error_code close() override { return file_->close(); }

  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
  getBuffer(const llvm::Twine& name, std::int64_t size, bool null_terminated, bool /*is_volatile*/) override {
    auto buffer = file_->getBuffer(name, size, null_terminated, true);
    if (buffer)
      contents_[path_] = hash_bytes((*buffer)->getBuffer());
    return buffer;
  }

private:
  std::unique_ptr<File> file_;
  std::string path_;
  std::map<std::string, std::optional<Hash>>& contents_;
};

} // namespace

RecordingFileSystem::RecordingFileSystem(std::vector<std::string> ignored)
    : ProxyFileSystem(llvm::vfs::getRealFileSystem()), ignored_(std::move(ignored)) {}

bool RecordingFileSystem::is_ignored(llvm::StringRef path) const {
  return llvm::any_of(ignored_, [path](const std::string& directory) {
    return path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/');
  });
}

llvm::ErrorOr<llvm::vfs::Status> RecordingFileSystem::status(const llvm::Twine& path) {
  llvm::ErrorOr<llvm::vfs::Status> result = ProxyFileSystem::status(path);
  if (!result && !is_ignored(path.str()))
    contents_.try_emplace(path.str());
  return result;
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
RecordingFileSystem::openFileForRead(const llvm::Twine& path) {
  auto file = ProxyFileSystem::openFileForRead(path);
  if (is_ignored(path.str()))
    return file;
  if (file)
    return std::make_unique<HashedFile>(std::move(*file), path.str(), contents_);
  contents_.try_emplace(path.str());
  return file;
}

std::vector<Dependency> RecordingFileSystem::dependencies() const {
  std::vector<Dependency> dependencies;
  dependencies.reserve(contents_.size());
  for (const auto& [path, content] : contents_)
    dependencies.push_back({.path = path, .content = content});
  return dependencies;
}

} // namespace kiln::compiler
