// Barriers, shared memory and atomics.
#include "conformance/conformance.hpp"

#include <atomic>

namespace test {
namespace {

/// Each thread gets the value of the next in its block.
[[gnu::noinline]] int from_neighbour(int value) {
  const auto values = kiln::shared<int, 1024>();
  values[kiln::thread_id()] = value;
  kiln::barrier();
  const int next = values[(kiln::thread_id() + 1) % kiln::block_size()];
  kiln::barrier();
  return next;
}

TEST_P(Conformance, BarriersInALoopAndAHelper) {
  for (const int block : {1, 7, 64, 1000}) {
    const kiln::Array values(counting<int>(std::size_t{5} * block));
    launch(
        kiln::grid(5, block),
        [=](int rounds) {
          int value = values[kiln::global_id()];
          for (int round = 0; round < rounds; ++round)
            value = from_neighbour(value);
          values[kiln::global_id()] = value;
        },
        3);
    for (int i = 0; const int value : values.to_vector()) {
      ASSERT_EQ(value, (i / block * block) + ((i + 3) % block)) << block;
      ++i;
    }
  }
}

TEST_P(Conformance, EachCallSiteOfSharedIsItsOwnBuffer) {
  const kiln::Array<int> out(3);
  launch(kiln::grid(1, 1).shared(sizeof(int)), [=] {
    const auto first = kiln::shared<int, 1>();
    const auto second = kiln::shared<int, 1>();
    const auto dynamic = kiln::dynamic_shared<int>();
    first[0] = 1;
    second[0] = 2;
    dynamic[0] = 3;
    kiln::barrier();
    out[0] = first[0];
    out[1] = second[0];
    out[2] = dynamic[0];
  });
  EXPECT_THAT(out.to_vector(), ElementsAre(1, 2, 3));
}

TEST_P(Conformance, ZeroedSharedMemoryIsZeroInEveryBlock) {
  const kiln::Array<int> out(600);
  launch(kiln::grid(600, {7, 3}), [=] {
    const auto counts = kiln::shared<int, 301>(kiln::zeroed);
    const auto beside = kiln::shared<char, 1>();
    beside[0] = 1;
    kiln::atomic_add(&counts[300 - kiln::flat_thread_id()], 1, kiln::Scope::block);
    kiln::barrier();
    if (kiln::flat_thread_id() == 0)
      out[kiln::block_id()] = std::accumulate(counts.begin(), counts.end(), int{beside[0]});
  });
  EXPECT_THAT(out.to_vector(), Each(22));
}

TEST_P(Conformance, TheLastBlockSeesWhatTheOthersPublished) {
  constexpr int blocks = 500;
  const kiln::Array<int> partials(blocks);
  const kiln::Array<int> done_and_total(2);
  launch(kiln::grid(blocks, 1), [=] {
    partials[kiln::block_id()] = static_cast<int>(kiln::block_id());
    kiln::fence(kiln::Scope::device, kiln::Order::release);
    if (kiln::atomic_add(&done_and_total[0], 1) != blocks - 1)
      return;
    kiln::fence(kiln::Scope::device, kiln::Order::acquire);
    kiln::atomic_exchange(&done_and_total[1], std::accumulate(partials.begin(), partials.end(), 0));
  });
  EXPECT_THAT(done_and_total.to_vector(), ElementsAre(blocks, blocks * (blocks - 1) / 2));
}

TEST_P(Conformance, AtomicRefOnFloatsAndSmallIntegers) {
  SKIP_ON_OPENCL("atomics of fewer than 32 bits");
  struct Cells {
    float sum;
    std::uint16_t count;
    std::uint8_t bits;
  };
  const kiln::Array<Cells> cells(1);
  launch(kiln::threads(1000), [=] {
    std::atomic_ref(cells[0].sum) += 0.5F;
    ++std::atomic_ref(cells[0].count);
    std::atomic_ref(cells[0].bits).fetch_or(1U << (kiln::global_id() % 7), std::memory_order_release);
  });
  EXPECT_THAT(cells.to_vector()[0], testing::FieldsAre(500.F, 1000, 127));
}

TEST_P(Conformance, DynamicSharedMemoryPast48KiB) {
  // Most AMD chips have 64 KiB.
  for (const std::size_t bytes : {48 << 10, GetParam().starts_with("hip") ? 63 << 10 : 100 << 10}) {
    const kiln::Array<std::size_t> total(1);
    launch(kiln::grid(2, 128).shared(bytes), [=] {
      const auto fixed = kiln::shared<std::size_t, 2>();
      const auto words = kiln::dynamic_shared<unsigned>();
      for (std::size_t i = kiln::thread_id(); i < words.size(); i += kiln::block_size())
        words[i] = i;
      fixed[1] = 1;
      kiln::barrier();
      for (std::size_t i = kiln::thread_id(); i < words.size(); i += kiln::block_size())
        kiln::atomic_add(&total[0], words[words.size() - 1 - i] + fixed[1]);
    });
    EXPECT_THAT(total.to_vector(), ElementsAre(bytes / 4 * ((bytes / 4) + 1)));
  }
}

TEST_P(Conformance, ThreadsThatReturnDoNotHoldUpABarrier) {
  const kiln::Array<int> out(40);
  launch(kiln::grid(1, 128), [=] {
    const auto values = kiln::shared<int, 40>();
    const int thread = static_cast<int>(kiln::thread_id());
    if (thread >= 40)
      return;
    values[thread] = thread;
    kiln::barrier();
    out[39 - thread] = values[39 - thread];
  });
  EXPECT_EQ(out.to_vector(), counting<int>(40));
}

TEST_P(Conformance, LocalArraysBelongToOneThreadAcrossBarriers) {
  const kiln::Array<int> out(192);
  const auto fill_and_pick = [=](int count, auto between) {
    std::array<int, 16> local{};
    const int thread = static_cast<int>(kiln::global_id());
    for (int i = 0; i < count; ++i)
      local[(i + thread) % 16] = thread + i;
    between();
    out[thread] = local[thread % 16];
  };
  launch(kiln::grid(2, 96), [=](int count) { fill_and_pick(count, [] { kiln::barrier(); }); }, 16);
  EXPECT_EQ(out.to_vector(), counting<int>(192));
  launch(kiln::threads(192), [=] { out[kiln::global_id()] = 0; });
  launch(kiln::threads(192), [=](int count) { fill_and_pick(count, [] {}); }, 16);
  EXPECT_EQ(out.to_vector(), counting<int>(192));
}

template <class T> struct Combine {
  void operator()(kiln::Span<T> cells, kiln::Scope scope, kiln::Order order) const {
    apply(cells, static_cast<T>(kiln::global_id()), scope, order);
  }

  static void apply(kiln::Span<T> cells, T value, kiln::Scope scope, kiln::Order order) {
    kiln::atomic_add(&cells[0], value, scope, order);
    kiln::atomic_sub(&cells[1], value, scope, order);
    kiln::atomic_min(&cells[2], value);
    kiln::atomic_max(&cells[3], value, kiln::Scope::system);
    for (T seen = 0, old = 1; seen != old;) {
      old = seen;
      seen = kiln::atomic_cas(&cells[4], old, old + 1);
    }
    if constexpr (std::is_integral_v<T>) {
      kiln::atomic_and(&cells[5], value | 1);
      kiln::atomic_or(&cells[6], value);
      kiln::atomic_xor(&cells[7], value, kiln::Scope::system, kiln::Order::acq_rel);
    }
  }
};

TEST_P(Conformance, AtomicsAgreeWithTheHost) {
  const auto check = []<class T>(T start) {
    constexpr int count = 999;
    std::vector<T> expected(8, start);
    const kiln::Array cells(expected);
    launch(kiln::threads(count), Combine<T>{}, cells, kiln::Scope::device, kiln::Order::seq_cst);
    for (int i = 0; i < count; ++i)
      Combine<T>::apply({expected.data(), expected.size()}, static_cast<T>(i), kiln::Scope::device,
                        kiln::Order::relaxed);
    EXPECT_EQ(cells.to_vector(), expected);
    EXPECT_EQ(expected[0], start + 498501);
  };
  check(7);
  check(7U);
  check(7L);
  check(7.F);
  check(7.0);
}

TEST_P(Conformance, AtomicRefWorksOnGlobalAndSharedMemory) {
  const kiln::Array<int> total(1);
  launch(kiln::grid(8, 100), [=] {
    const auto count = kiln::shared<int, 1>();
    if (kiln::thread_id() == 0)
      count[0] = 0;
    kiln::barrier();
    std::atomic_ref(count[0]).fetch_add(2);
    kiln::barrier();
    if (kiln::thread_id() == 0)
      std::atomic_ref(total[0]).fetch_sub(count[0]);
  });
  EXPECT_THAT(total.to_vector(), ElementsAre(-1600));
}

} // namespace
} // namespace test
