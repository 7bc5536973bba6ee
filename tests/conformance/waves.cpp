#include "conformance/conformance.hpp"

#include <algorithm>
#include <bit>

namespace test {
namespace {

template <class Functor> void launch_with_wave(unsigned wave, const kiln::Shape& shape,
                                               const Functor& functor) {
  kiln::function(functor, kiln::types<>, {.wavefront_size = wave})(shape);
}

TEST_P(Conformance, AShuffleSumOf256OnesIs256) {
  for (const unsigned wave : wave_sizes()) {
    const kiln::Array<unsigned> out(2);
    launch_with_wave(wave, kiln::grid(1, 256), [=] {
      unsigned sum = 1;
      for (unsigned delta = kiln::wave_size() / 2; delta > 0; delta /= 2)
        sum += kiln::shuffle_down(sum, delta);
      if (kiln::lane_id() == 0)
        kiln::atomic_add(&out[0], sum);
      kiln::atomic_store(&out[1], kiln::wave_size());
    });
    EXPECT_THAT(out.to_vector(), ElementsAre(256, wave));
  }
}

struct Odd {
  double wide;
  std::array<char, 3> letters;
};

TEST_P(Conformance, ShufflesAndVotes) {
  for (const unsigned wave : wave_sizes()) {
    const kiln::Array<std::array<std::uint64_t, 8>> out(128);
    launch_with_wave(wave, kiln::grid(1, {8, 4, 4}), [=] {
      const unsigned id = kiln::flat_thread_id();
      const Odd odd = kiln::shuffle(Odd{id * 0.5, {'a', 'b', static_cast<char>(id)}}, kiln::lane_id() + 3);
      out[id] = {static_cast<std::uint64_t>(odd.wide * 2),
                 static_cast<std::uint64_t>(odd.letters[2]),
                 kiln::shuffle_up(id, 2),
                 kiln::shuffle_down(id, 5),
                 kiln::shuffle_xor(static_cast<unsigned char>(id), 17),
                 kiln::ballot(id % 3 == 0),
                 kiln::wave_any(id == 70),
                 kiln::wave_all(id != 3)};
    });
    for (unsigned id = 0; const auto& actual : out.to_vector()) {
      const unsigned lane = id % wave;
      const unsigned first = id - lane;
      std::uint64_t thirds = 0;
      for (unsigned other = 0; other < wave; ++other)
        thirds |= std::uint64_t{(first + other) % 3 == 0} << other;
      const unsigned rotated = first + ((lane + 3) % wave);
      ASSERT_THAT(actual, ElementsAre(rotated, rotated, lane < 2 ? id : id - 2, lane + 5 < wave ? id + 5 : id,
                                      id ^ 17U, thirds, first == 64, first != 0))
          << id;
      ++id;
    }
  }
}

bool takes_part(unsigned thread, unsigned skip) {
  return thread % skip != 1 && (skip > 5 || thread < 64 || thread >= 128);
}

std::array<unsigned, 3> reductions_at(unsigned thread, unsigned block, unsigned wave, unsigned skip) {
  std::array<unsigned, 3> expected{};
  for (unsigned other = 0; other < block && takes_part(thread, skip); ++other)
    if (takes_part(other, skip))
      expected = {expected[0] + (other / wave == thread / wave ? other : 0), expected[1] + (2 * other),
                  other};
  return expected;
}

TEST_P(Conformance, ReductionsCountOnlyTheThreadsThatAreThere) {
  for (const unsigned wave : wave_sizes())
    for (const auto& [block, gap] : {std::pair(1024U, 2000U), {100U, 2000U}, {200U, 5U}, {1U, 9U}}) {
      const unsigned skip = gap;
      const kiln::Array<std::array<unsigned, 3>> out(std::size_t{3} * block);
      launch_with_wave(wave, kiln::grid(3, block), [=] {
        const unsigned thread = kiln::thread_id();
        if (!takes_part(thread, skip))
          return;
        unsigned twice = 0;
        for (unsigned round = 0; round < 2 + (skip / 9999); ++round)
          twice += kiln::block_reduce(thread);
        out[kiln::global_id()] = {
            kiln::wave_reduce(thread), twice,
            kiln::block_reduce(thread, [](unsigned a, unsigned b) { return std::max(a, b); })};
      });
      const auto results = out.to_vector();
      for (unsigned thread = 0; thread < block; ++thread)
        ASSERT_EQ(results[(2 * block) + thread], reductions_at(thread, block, wave, skip))
            << block << ' ' << thread;
    }
}

TEST_P(Conformance, AFailureAheadOfAWaveOperationDoesNotHang) {
  const kiln::Array<int> values(70);
  launch(kiln::grid(1, 128),
         [=] { values[kiln::thread_id() % 70] = kiln::block_reduce(values[kiln::thread_id()]); });
  EXPECT_THAT(failure_at_next_wait().message, HasSubstr("out of range for size 70"));
}

TEST_P(Conformance, WaveOperationsNeedAGrid) {
  const kiln::Array<int> out(1);
  EXPECT_THAT(
      MESSAGE_OF(kiln::Error, kiln::launch(kiln::threads(32), [=] { out[0] = kiln::shuffle_down(1, 1); })),
      AllOf(HasSubstr("it uses kiln::shuffle at"), HasSubstr("waves.cpp:")));
}

} // namespace
} // namespace test
