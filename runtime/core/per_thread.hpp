#pragma once

#include <pthread.h>

#include <utility>

namespace kiln::detail {

/// The calling thread's `T`. A thread_local object would be gone before the destructors of globals, which may
/// still launch.
template <class T> T& this_threads() {
  thread_local T* object = nullptr;
  if (!object) [[unlikely]] {
    static const pthread_key_t owner = [] {
      pthread_key_t key{};
      pthread_key_create(&key, [](void* /*owned*/) { delete std::exchange(object, nullptr); });
      return key;
    }();
    object = new T;
    pthread_setspecific(owner, object);
  }
  return *object;
}

} // namespace kiln::detail
