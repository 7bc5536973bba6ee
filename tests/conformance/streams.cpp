// Events, and the kinds of memory.
#include "conformance/conformance.hpp"

namespace test {
namespace {

TEST_P(Conformance, EventsOrderStreamsAndTimeThem) {
  const kiln::Stream producer;
  const kiln::Stream consumer;
  const kiln::Array<unsigned> cells(2);
  const auto slow = kiln::function(
      [=] {
        for (int step = 0; step < 100000; ++step)
          kiln::atomic_store(&cells[0], kiln::atomic_load(&cells[0]) + 1);
      },
      kiln::types<>);
  const auto copy = kiln::function([=] { cells[1] = cells[0]; }, kiln::types<>);

  const kiln::Event start(producer);
  slow(kiln::threads(1).on(producer));
  const kiln::Event produced(producer);
  consumer.wait_for(produced);
  copy(kiln::threads(1).on(consumer));
  EXPECT_GT(produced.milliseconds_since(start), 0);
  EXPECT_TRUE(produced.is_reached());
  EXPECT_THAT(cells.to_vector(), Each(100000));
}

TEST_P(Conformance, WaitingForAnEventThrowsItsStreamsFailure) {
  launch(kiln::threads(1), [] { kiln::fail(7); });
  EXPECT_THAT(MESSAGE_OF(kiln::KernelError, kiln::Event().synchronize()), HasSubstr("code 7"));
}

TEST_P(Conformance, AtomicsLoseNoUpdateInAnyKindOfMemory) {
  for (const kiln::Memory memory : {kiln::Memory::device, kiln::Memory::pinned, kiln::Memory::managed}) {
    const kiln::Array<float> sum(1, memory);
    const kiln::Array largest(std::array{-1}, memory);
    launch(kiln::threads(1000), [=] {
      kiln::atomic_add(&sum[0], 0.5F);
      kiln::atomic_max(&largest[0], static_cast<int>(kiln::global_id()));
    });
    EXPECT_THAT(sum.to_vector(), ElementsAre(500));
    EXPECT_THAT(largest.to_vector(), ElementsAre(999));
    EXPECT_EQ(sum.clone().memory(), memory);
  }
}

TEST_P(Conformance, TheHostSharesPinnedAndManagedMemory) {
  for (const kiln::Memory memory : {kiln::Memory::pinned, kiln::Memory::managed}) {
    const kiln::Array<int> value(1, memory);
    value.span()[0] = 20;
    launch(kiln::threads(1), [=] { value[0] += 22; });
    kiln::synchronize();
    EXPECT_EQ(value.span()[0], 42);
  }
}

} // namespace
} // namespace test
