#include "conformance/conformance.hpp"

#include <thread>

namespace test {
namespace {

/// Keeps its stream busy for some milliseconds, then copies.
struct SlowCopy {
  void operator()(kiln::Span<const int> from, kiln::Span<int> to) const {
    for (volatile int spin = 0; spin < 200000; spin = spin + 1) {
    }
    to[kiln::global_id()] = from[kiln::global_id()];
  }
};

TEST_P(Conformance, ArraysAreZeroedSharedAndCloned) {
  const kiln::Array<int> original(3);
  const kiln::Array<int> same = original; // NOLINT(performance-unnecessary-copy-initialization)
  const kiln::Array<int> clone = original.clone();
  launch(kiln::threads(3), [=] { same[kiln::global_id()] += 7; });
  EXPECT_THAT(original.to_vector(), Each(7));
  EXPECT_THAT(clone.to_vector(), ElementsAre(0, 0, 0));
  EXPECT_THAT(original.clone().to_vector(), Each(7));
  EXPECT_THAT((kiln::Array<bool>{true, false}).to_vector(), ElementsAre(true, false));
}

TEST_P(Conformance, EmptyArrays) {
  const kiln::Array<int> empty(std::vector<int>{});
  const kiln::Array<std::size_t> size{99};
  launch(kiln::threads(1), [=](kiln::Span<int> view) { size[0] = view.size() + empty.size(); }, empty);
  EXPECT_THAT(size.to_vector(), ElementsAre(0));
  EXPECT_TRUE(empty.clone().to_vector().empty());
}

TEST_P(Conformance, TheHostCannotIndexAnArray) {
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::Array<int>(1)[0]), HasSubstr("call to_vector()"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::global_id()), HasSubstr("outside a kernel"));
}

TEST_P(Conformance, TooMuchMemoryIsAnError) {
  EXPECT_THAT(MESSAGE_OF(kiln::OutOfMemory, kiln::Array<char>(std::size_t{1} << 50U)),
              HasSubstr("cannot allocate 1125899906842624 bytes"));
  EXPECT_THROW(kiln::Array<double>(std::size_t{1} << 62U), kiln::OutOfMemory);
  EXPECT_THAT(kiln::Array<int>(1).to_vector(), ElementsAre(0));
}

TEST_P(Conformance, MemoryOutlivesTheKernelsThatReadIt) {
  const kiln::Stream stream;
  const kiln::Array<int> out(64);
  launch(kiln::threads(64).on(stream), SlowCopy{}, kiln::Array(counting<int>(64)).span(), out);
  const kiln::Array reuse(std::vector<int>(64, -1));
  EXPECT_EQ(out.to_vector(), counting<int>(64));
}

TEST_P(Conformance, AReadBackWaitsForOtherStreams) {
  const kiln::Stream stream;
  const kiln::Array in(counting<int>(64));
  const kiln::Array<int> middle(64);
  const kiln::Array<int> out(64);
  launch(kiln::threads(64).on(stream), SlowCopy{}, in, middle);
  launch(kiln::threads(64).on(stream), SlowCopy{}, middle, out.span());
  EXPECT_EQ(out.to_vector(), counting<int>(64));
}

TEST_P(Conformance, AKernelKeepsItsCapturedArraysAlive) {
  const kiln::Array<int> out(1);
  const kiln::Kernel kernel =
      kiln::function([out, in = kiln::Array<int>{42}] { out[0] = in[0]; }, kiln::types<>);
  const kiln::Array<int> reuse{-1};
  std::thread([&] { kernel(kiln::threads(1)); }).join();
  EXPECT_THAT(out.to_vector(), ElementsAre(42));
}

} // namespace
} // namespace test
