// <cstring>, but for what needs a locale or keeps state.
#include <kiln/primitives.hpp>

using kiln::size_t;

namespace {

constexpr size_t unbounded = ~size_t{};

int difference(char a, char b) { return static_cast<unsigned char>(a) - static_cast<unsigned char>(b); }

[[gnu::always_inline]] void check_room(size_t bytes, size_t room) {
  if (bytes > room)
    kiln_fail("a write of %zu bytes overflows a buffer of %zu", nullptr, "%uu", bytes, room);
}

} // namespace

extern "C" {

void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
void* memmove(void* to, const void* from, size_t bytes) { return __builtin_memmove(to, from, bytes); }
void* memset(void* to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

int memcmp(const void* a, const void* b, size_t bytes) {
  for (size_t index = 0; index < bytes; ++index)
    if (const int order = difference(static_cast<const char*>(a)[index], static_cast<const char*>(b)[index]))
      return order;
  return 0;
}
int bcmp(const void* a, const void* b, size_t bytes) { return memcmp(a, b, bytes); }

const void* memchr(const void* memory, int byte, size_t bytes) {
  for (size_t index = 0; index < bytes; ++index)
    if (const char* place = static_cast<const char*>(memory) + index; *place == static_cast<char>(byte))
      return place;
  return nullptr;
}

size_t strnlen(const char* text, size_t limit) {
  size_t length = 0;
  while (length < limit && text[length] != 0)
    ++length;
  return length;
}
size_t strlen(const char* text) { return strnlen(text, unbounded); }

int strncmp(const char* a, const char* b, size_t limit) {
  for (size_t index = 0; index < limit; ++index)
    if (a[index] != b[index] || a[index] == 0)
      return difference(a[index], b[index]);
  return 0;
}
int strcmp(const char* a, const char* b) { return strncmp(a, b, unbounded); }

char* strcpy(char* to, const char* from) { return static_cast<char*>(memcpy(to, from, strlen(from) + 1)); }

char* strncpy(char* to, const char* from, size_t bytes) {
  const size_t length = strnlen(from, bytes);
  memset(to + length, 0, bytes - length);
  return static_cast<char*>(memcpy(to, from, length));
}

char* strncat(char* to, const char* from, size_t limit) {
  const size_t length = strnlen(from, limit);
  static_cast<char*>(memcpy(to + strlen(to), from, length))[length] = 0;
  return to;
}
char* strcat(char* to, const char* from) { return strncat(to, from, unbounded); }

const char* strchr(const char* text, int character) {
  for (; *text != static_cast<char>(character); ++text)
    if (*text == 0)
      return nullptr;
  return text;
}

const char* strrchr(const char* text, int character) {
  for (size_t end = strlen(text) + 1; end > 0; --end)
    if (text[end - 1] == static_cast<char>(character))
      return text + end - 1;
  return nullptr;
}

const char* strstr(const char* text, const char* part) {
  for (const size_t length = strlen(part); strncmp(text, part, length) != 0; ++text)
    if (*text == 0)
      return nullptr;
  return text;
}

size_t strspn(const char* text, const char* set) {
  size_t length = 0;
  while (text[length] != 0 && strchr(set, text[length]))
    ++length;
  return length;
}

size_t strcspn(const char* text, const char* set) {
  size_t length = 0;
  while (!strchr(set, text[length]))
    ++length;
  return length;
}

const char* strpbrk(const char* text, const char* set) {
  text += strcspn(text, set);
  return *text != 0 ? text : nullptr;
}

// What _FORTIFY_SOURCE calls.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KILN_CHECKED(name, needed, call, ...)                                                                \
  [[gnu::always_inline]] void* __##name##_chk(__VA_ARGS__, size_t room) {                                    \
    check_room(needed, room);                                                                                \
    return name call;                                                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
KILN_CHECKED(memcpy, bytes, (to, from, bytes), void* to, const void* from, size_t bytes)
KILN_CHECKED(memmove, bytes, (to, from, bytes), void* to, const void* from, size_t bytes)
KILN_CHECKED(memset, bytes, (to, byte, bytes), void* to, int byte, size_t bytes)
KILN_CHECKED(strncpy, bytes, (to, from, bytes), char* to, const char* from, size_t bytes)
KILN_CHECKED(strcpy, strlen(from) + 1, (to, from), char* to, const char* from)
KILN_CHECKED(strcat, strlen(to) + strlen(from) + 1, (to, from), char* to, const char* from)
KILN_CHECKED(strncat, strlen(to) + strnlen(from, limit) + 1, (to, from, limit), char* to, const char* from,
             size_t limit)
}
