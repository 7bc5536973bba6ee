// Uses Kiln in a child that is forked before the parent's first use, and in one that is forked after it.
#include <kiln/kiln.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

namespace {

int increment(const kiln::Array<int>& value) {
  kiln::function(kiln::Source::text("void k(kiln::Span<int> x) { ++x[0]; }"), "k",
                 {"kiln::Span<int>"})(kiln::threads(1), value);
  return value.get(0);
}

void in_child(const char* name, const std::function<int()>& work) {
  std::cout.flush();
  if (fork() != 0) {
    wait(nullptr);
    return;
  }
  std::cout << name << " child: ";
  try {
    std::cout << work() << '\n';
  } catch (const kiln::Error& error) {
    std::cout << error.what() << '\n';
  }
  std::exit(0);
}

} // namespace

int main() try {
  in_child("early", [] { return increment({1}); });
  static const kiln::Array<int> value{1};
  std::cout << "parent: " << increment(value) << '\n';
  in_child("late", [] { return increment(value); });
  in_child("late", [] { return value.get(0); });
  in_child("late", [] { return increment({1}); });
  std::cout << "parent: " << increment(value) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
