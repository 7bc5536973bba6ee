// Copies between any two contiguous ranges of one element type: Arrays, Spans, and the host's containers.
#pragma once

#include <kiln/array.hpp>

namespace kiln {
namespace detail {

/// Without a stream, it waits.
void copy_bytes(Span<std::byte> to, Span<const std::byte> from, const Stream* stream);

template <class To, class From> void copy_range(To& to, const From& from, const Stream* stream) {
  using T = ElementOf<From>;
  static_assert(std::is_same_v<decltype(std::data(to)), T*>,
                "a copy needs a writable destination with the same type of element");
  if (std::size(to) != std::size(from))
    throw Error("cannot copy " + std::to_string(std::size(from)) + " elements to " +
                std::to_string(std::size(to)));
  const std::size_t bytes = std::size(from) * sizeof(T);
  copy_bytes({reinterpret_cast<std::byte*>(std::data(to)), bytes},
             {reinterpret_cast<const std::byte*>(std::data(from)), bytes}, stream);
}

} // namespace detail

/// Waits for the devices that own the two, and throws `KernelError` if a kernel has failed.
template <class To, class From> void copy(To&& to, const From& from) {
  detail::copy_range(to, from, nullptr);
}

/// Queues the copy. Host memory must stay until the stream has been waited for, and should be pinned.
template <class To, class From> void copy_async(To&& to, const From& from,
                                                const Stream& stream = Stream::current()) {
  detail::copy_range(to, from, &stream);
}

} // namespace kiln
