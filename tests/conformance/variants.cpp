#include "conformance/conformance.hpp"

#include <kiln/async.hpp>

#include <thread>

namespace test {
namespace {

using testing::Each;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

/// Each test has its own instance, and so its own variants.
template <int Test> struct AddWindow {
  void operator()(int radius, kiln::Span<const int> in, kiln::Span<int> out) const {
    int sum = 0;
    for (int offset = 0; offset <= radius; ++offset)
      sum += in[kiln::global_id() + offset];
    out[kiln::global_id()] = sum;
  }

  static kiln::Kernel kernel(const kiln::Options& options = {}) {
    return kiln::function(AddWindow{}, kiln::types<int, kiln::Span<const int>, kiln::Span<int>>, options);
  }
};

template <class Launch> void settle(const Launch& launch_once) {
  for (int launch = 0; launch < 32; ++launch)
    launch_once();
  kiln::wait_for_variants();
}

class Window {
public:
  static constexpr int count = 1 << 10;

  void run(const kiln::Kernel& kernel, int radius) const { kernel(kiln::threads(count), radius, ones, out); }
  void expect_right(const kiln::Kernel& kernel, int radius) const {
    run(kernel, radius);
    EXPECT_THAT(out.to_vector(), Each(radius + 1));
  }

  kiln::Array<int> ones{std::vector(count + 100, 1)};
  kiln::Array<int> out = kiln::Array<int>(count);
};

TEST_P(Conformance, AVariantTakesOverOnlyWhereItsFactsHold) {
  const kiln::Kernel kernel = AddWindow<0>::kernel();
  const Window window;
  const std::size_t compiles = kiln::Device::current().compile_count();
  settle([&] { window.run(kernel, 3); });
  ASSERT_THAT(kernel.variants(), SizeIs(1));
  EXPECT_THAT(kernel.variants()[0].description,
              AllOf(HasSubstr("argument 1 = 3"), HasSubstr("the size of argument 3 = 1024"),
                    HasSubstr("argument 2 is aligned"), HasSubstr("argument 3 overlaps no other"),
                    HasSubstr("threads = 1024 x 1 x 1")));
  const std::size_t before = kernel.variants()[0].launches;
  window.expect_right(kernel, 3);
  window.expect_right(kernel, 4);
  launch(kiln::threads(Window::count), AddWindow<0>{}, 3, kiln::Span<const int>(window.ones), window.out);
  EXPECT_EQ(kernel.variants()[0].launches, before + 2);
  EXPECT_EQ(kiln::Device::current().compile_count(), compiles);
}

TEST_P(Conformance, ValuesThatTakeTurnsEachGetAVariant) {
  const kiln::Kernel kernel = AddWindow<1>::kernel();
  const Window window;
  settle([&] {
    window.run(kernel, 1);
    window.run(kernel, 2);
  });
  EXPECT_THAT(kernel.variants(),
              testing::UnorderedElementsAre(Field(&kiln::Variant::description, HasSubstr("argument 1 = 1")),
                                            Field(&kiln::Variant::description, HasSubstr("argument 1 = 2"))));
}

TEST_P(Conformance, AValueThatKeepsChangingCausesAHandfulOfCompiles) {
  const Setting no_recording("KILN_RECORD", "");
  const kiln::Array<long> total(1);
  const auto add = [](long step, kiln::Span<long> sum) { sum[0] += step; };
  for (const long repeats : {1, 50}) {
    const kiln::Kernel kernel =
        kiln::function(add, kiln::types<long, kiln::Span<long>>, {.name = "add" + std::to_string(repeats)});
    total.set(0, 0);
    for (long step = 0; step < 10000; ++step)
      kernel(kiln::threads(1), step / repeats, total);
    kiln::wait_for_variants();
    EXPECT_EQ(total.get(0), 10000 * ((10000 / repeats) - 1) / 2);
    EXPECT_THAT(kernel.variants(), SizeIs(AllOf(testing::Ge(1), testing::Le(repeats == 1 ? 1 : 6))));
  }
}

TEST_P(Conformance, SpecialisationCanBeTurnedOff) {
  const Window window;
  const kiln::Kernel plain = AddWindow<2>::kernel({.specialize = false});
  settle([&] { window.run(plain, 3); });
  EXPECT_THAT(plain.variants(), IsEmpty());

  const kiln::Context context({.specialize = false});
  context.select(GetParam());
  const Window other;
  settle([&] { other.run(AddWindow<2>::kernel(), 3); });
  EXPECT_THAT(AddWindow<2>::kernel().variants(), IsEmpty());
  kiln::Device::select(GetParam());
}

TEST_P(Conformance, TheNextRunStartsWithTheVariant) {
  const TemporaryDirectory directory;
  for (const bool is_first_run : {true, false}) {
    std::string log;
    const kiln::Context context({.cache_directory = directory / "cache",
                                 .logs_compiles = true,
                                 .log = [&](std::string_view line) { log += line; }});
    context.select(GetParam());
    const Window window;
    const kiln::Kernel kernel = AddWindow<3>::kernel();
    if (is_first_run)
      settle([&] { window.run(kernel, 3); });
    window.expect_right(kernel, 3);
    EXPECT_THAT(kernel.variants(), testing::ElementsAre(Field(&kiln::Variant::launches, testing::Ge(1))));
    EXPECT_EQ(log.find("compiled") != std::string::npos, is_first_run) << log;
    kiln::Device::select(GetParam());
  }
}

TEST_P(Conformance, AContextCanGoWhileAVariantCompiles) {
  const Setting no_recording("KILN_RECORD", "");
  for (int round = 0; round < 5; ++round) {
    const kiln::Context context({.cache_mebibytes = 0});
    context.select(GetParam());
    const Window window;
    for (int launch = 0; launch < 32 + round; ++launch)
      window.expect_right(AddWindow<4>::kernel(), 40);
    kiln::Device::select(GetParam());
  }
}

TEST_P(Conformance, AVariantStillReportsAnIndexOutOfRange) {
  const kiln::Array<int> indices(counting<int>(1 << 20));
  const kiln::Array<int> out(indices.size());
  const auto gather = [=] {
    const std::size_t i = kiln::global_id();
    out[i] = indices[indices[i]] + indices[indices[i ^ 1U]] + indices[indices[i ^ 2U]];
  };
  settle([&] { launch(kiln::threads(out.size()), gather); });
  indices.set(777, -5);
  launch(kiln::threads(out.size()), gather);
  const kiln::Failure failure = failure_at_next_wait();
  EXPECT_THAT(failure.message, HasSubstr("index -5 is out of range for size 1048576"));
  EXPECT_EQ(failure.thread[0] / 4, 777 / 4);
  EXPECT_GT(kiln::function(gather, kiln::types<>).variants().at(0).launches, 0);
}

TEST_P(Conformance, APointerToTheEndOfAnArrayIsNotTakenForItsNeighbour) {
  std::vector<kiln::Array<int>> arrays(3);
  for (kiln::Array<int>& array : arrays)
    array = kiln::Array<int>(1 << 19);
  const auto reread = [](int* begin, int* end) {
    begin[(1 << 19) - 1] = 1;
    end[-1] = 2;
    begin[0] = begin[(1 << 19) - 1];
  };
  for (const kiln::Array<int>& array : arrays) {
    const auto once = [&] { launch(kiln::threads(1), reread, array.data(), array.data() + array.size()); };
    settle(once);
    once();
    EXPECT_EQ(array.get(0), 2);
  }
}

TEST_P(Conformance, ThreadsShareAKernelWhileItsVariantsArrive) {
  const kiln::Kernel kernel = AddWindow<5>::kernel();
  std::array<std::jthread, 4> threads;
  for (int radius = 0; std::jthread& thread : threads)
    thread = std::jthread([&, radius = radius++] {
      kiln::Device::select(GetParam());
      const Window window;
      settle([&] { window.expect_right(kernel, radius); });
      window.expect_right(kernel, radius);
    });
}

TEST_P(Conformance, NoVariantIsLoadedWhileAKernelWaitsForTheHost) {
  SKIP_ON_OPENCL("hostcalls");
  if (is_cpu())
    GTEST_SKIP() << "a launch on the CPU does not return while its kernel waits";
  const kiln::Kernel kernel = AddWindow<7>::kernel();
  const Window window;
  std::atomic<bool> is_released = false;
  const kiln::HostFunction<void()> wait([&] { is_released.wait(false); });
  const kiln::Stream stream;
  window.expect_right(kernel, 3);
  launch(kiln::threads(1).on(stream), [=] { wait(); });
  for (int launch = 0; launch < 100; ++launch) {
    window.run(kernel, 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_THAT(kernel.variants(), IsEmpty());
  is_released = true;
  is_released.notify_all();
  kiln::wait_for_variants();
  EXPECT_THAT(kernel.variants(), SizeIs(1));
}

struct Filter {
  std::array<short, 3> weights;
  double scale;
};

TEST_P(Conformance, ConstantsAreCompiledInAsArgumentsAndCaptures) {
  const Window window;
  const kiln::Kernel kernel = AddWindow<6>::kernel();
  for (const int radius : {2, 5, 2}) {
    kernel(kiln::threads(Window::count), kiln::constant(radius), window.ones, window.out);
    EXPECT_THAT(window.out.to_vector(), Each(radius + 1));
  }
  EXPECT_THAT(kernel.variants(),
              testing::ElementsAre(AllOf(Field(&kiln::Variant::description, HasSubstr("argument 1 = 2")),
                                         Field(&kiln::Variant::launches, 2)),
                                   Field(&kiln::Variant::description, HasSubstr("argument 1 = 5"))));

  for (const short last : {short{3}, short{-4}}) {
    const auto filter = kiln::constant(Filter{.weights = {1, 2, last}, .scale = 0.5});
    const auto inner = [count = kiln::constant(3), filter] {
      double sum = 0;
      for (int index = 0; index < count; ++index)
        sum += filter->weights[index] * (*filter).scale;
      return sum;
    };
    const auto outer = [inner, out = window.out] { out[0] = static_cast<int>(100 * inner()); };
    launch(kiln::threads(1), outer);
    EXPECT_EQ(window.out.get(0), 50 * (3 + last));
    EXPECT_THAT(
        kiln::function(outer, kiln::types<>).variants(),
        testing::Contains(Field(&kiln::Variant::description, AllOf(HasSubstr("[2] = " + std::to_string(last)),
                                                                   HasSubstr("scale = 0.5")))));
  }
}

TEST_P(Conformance, KernelsCompileSideBySide) {
  const kiln::Source source = kiln::Source::text(
      "template <int N> struct Set { void operator()(kiln::Span<int> out) const { out[N] = N; } };");
  std::array futures{
      kiln::function_async(source, "Set<1>", {"kiln::Span<int>"}),
      kiln::function_async([](kiln::Span<int> out) { out[2] = 7; }, kiln::types<kiln::Span<int>>)};
  std::future<kiln::Kernel> wrong = kiln::function_async(source, "Missing");
  const kiln::Array<int> out(3);
  for (std::future<kiln::Kernel>& future : futures)
    future.get()(kiln::threads(1), out);
  EXPECT_EQ(out.to_vector(), (std::vector{0, 1, 7}));
  EXPECT_THAT(MESSAGE_OF(kiln::CompileError, wrong.get()), HasSubstr("Missing"));
}

} // namespace
} // namespace test
