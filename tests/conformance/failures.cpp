#undef NDEBUG
#include "conformance/conformance.hpp"

#include <cassert>
#include <cstdio>
#include <future>
#include <iostream>
#include <optional>
#include <sstream>
#include <thread>

namespace test {
namespace {

constexpr unsigned line_of_fill = __LINE__ + 2;
struct Fill {
  void operator()(kiln::Span<int> out, int value) const { out[kiln::global_id()] = value; }
};

TEST_P(Conformance, AnIndexOutOfRangeIsAKernelError) {
  const kiln::Array<int> memory(2000);
  launch(kiln::threads(1001), Fill{}, memory.subspan(0, 1000), 1);
  try {
    kiln::synchronize();
    FAIL() << "nothing was thrown";
  } catch (const kiln::KernelError& error) {
    EXPECT_THAT(
        error.what(),
        ContainsRegex(
            R"(Fill failed at .*failures.cpp:[0-9]+ in thread \(1000, 0, 0\): index 1000 is out of range for size 1000)"));
    EXPECT_EQ(error.failure().line, line_of_fill);
    EXPECT_THAT(error.failure().thread, ElementsAre(1000, 0, 0));
    EXPECT_THAT(error.failure().values,
                ElementsAre(kiln::Failure::Value(1000L), kiln::Failure::Value(1000UL)));
  }
  EXPECT_EQ(memory.to_vector()[1000], 0);
}

TEST_P(Conformance, ChecksHoldAtBothEndsOfALoop) {
  const kiln::Array<int> out(4096);
  const auto strided = [=](int start, int step) {
    out[start + (static_cast<int>(kiln::global_id()) * step)] = 1;
  };
  for (const auto& [start, step] : {std::pair(-1, 1), {4096, -1}, {1, 4}, {1022, -1}, {0, 1 << 20}}) {
    launch(kiln::threads(1025), strided, start, step);
    EXPECT_THROW(kiln::synchronize(), kiln::KernelError) << start << ' ' << step;
  }
  // The last index wraps back into range.
  launch(
      kiln::threads(1025), [=](std::size_t step) { out[kiln::global_id() * step] = 1; },
      std::size_t{1} << 54U);
  EXPECT_THROW(kiln::synchronize(), kiln::KernelError);
  launch(kiln::threads(1024), strided, 4095, -4);
}

TEST_P(Conformance, QueuedKernelsAreSkippedUntilTheErrorIsThrown) {
  const kiln::Array<int> small(1);
  const kiln::Array<int> out(4);
  launch(kiln::threads(2), Fill{}, small, 1);
  launch(kiln::threads(4), Fill{}, out, 2);
  EXPECT_THROW(static_cast<void>(out.to_vector()), kiln::KernelError);
  EXPECT_THAT(out.to_vector(), Each(0));
  launch(kiln::threads(4), Fill{}, out, 3);
  EXPECT_THAT(out.to_vector(), Each(3));
}

TEST_P(Conformance, AFailureAheadOfABarrierDoesNotHang) {
  const kiln::Array<int> values(1000);
  launch(kiln::grid(4, 256), [=] {
    const auto tile = kiln::shared<int, 256>();
    for (int round = 0; round < 3; ++round) {
      tile[kiln::thread_id()] = values[kiln::global_id()];
      kiln::barrier();
      values[kiln::global_id() % 1000] = tile[255 - kiln::thread_id()];
      kiln::barrier();
    }
  });
  EXPECT_THAT(MESSAGE_OF(kiln::KernelError, kiln::synchronize()), HasSubstr("out of range for size 1000"));
}

[[gnu::noinline]] int sum_from(kiln::Span<int> values, std::size_t index, int depth) {
  return depth == 0 ? 0 : (sum_from(values, index + 1, depth - 1) * 3) ^ values[index];
}

TEST_P(Conformance, AFailureInsideRecursionStopsTheThread) {
  SKIP_ON_OPENCL("recursion");
  const kiln::Array<int> values(3);
  const kiln::Array<int> finished(1);
  launch(kiln::threads(1), [=](int depth) { finished[0] = 1 + sum_from(values, 0, depth); }, 5);
  EXPECT_THAT(MESSAGE_OF(kiln::KernelError, kiln::synchronize()),
              HasSubstr("index 4 is out of range for size 3"));
  EXPECT_THAT(finished.to_vector(), ElementsAre(0));
}

TEST_P(Conformance, AssertionsAndCheckedAccess) {
  launch(kiln::threads(1), [](int value) { assert(value < 3 && "too large"); }, 4);
  EXPECT_THAT(MESSAGE_OF(kiln::KernelError, kiln::synchronize()),
              AllOf(HasSubstr("failures.cpp:"), HasSubstr("value < 3 && \"too large\"")));
  const kiln::Array<int> out(1);
  launch(
      kiln::threads(1), [=](std::array<int, 2> pair, int index) { out[0] = pair.at(index); },
      std::array{1, 2}, 2);
  EXPECT_THAT(MESSAGE_OF(kiln::KernelError, kiln::synchronize()),
              AllOf(HasSubstr("failures.cpp:"), HasSubstr("std::out_of_range")));
}

TEST_P(Conformance, FailCarriesItsCodeAndValues) {
  using Value = kiln::Failure::Value;
  constexpr unsigned line = __LINE__ + 3;
  const auto check = [](float x) {
    if (kiln::global_id() == 77 && kiln::global_id(1) == 2)
      kiln::fail(-3, x, -5, ~0UL, true);
  };
  launch(kiln::threads(100, 3), check, 2.5F);
  const kiln::Failure failure = failure_at_next_wait();
  EXPECT_EQ(failure.message, "code -3 (2.5, -5, 18446744073709551615, 1)");
  EXPECT_EQ(failure.code, -3);
  EXPECT_THAT(failure.values, ElementsAre(Value(2.5), Value(-5L), Value(~0UL), Value(1UL)));
  EXPECT_EQ(failure.line, line);
  EXPECT_THAT(failure.thread, ElementsAre(77, 2, 0));

  launch(kiln::threads(1), [] { kiln::fail("100%zu sure", 0); });
  EXPECT_EQ(failure_at_next_wait().message, "100%zu sure (0)");
}

struct Refused {};

[[noreturn]] void refuse(const char* reason) { throw std::domain_error(reason); }

void give_up(int way) {
  switch (way) {
  case 0:
    throw std::runtime_error("too hot");
  case 1:
    throw Refused();
  case 2:
    throw way + 40;
  case 3:
    refuse("first reason");
  case 4:
    refuse("second reason");
  case 5:
    throw std::invalid_argument("bad way " + std::to_string(way));
  case 6: {
    std::ostringstream text;
    text << "way " << way;
    throw std::logic_error(text.str());
  }
  case 7:
    std::cerr << "giving up\n";
    std::fprintf(stderr, "now\n");
    std::abort();
  case 8:
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    static_cast<void>(std::optional<int>().value());
    break;
  case 9:
    // NOLINTNEXTLINE(bugprone-unused-return-value)
    static_cast<void>(std::vector<int>().at(way));
    break;
  case 10:
    __builtin_trap();
  default:
    try {
      refuse("passed on");
    } catch (...) {
      throw;
    }
  }
}

TEST_P(Conformance, EveryWayOfGivingUpIsAKernelError) {
  const auto messages = std::to_array<const char*>(
      {"std::runtime_error was thrown: too hot", "test::(anonymous namespace)::Refused was thrown",
       "int was thrown (42)", "std::domain_error was thrown: first reason",
       "std::domain_error was thrown: second reason", "std::invalid_argument was thrown: bad way ",
       "std::logic_error was thrown", "abort was called", "std::bad_optional_access was thrown",
       "__n (which is 9) >= this->size() (which is 0)", "a trap was reached",
       "std::domain_error was thrown: passed on"});
  for (int way = 0; const char* message : messages) {
    launch(kiln::threads(1), [](int which) { give_up(which); }, way++);
    const kiln::Failure failure = failure_at_next_wait();
    EXPECT_THAT(failure.message, testing::EndsWith(message));
    EXPECT_THAT(failure.file, testing::EndsWith("failures.cpp")) << message;
  }
}

TEST_P(Conformance, AThrowAheadOfABarrierIsOneExceptionAndTheNextLaunchWorks) {
  const kiln::Array<int> out(1);
  const auto count = [=](unsigned thrower) {
    if (kiln::thread_id() == thrower)
      throw std::runtime_error("one thread");
    kiln::barrier();
    out[0] = kiln::block_reduce(1);
  };
  launch(kiln::grid(1, 256), count, 100U);
  EXPECT_THAT(failure_at_next_wait().thread, ElementsAre(100, 0, 0));
  launch(kiln::grid(1, 256), count, 999U);
  EXPECT_THAT(out.to_vector(), ElementsAre(256));
}

TEST_P(Conformance, AFailureBelongsToItsStream) {
  const kiln::Stream failing;
  const kiln::Stream healthy;
  const kiln::Array<int> small(1);
  const kiln::Array<int> out(4);
  launch(kiln::threads(2).on(failing), Fill{}, small, 1);
  launch(kiln::threads(4).on(healthy), Fill{}, out, 2);
  healthy.synchronize();
  EXPECT_THROW(failing.synchronize(), kiln::KernelError);
  EXPECT_THAT(out.to_vector(), Each(2));
}

TEST_P(Conformance, AFailureOutlivesItsStreamAndItsThread) {
  const kiln::Array<int> small(1);
  const auto fill = kiln::function(Fill{}, kiln::types<kiln::Span<int>, int>);
  fill(kiln::threads(2).on(kiln::Stream()), small.span(), 1);
  EXPECT_THROW(kiln::synchronize(), kiln::KernelError);
  std::thread([&] { fill(kiln::threads(2), small.span(), 1); }).join();
  EXPECT_THROW(kiln::synchronize(), kiln::KernelError);
}

TEST_P(Conformance, AnotherThreadsFailureSurfacesOnlyWithItsData) {
  const kiln::Array<int> theirs(1);
  const auto fill = kiln::function(Fill{}, kiln::types<kiln::Span<int>, int>);
  std::promise<void> launched;
  std::promise<void> checked;
  const std::jthread other([&] {
    fill(kiln::threads(2), theirs, 1);
    launched.set_value();
    checked.get_future().wait();
  });
  launched.get_future().wait();
  EXPECT_NO_THROW(static_cast<void>(kiln::Array<int>(1).to_vector()));
  EXPECT_THROW(static_cast<void>(theirs.to_vector()), kiln::KernelError);
  checked.set_value();
}

TEST_P(Conformance, BoundsChecksCanBeTurnedOff) {
  const kiln::Array<int> memory(2);
  kiln::function(Fill{}, kiln::types<kiln::Span<int>, int>,
                 {.bounds_checks = false})(kiln::threads(2), memory.subspan(0, 1), 5);
  EXPECT_THAT(memory.to_vector(), ElementsAre(5, 5));
}

} // namespace
} // namespace test
