#include "conformance/conformance.hpp"

#include <bit>
#include <cstdlib>
#include <memory>
#include <new>

namespace test {
namespace {

std::size_t heap_use() { return kiln::Device::current().heap_bytes_in_use(); }

TEST_P(Conformance, LiveBlocksNeverOverlap) {
  SKIP_ON_OPENCL("a heap");
  constexpr std::size_t count = 20000;
  const kiln::Array<unsigned*> blocks(count);
  const kiln::Array<int> faults(1);
  const auto words_of = [](std::size_t i) { return 1 + (i % 64 == 0 ? i : i * 7 % 600); };
  const auto renew = [=](unsigned round) {
    const std::size_t i = kiln::global_id();
    for (std::size_t word = 0; blocks[i] && word < words_of(i + round - 1); ++word)
      if (blocks[i][word] != i)
        kiln::atomic_add(&faults[0], 1);
    delete[] blocks[i];
    blocks[i] = round == 4 ? nullptr : new unsigned[words_of(i + round)];
    if (blocks[i])
      std::fill_n(blocks[i], words_of(i + round), i);
  };
  for (unsigned round = 0; round <= 4; ++round) {
    launch(kiln::threads(count), renew, round);
    EXPECT_EQ(heap_use() > 0, round < 4);
  }
  EXPECT_THAT(faults.to_vector(), ElementsAre(0));
}

TEST_P(Conformance, TenThousandLaunchesThatAllocateAndFreeLeaveTheHeapEmpty) {
  SKIP_ON_OPENCL("a heap");
  const kiln::Array<void*> held(64);
  const auto swap = kiln::function(
      [=](std::size_t bytes) {
        std::free(held[kiln::global_id()]);
        held[kiln::global_id()] = bytes == 0 ? nullptr : ::operator new(bytes);
      },
      kiln::types<std::size_t>);
  // Far more in all than the heap holds.
  for (std::size_t round = 1; round <= 10000; ++round)
    swap(kiln::threads(64), round * 3);
  EXPECT_EQ(heap_use(), 64 * 32768);
  swap(kiln::threads(64), std::size_t{});
  EXPECT_EQ(heap_use(), 0);
  EXPECT_EQ(swap.uses(), kiln::Services{.heap = true});
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::Device::current().reserve_heap(1 << 20)),
              HasSubstr("in use already"));
}

TEST_P(Conformance, CallocReallocAndAlignedNew) {
  SKIP_ON_OPENCL("a heap");
  struct alignas(512) Aligned {
    int value = 7;
  };
  expect_as_host(
      [](int n) {
        auto* values = static_cast<int*>(std::calloc(n + 1, sizeof(int)));
        values[n] += n;
        auto* grown = static_cast<int*>(std::realloc(values, (n + 1) * sizeof(int) * 50));
        const auto aligned = std::make_unique<Aligned>();
        const std::unique_ptr<int> quiet(new (std::nothrow) int(n));
        const std::array results{grown[n / 2], grown[n],
                                 static_cast<int>(std::bit_cast<std::uintptr_t>(aligned.get()) % 512),
                                 aligned->value, *quiet};
        std::free(grown);
        return results;
      },
      counting<int>(300));
  EXPECT_EQ(heap_use(), 0);
}

TEST_P(Conformance, AFullHeapAndABadFree) {
  SKIP_ON_OPENCL("a heap");
  EXPECT_THAT(on_device([](std::size_t bytes) { return std::malloc(bytes); }, std::vector{1UL << 40U, ~0UL}),
              Each(nullptr));
  const kiln::Array<char*> out(1);
  launch(kiln::threads(1), [=](std::size_t bytes) { out[0] = new char[bytes]; }, 1UL << 40U);
  EXPECT_EQ(failure_at_next_wait().message, "std::bad_alloc was thrown: the device's heap has no room for "
                                            "1099511627776 bytes; see Device::reserve_heap");
  launch(kiln::threads(1), [=] { out[0] = static_cast<char*>(std::malloc(1)); });
  for (int time = 0; time < 2; ++time)
    launch(kiln::threads(1), [=] { std::free(out[0]); });
  EXPECT_EQ(failure_at_next_wait().message,
            "a pointer was freed twice, or did not come from the device's heap");
}

} // namespace
} // namespace test
