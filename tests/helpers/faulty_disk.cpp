// For LD_PRELOAD: every FAULT_EVERY-th use of a cache file fails with the errno FAULT. With FAULT_ON=write,
// only creating and renaming do.
#include <dlfcn.h>
#include <linux/fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace {

long setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? std::strtol(value, nullptr, 10) : 1;
}

bool fails(const char* name, bool is_write) {
  static long uses = 0;
  if (!std::strstr(name, "kiln") || (std::getenv("FAULT_ON") && !is_write) ||
      ++uses % setting("FAULT_EVERY") != 0)
    return false;
  errno = static_cast<int>(setting("FAULT"));
  return true;
}

template <class Function> Function* real(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

} // namespace

extern "C" int openat(int folder, const char* name, int flags, unsigned mode) {
  return fails(name, (flags & O_CREAT) != 0) ? -1 : real(openat, "openat")(folder, name, flags, mode);
}

extern "C" int renameat(int from_folder, const char* from, int to_folder, const char* to) {
  return fails(to, true) ? -1 : real(renameat, "renameat")(from_folder, from, to_folder, to);
}
