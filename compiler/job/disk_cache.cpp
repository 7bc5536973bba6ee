#include <job/disk_cache.hpp>

#include <job/environment.hpp>
#include <job/frame.hpp>
#include <kiln/error.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <thread>

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr FrameFormat entry_format{.magic = "KILNCACH", .noun = "cache entry", .version = 1};
constexpr std::array<std::string_view, 5> suffixes{".kiln-kernel", ".kiln-header", ".kiln-tuning",
                                                   ".kiln-variants", ".kiln-unfinished"};
/// Holds the size of the cache. Its first byte's lock guards that, and each key locks another.
constexpr const char* ledger = "kiln.ledger";
constexpr int private_file = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

std::string file_name(const Hash& key, DiskCache::Kind kind) {
  return key.hex().append(suffixes[static_cast<std::size_t>(kind)]);
}

/// Images are code that will run, so nobody else may have written them.
bool is_trusted(const Descriptor& file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void create_private_directories(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno == ENOENT && path.has_relative_path()) {
    create_private_directories(path.parent_path());
    mkdir(path.c_str(), S_IRWXU);
  }
}

} // namespace

CacheSettings CacheSettings::from_environment(const std::optional<std::string>& folder,
                                              std::optional<std::uint32_t> mebibytes) {
  constexpr std::uint32_t default_mebibytes = 1024;
  const std::uint64_t max_bytes =
      std::uint64_t{mebibytes ? *mebibytes : number_setting("KILN_CACHE_MIB", default_mebibytes)} << 20U;
  fs::path directory = folder.value_or(setting("KILN_CACHE_DIR"));
  if (const fs::path base = setting("XDG_CACHE_HOME"); directory.empty() && base.is_absolute())
    directory = base / "kiln";
  if (const fs::path home = setting("HOME"); directory.empty() && home.is_absolute())
    directory = home / ".cache" / "kiln";
  std::error_code has_none;
  return {.directory = max_bytes == 0 ? fs::path() : fs::absolute(directory, has_none),
          .max_bytes = max_bytes};
}

DiskCache::DiskCache(CacheSettings settings) : settings_(std::move(settings)) {
  if (settings_.directory.empty())
    return;
  create_private_directories(settings_.directory);
  const std::string creation = errno == EEXIST ? "" : last_error();
  Descriptor folder(open(settings_.directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder)
    problem_ = fmt::format("cannot use the cache folder '{}': {}", settings_.directory,
                           creation.empty() ? last_error() : creation);
  else if (!is_trusted(folder))
    problem_ =
        fmt::format("not using the cache folder '{}', since others can write to it", settings_.directory);
  else
    folder_ = std::move(folder);
}

DiskCache::Found DiskCache::read(const Hash& key, Kind kind, bool is_browsing) const {
  const Descriptor file(openat(folder_.get(), file_name(key, kind).c_str(), O_RDONLY | private_file));
  if (!file)
    return {};
  std::string bytes = is_trusted(file) ? read_rest(file, settings_.max_bytes).value_or("") : "";
  try {
    // The key is inside too, since a name proves nothing.
    if (std::string_view rest = bytes; !entry_format.take(rest).starts_with(key.hex()) || !rest.empty())
      return {.is_damaged = true};
  } catch (const Error&) {
    return {.is_damaged = true};
  }
  if (!is_browsing)
    futimens(file.get(), nullptr);
  bytes.erase(0, sizeof(FrameFormat::Header) + key.hex().size());
  return {.payload = std::move(bytes)};
}

void DiskCache::write(const Hash& key, Kind kind, std::string_view payload) {
  const std::string bytes = entry_format.wrap(key.hex().append(payload));
  if (!folder_ || bytes.size() > settings_.max_bytes / 2)
    return;
  std::uint64_t random = 0;
  std::ignore = getentropy(&random, sizeof random);
  const std::string unfinished = file_name({random, key.high}, Kind::unfinished);
  const std::string name = file_name(key, kind);
  const Descriptor file(openat(folder_.get(), unfinished.c_str(), O_WRONLY | O_CREAT | O_EXCL | private_file,
                               S_IRUSR | S_IWUSR));
  if (file && write_all(file, bytes) &&
      renameat(folder_.get(), unfinished.c_str(), folder_.get(), name.c_str()) == 0) {
    count(bytes.size());
    return;
  }
  // Another process may have cleared the cache meanwhile.
  if (errno != ENOENT)
    problem_ = fmt::format("cannot write to the cache folder '{}': {}", settings_.directory, last_error());
  unlinkat(folder_.get(), unfinished.c_str(), 0);
}

Descriptor DiskCache::lock(std::uint64_t place) const {
  constexpr std::chrono::milliseconds pause(2);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(place == 0 ? 1 : 30);
  Descriptor file(openat(folder_.get(), ledger, O_RDWR | O_CREAT | private_file, S_IRUSR | S_IWUSR));
  flock range{
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(place), .l_len = 1, .l_pid = 0};
  while (file && fcntl(file.get(), F_OFD_SETLK, &range) != 0 && errno == EAGAIN &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(pause);
  return file;
}

Descriptor DiskCache::claim(const Hash& key) const { return lock(1 + (key.low >> 34U)); }

// Counting as entries come spares each write a look at all the others.
void DiskCache::count(std::uint64_t added) {
  const Descriptor file = lock(0);
  std::uint64_t total = 0;
  if (pread(file.get(), &total, sizeof total, 0) != sizeof total)
    total = trim(settings_.max_bytes);
  else if (total += added; total > settings_.max_bytes)
    total = trim(settings_.max_bytes / 5 * 4);
  write_all(file, {reinterpret_cast<const char*>(&total), sizeof total});
}

std::vector<DiskCache::Entry> DiskCache::entries() const {
  std::vector<Entry> found;
  std::error_code error;
  for (fs::directory_iterator file(settings_.directory, error); !error && file != end(file);
       file.increment(error)) {
    const std::string name = file->path().filename();
    const auto* suffix = std::ranges::find(suffixes, file->path().extension().native());
    struct stat status{};
    constexpr std::size_t digits = 16;
    if (suffix == suffixes.end() || name.size() < 2 * digits ||
        fstatat(folder_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    Entry entry{.key = {},
                .kind = static_cast<Kind>(suffix - suffixes.begin()),
                .bytes = static_cast<std::uint64_t>(status.st_size),
                .used = status.st_mtim};
    std::from_chars(name.data(), name.data() + digits, entry.key.high, 16);
    std::from_chars(name.data() + digits, name.data() + (2 * digits), entry.key.low, 16);
    if (file_name(entry.key, entry.kind) == name)
      found.push_back(entry);
  }
  std::ranges::sort(found, std::greater(),
                    [](const Entry& entry) { return std::pair(entry.used.tv_sec, entry.used.tv_nsec); });
  return found;
}

std::uint64_t DiskCache::trim(std::uint64_t bytes) {
  std::uint64_t seen = 0;
  std::uint64_t kept = 0;
  for (const Entry& entry : entries()) {
    seen += entry.bytes;
    if ((seen <= bytes && bytes != 0) ||
        unlinkat(folder_.get(), file_name(entry.key, entry.kind).c_str(), 0) != 0)
      kept += entry.bytes;
  }
  return kept;
}

} // namespace kiln
