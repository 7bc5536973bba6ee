#include "conformance/conformance.hpp"

namespace test {
namespace {

struct Visit {
  void operator()(kiln::Span<int> visits, std::size_t nx, std::size_t ny) const {
    kiln::atomic_add(&visits[(((kiln::global_id(2) * ny) + kiln::global_id(1)) * nx) + kiln::global_id(0)],
                     1);
  }
};

TEST_P(Conformance, EachThreadRunsOnce) {
  // The last three need more blocks in y or z than a CUDA grid has.
  const std::vector<std::array<std::size_t, 3>> shapes{{1, 1, 1},       {1000, 1, 1},    {33, 17, 1},
                                                       {7, 5, 131},     {1, 1, 77},      {32, 600000, 1},
                                                       {1, 1, 4200000}, {3, 16800000, 1}};
  for (const auto [nx, ny, nz] : shapes) {
    const kiln::Array<int> visits(nx * ny * nz);
    launch(kiln::threads(nx, ny, nz), Visit{}, visits, nx, ny);
    EXPECT_EQ(std::ranges::count(visits.to_vector(), 1), nx * ny * nz) << nx << ' ' << ny << ' ' << nz;
  }
}

TEST_P(Conformance, ThreadsRunEvenInDimensionsThatTheKernelIgnores) {
  const kiln::Array<int> count(1);
  launch(kiln::threads(5, 7, 3), [=] { kiln::atomic_add(&count[0], 1); });
  EXPECT_THAT(count.to_vector(), ElementsAre(105));
}

TEST_P(Conformance, AKernelWithoutBlockOperationsTakesAGrid) {
  const kiln::Array<int> visits(std::size_t{12} * 6 * 4);
  launch(kiln::grid({3, 2, 2}, {4, 3, 2}), Visit{}, visits, std::size_t{12}, std::size_t{6});
  EXPECT_THAT(visits.to_vector(), Each(1));
}

TEST_P(Conformance, MoreThanTwoToThe32Threads) {
  constexpr std::size_t count = (std::size_t{1} << 32U) + 5;
  const kiln::Array<int> visits(10);
  launch(kiln::threads(count), [=] {
    if (const std::size_t i = kiln::global_id(); i < 2)
      kiln::atomic_add(&visits[i], 1);
    else if (i >= count - 8)
      kiln::atomic_add(&visits[i - (count - 10)], 1);
  });
  EXPECT_THAT(visits.to_vector(), Each(1));
}

TEST_P(Conformance, BlockQueriesInThreeDimensions) {
  constexpr std::array<unsigned, 3> blocks{3, 2, 4};
  constexpr std::array<unsigned, 3> block{5, 3, 2};
  using Queries = std::array<std::array<unsigned, 4>, 3>;
  const kiln::Array<Queries> seen(std::size_t{15} * 6 * 8);
  launch(
      kiln::grid({blocks[0], blocks[1], blocks[2]}, {block[0], block[1], block[2]}),
      [=](unsigned dimensions) {
        for (unsigned d = 0; d < dimensions; ++d)
          seen[(((kiln::global_id(2) * 6) + kiln::global_id(1)) * 15) + kiln::global_id(0)][d] = {
              kiln::thread_id(d), kiln::block_id(d), kiln::block_size(d), kiln::grid_size(d)};
      },
      3U);

  for (unsigned i = 0; const Queries& queries : seen.to_vector()) {
    const std::array<unsigned, 3> global{i % 15, i / 15 % 6, i / 90};
    for (unsigned d = 0; d < 3; ++d)
      ASSERT_THAT(queries[d], ElementsAre(global[d] % block[d], global[d] / block[d], block[d], blocks[d]))
          << i;
    ++i;
  }
}

TEST_P(Conformance, ZeroThreadsDoNothing) {
  const kiln::Array<int> count(1);
  const auto add = [=] { kiln::atomic_add(&count[0], 1); };
  for (const kiln::Shape& shape :
       {kiln::threads(0), kiln::threads(4, 0), kiln::threads(1UL << 60U, 1UL << 60U, 0), kiln::grid(0, 64),
        kiln::grid(4, 0)})
    launch(shape, add);
  EXPECT_THAT(count.to_vector(), ElementsAre(0));
}

TEST_P(Conformance, RefusesShapesPastTheLimits) {
  const auto in_blocks = [] { kiln::barrier(); };
  const auto refusal = [&](const kiln::Shape& shape) {
    return MESSAGE_OF(kiln::Error, kiln::launch(shape, in_blocks));
  };
  EXPECT_THAT(refusal(kiln::threads(4)),
              ContainsRegex("uses kiln::barrier at .*indexing.cpp:[0-9]+, which needs blocks"));
  EXPECT_THAT(refusal(kiln::grid(1, 1025)),
              HasSubstr("the block has 1025 threads in x, and the limit is 1024"));
  EXPECT_THAT(refusal(kiln::grid(1, {64, 32}).label("my step")),
              HasSubstr("(my step): the block has 2048 threads, and the limit for this kernel is 1024"));
  EXPECT_THAT(refusal(kiln::grid(1UL << 31U, 1)),
              HasSubstr("2147483648 blocks in x, and the limit is 2147483647"));
  EXPECT_THAT(refusal(kiln::grid(1, 1).shared(1 << 20)),
              ContainsRegex("1048576 bytes of dynamic shared memory .* the limit for both is [0-9]+"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::launch(kiln::threads(1).shared(4), [] {})),
              HasSubstr("use kiln::grid"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kiln::threads(-1)), HasSubstr("negative size -1"));
}

TEST_P(Conformance, MaxThreadsBoundsTheBlock) {
  const kiln::Array<int> visits(1000);
  const auto kernel =
      kiln::function(Visit{}, kiln::types<kiln::Span<int>, std::size_t, std::size_t>, {.max_threads = 48});
  kernel(kiln::threads(100, 10), visits, std::size_t{100}, std::size_t{10});
  EXPECT_THAT(visits.to_vector(), Each(1));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, kernel(kiln::grid(1, 64), visits, std::size_t{1}, std::size_t{1})),
              HasSubstr("the limit for this kernel is 48"));
}

} // namespace
} // namespace test
