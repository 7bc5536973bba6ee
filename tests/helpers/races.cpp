// 32 threads launch four kernels cold, and allocate and free as they go. It is built with ThreadSanitizer.
#include <kiln/kiln.hpp>

#include <iostream>
#include <latch>
#include <thread>

namespace {

/// Threads take turns at its kernels, while others are compiled ahead.
int total_of_module() {
  constexpr int kernels = 12;
  std::string text;
  for (int number = 0; number < kernels; ++number)
    text += "__global__ void k" + std::to_string(number) + "(int* total) { atomicAdd(total, 1); }\n";
  const auto source = kiln::Source::text(text, {.dialect = kiln::Dialect::cuda});
  const kiln::Array<int> total(1);
  std::vector<std::jthread> threads(2);
  for (int first = 0; std::jthread& thread : threads)
    thread = std::jthread([&, first = first++] {
      for (int number = first; number < kernels; number += 2)
        kiln::function(source, "k" + std::to_string(number))(kiln::grid(1, 1), total);
    });
  threads.clear();
  return total.get(0);
}

} // namespace

int main() try {
  constexpr int count = 32;
  const auto source = kiln::Source::text("template <int N> void k(kiln::Span<int> total, kiln::Span<int> "
                                         "own) { kiln::atomic_add(&total[0], own[0]); }");
  const kiln::Array<int> total(1);
  const kiln::Stream shared;
  std::latch start(count);
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads)
    thread = std::jthread([&] {
      start.arrive_and_wait();
      for (int launch = 0; launch < 40; ++launch) {
        const kiln::Kernel kernel = kiln::function(source, "k<" + std::to_string(launch % 4) + ">",
                                                   {"kiln::Span<int>", "kiln::Span<int>"});
        kernel(kiln::threads(1).on(launch % 3 == 0 ? shared : kiln::Stream::current()), total,
               kiln::Array<int>{1}.span().subspan(0, 1));
        if (launch % 10 == 0)
          kiln::Device::current().trim();
      }
    });
  threads.clear();
  std::cout << kiln::Device::current().compile_count() << " compiles, " << total.get(0) << " launches\n";
  std::cout << total_of_module() << " kernels of a module\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
