#include <backends/fork.hpp>

#include <kiln/error.hpp>

#include <pthread.h>

namespace kiln::detail {
namespace {
bool is_child = false;
} // namespace

void watch_for_fork() {
  [[maybe_unused]] static const int registration = pthread_atfork(nullptr, nullptr, [] { is_child = true; });
}

bool is_forked() { return is_child; }

void refuse_if_forked() {
  if (is_child)
    throw Error(
        "this process was forked after Kiln was first used, and cannot use it; fork earlier, or exec");
}

} // namespace kiln::detail
