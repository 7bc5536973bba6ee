#include "frontend/recording_file_system.hpp"

#include <llvm/Support/MemoryBuffer.h>

namespace kiln::compiler {
namespace {

using Aspect = Dependency::Aspect;

/// Hashes the very bytes that Clang is given, so an edit during the compile cannot go unnoticed.
class HashedFile : public llvm::vfs::File {
public:
  HashedFile(std::unique_ptr<File> file, std::string path, RecordingFileSystem& recorder)
      : file_(std::move(file)), path_(std::move(path)), recorder_(recorder) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return file_->status(); }
  std::error_code close() override { return file_->close(); }

  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
  getBuffer(const llvm::Twine& name, std::int64_t size, bool null_terminated, bool /*is_volatile*/) override {
    auto buffer = file_->getBuffer(name, size, null_terminated, true);
    if (buffer)
      recorder_.note(path_, Aspect::content, hash_bytes((*buffer)->getBuffer()));
    return buffer;
  }

private:
  std::unique_ptr<File> file_;
  std::string path_;
  RecordingFileSystem& recorder_;
};

bool is_under(llvm::StringRef path, llvm::StringRef directory) {
  return path.consume_front(directory) && (path.empty() || path.starts_with("/") || directory.empty());
}

Hash type_of(const llvm::ErrorOr<llvm::vfs::Status>& status) {
  if (!status)
    return Dependency::missing;
  return status->isDirectory() ? Dependency::directory : Dependency::file;
}

} // namespace

RecordingFileSystem::RecordingFileSystem(std::string ignored, std::vector<std::string> system)
    : ProxyFileSystem(llvm::vfs::getRealFileSystem()), ignored_(std::move(ignored)),
      system_(std::move(system)) {}

void RecordingFileSystem::note(const std::string& path, Aspect aspect, const Hash& seen) {
  // Clang also looks for the made-up names of text that came from no file, and for Apple's SDK.
  if (is_under(path, ignored_) || path.ends_with('>') || path == "/SDKSettings.json" ||
      (aspect == Aspect::type && noted_.contains(path)))
    return;
  const bool is_system = aspect == Aspect::clock || llvm::any_of(system_, [&](const std::string& directory) {
                           return is_under(path, directory) || is_under(directory, path);
                         });
  noted_[path] = {.path = path, .aspect = aspect, .seen = seen, .is_system = is_system};
}

llvm::ErrorOr<llvm::vfs::Status> RecordingFileSystem::status(const llvm::Twine& path) {
  llvm::ErrorOr<llvm::vfs::Status> result = ProxyFileSystem::status(path);
  note(path.str(), Aspect::type, type_of(result));
  return result;
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
RecordingFileSystem::openFileForRead(const llvm::Twine& path) {
  auto file = ProxyFileSystem::openFileForRead(path);
  if (!file) {
    note(path.str(), Aspect::type, Dependency::missing);
    return file;
  }
  note(path.str(), Aspect::type, type_of((*file)->status()));
  return std::make_unique<HashedFile>(std::move(*file), path.str(), *this);
}

llvm::vfs::directory_iterator RecordingFileSystem::dir_begin(const llvm::Twine& path,
                                                             std::error_code& error) {
  note(path.str(), Aspect::listing, Dependency::observe(path.str(), Aspect::listing, true).seen);
  return ProxyFileSystem::dir_begin(path, error);
}

Dependencies RecordingFileSystem::dependencies() const {
  const auto all = llvm::make_second_range(noted_);
  return {all.begin(), all.end()};
}

} // namespace kiln::compiler
