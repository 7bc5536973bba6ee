// printf and hostcalls.
#include "conformance/conformance.hpp"
#include "support/process.hpp"

#include <atomic>
#include <cstdio>
#include <sstream>
#include <thread>

namespace test {
namespace {

template <class Action> std::string printed_by(Action action) {
  testing::internal::CaptureStdout();
  EXPECT_NO_THROW({
    action();
    kiln::synchronize();
  });
  return testing::internal::GetCapturedStdout();
}

TEST_P(Conformance, PrintfPrintsAsTheHostDoes) {
  const auto print = [](int n, double x) {
    const std::array letters{'a', 'b', static_cast<char>('a' + n)};
    std::printf("%d %5u %-4x| %+lld %zu %hhd %c %%\n", -n, n, 255, -(1LL << 40), sizeof x,
                static_cast<signed char>(-n), letters[2]);
    std::printf("%f %.2e %10.3g %a %*.*f %p\n", x, static_cast<float>(x), x * 1e9, x, 9, n, x,
                static_cast<void*>(nullptr));
    const int count = std::printf("[%s] [%.3s] [%.*s] [%6s]\n", n > 1 ? "text with %d" : "", letters.data(),
                                  n, letters.data(), "é");
    std::printf("%d characters", count);
    std::putchar('!');
    std::puts("");
  };
  EXPECT_EQ(printed_by([&] { launch(kiln::threads(1), print, 2, 1.25); }),
            printed_by([&] { print(2, 1.25); }));
  EXPECT_EQ(kiln::function(print, kiln::types<int, double>).uses(), kiln::Services{.printf = true});
}

TEST_P(Conformance, NoPrintIsLostAndEachThreadsComeInOrder) {
  constexpr std::size_t threads = 5000;
  std::istringstream lines(printed_by([] {
    launch(kiln::threads(threads), [] {
      for (int line = 0; line < 3; ++line)
        std::printf("%zu %d\n", kiln::global_id(), line);
    });
  }));
  std::vector<int> seen(threads);
  for (int thread = 0, line = 0; lines >> thread >> line;)
    ASSERT_EQ(line, seen.at(thread)++);
  EXPECT_THAT(seen, Each(3));
}

TEST_P(Conformance, AFormatIsNeverTrusted) {
  const std::string format = "%n %Lf %2$d %ls %d %s %";
  const kiln::Array text(std::vector(format.c_str(), format.c_str() + format.size() + 1));
  EXPECT_EQ(printed_by([&] { launch(kiln::threads(1), [=] { std::printf(text.data(), 7); }); }),
            "%n %Lf %2$d %ls 7 %s %");
  const kiln::Array endless(std::vector(8000, 'x'));
  launch(kiln::threads(1), [=] { std::printf("%s", endless.data()); });
  EXPECT_EQ(failure_at_next_wait().message, "printf's format and arguments are past the limit of 4000 bytes");
}

TEST_P(Conformance, AKernelCallsTheHostAndGetsItsAnswer) {
  SKIP_ON_OPENCL("hostcalls");
  using Answer = std::array<short, 5>;
  std::atomic<int> calls = 0;
  const kiln::HostFunction<Answer(char, double)> ask([&](char a, double b) {
    ++calls;
    return Answer{a, 0, 0, 0, static_cast<short>(b * 2)};
  });
  const kiln::Array<int> out(3000);
  const auto twice = [=] {
    const auto i = static_cast<double>(kiln::global_id());
    const Answer first = ask(1, i);
    out[kiln::global_id()] = (ask(0, first[4])[4] / 4) + first[0] - 1;
  };
  launch(kiln::threads(out.size()), twice);
  EXPECT_EQ(out.to_vector(), counting<int>(3000));
  EXPECT_EQ(calls, 6000);
  EXPECT_EQ(kiln::function(twice, kiln::types<>).uses(), kiln::Services{.hostcall = true});
}

TEST_P(Conformance, RunTimeSourceTakesAHostFunctionAsAnArgument) {
  SKIP_ON_OPENCL("hostcalls");
  const auto source = kiln::Source::text("void k(auto tell) { tell(kiln::global_id() + 1); }");
  long total = 0;
  // The handle is gone before the kernel need have run.
  kiln::function(source, "k", {"kiln::Hostcall<void(long)>"})(
      kiln::threads(4), kiln::HostFunction<void(long)>([&](long n) { total += n; }));
  EXPECT_EQ(total, 10);
  kiln::function(source, "k", {"kiln::Hostcall<void(int)>"})(kiln::threads(1),
                                                             kiln::HostFunction<void(long)>([](long) {}));
  EXPECT_EQ(failure_at_next_wait().message,
            "a host function failed: it takes 8 bytes and returns 0, and the kernel's signature has 4 and 0");
}

TEST_P(Conformance, AHostFunctionThatThrowsOrUsesTheDeviceFailsTheKernel) {
  SKIP_ON_OPENCL("hostcalls");
  const auto call = [](kiln::Hostcall<void()> function) { function(); };
  launch(kiln::threads(2), call,
         kiln::HostFunction<void()>([] { throw std::runtime_error("no such file"); }));
  EXPECT_EQ(failure_at_next_wait().message, "a host function failed: no such file");
  launch(kiln::threads(1), call,
         kiln::HostFunction<void()>([device = kiln::Device::current()] { device.synchronize(); }));
  EXPECT_THAT(failure_at_next_wait().message, HasSubstr("a host function cannot use a device"));
}

TEST_P(Conformance, AKernelPrintsAndAllocatesWhileAnotherThreadFreesAndSynchronises) {
  SKIP_ON_OPENCL("a heap");
  const std::jthread other([device = GetParam()](const std::stop_token& stop) {
    kiln::Device::select(device);
    while (!stop.stop_requested()) {
      static_cast<void>(kiln::Array<int>(1000));
      kiln::synchronize();
    }
  });
  const std::string text = printed_by([] {
    for (int round = 0; round < 20; ++round)
      launch(kiln::threads(700),
             [] { std::printf("%zu", std::vector<int>(1 + (kiln::global_id() % 9)).size()); });
  });
  EXPECT_EQ(text.size(), 20 * 700);
}

TEST_P(Conformance, NoThreadRunsOnceAKernelThatPrintsIsOver) {
  printed_by([] { launch(kiln::threads(1), [] { std::puts("hello"); }); });
  // A thread that polled would give up the processor at every nap.
  const auto switches = [] {
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
      if (read_file(thread.path() / "comm") == "kiln-mail\n") {
        const std::string status = read_file(thread.path() / "status");
        return status.substr(std::min(status.find("voluntary_ctxt"), status.size()));
      }
    ADD_FAILURE() << "no thread serves prints";
    return std::string();
  };
  const auto stays_asleep = [&] {
    const std::string before = switches();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return switches() == before;
  };
  EXPECT_TRUE(stays_asleep() || stays_asleep() || stays_asleep());
}

TEST_P(Conformance, APlainKernelUsesNoService) {
  const auto quiet = [](kiln::Span<int> out) {
    if (const bool verbose = false)
      std::printf("%d", verbose);
    out[0] = 1;
  };
  EXPECT_EQ(kiln::function(quiet, kiln::types<kiln::Span<int>>).uses(), kiln::Services{});
}

} // namespace
} // namespace test
