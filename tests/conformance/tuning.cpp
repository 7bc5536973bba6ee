#include "conformance/conformance.hpp"

namespace test {
namespace {

constexpr kiln::Tunable tile{.name = "tile", .kind = kiln::Tune::tile};
constexpr kiln::Tunable block{.name = "block", .kind = kiln::Tune::block_size, .preferred = 128};
constexpr kiln::Tunable delay{.name = "delay", .preferred = 7};

struct Report {
  void operator()(kiln::Span<long> out) const {
    out[0] = *tile;
    out[1] = *block;
    out[2] = kiln::limit(kiln::Limit::shared_bytes);
    out[3] = kiln::limit(kiln::Limit::multiprocessors);
  }
};

std::vector<long> reported() {
  const kiln::Array<long> out(4);
  launch(kiln::threads(1), Report{}, out);
  EXPECT_THAT(out.to_vector(), ElementsAre(*tile, *block, kiln::limit(kiln::Limit::shared_bytes),
                                           kiln::limit(kiln::Limit::multiprocessors)));
  return out.to_vector();
}

TEST_P(Conformance, LoweredLimitsReachKernelsLaunchesAndDefaults) {
  using kiln::Limit;
  EXPECT_THAT(reported(), ElementsAre(16, 128, testing::Ge(48 << 10), testing::Gt(0)));
  std::string log;
  const kiln::Context context({.log = [&](std::string_view line) { log += line; },
                               .limits = {{Limit::block_threads, 100},
                                          {Limit::shared_bytes, 1024},
                                          {Limit::grid_x, 3},
                                          {Limit::multiprocessors, 1 << 20}}});
  context.select(GetParam());
  EXPECT_THAT(reported(),
              ElementsAre(10, 100, 1024, kiln::Device::find(GetParam()).limit(Limit::multiprocessors)));
  EXPECT_EQ(log, "block is 100 on " + GetParam() + ", whose limits do not allow 128");

  const kiln::Array<int> count(1);
  const auto counts = [=] { kiln::atomic_add(&count[0], 1); };
  launch(kiln::threads(1000), counts);
  EXPECT_EQ(count.get(0), 1000);
  EXPECT_THAT(MESSAGE_OF(kiln::Error, launch(kiln::grid(1, 101), counts)),
              HasSubstr("the limit for this kernel is 100"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, launch(kiln::grid(1, 1).shared(1025), counts)),
              HasSubstr("the limit for both is 1024"));
  EXPECT_THROW(kiln::Context({.limits = {{Limit::wave_size, 16}}}), kiln::Error);
}

TEST_P(Conformance, TuningValuesAreSetByCallOrFileAndCompiledIn) {
  const TemporaryDirectory directory;
  const kiln::Context context;
  const kiln::Device device = context.select(GetParam());
  device.tune("tile", 8);
  EXPECT_EQ(reported()[0], 8);
  const std::size_t compiles = device.compile_count();
  device.tune("unrelated", 1);
  EXPECT_EQ(reported()[0], 8);
  EXPECT_EQ(device.compile_count(), compiles);

  const std::string file =
      directory.write("tuning", "\xEF\xBB\xBF# by hand\r\n\r\n block=64 \r\n[other]\r\ntile = 2\r\n[ " +
                                    device.name() + " ]\r\ntile\t= 4 # best");
  context.load_tuning(file);
  EXPECT_THAT(reported(), ElementsAre(4, 64, testing::_, testing::_));
  device.tune("block", 32);
  context.save_tuning(file);
  const kiln::Context later({.tuning = file});
  later.select(GetParam());
  EXPECT_THAT(reported(), ElementsAre(4, 32, testing::_, testing::_));
  EXPECT_THAT(read_file(file),
              AllOf(testing::StartsWith("kiln tuning 1\nblock = 64\n"), HasSubstr("[other]\ntile = 2\n")));

  for (const auto& [text, cause] : {std::pair("tile = 1\nblock = big", "line 2: 'big' is not a whole number"),
                                    {"tile 4", "line 1: expected"},
                                    {"kiln tuning 2", "use a newer Kiln"}})
    EXPECT_THAT(MESSAGE_OF(kiln::Error, later.load_tuning(directory.write("bad", text))), HasSubstr(cause));
  EXPECT_EQ(*tile, 4);
}

kiln::Global<int> runs;

TEST_P(Conformance, TheAutotunerPicksTheFastestAndLeavesTheDataAlone) {
  const kiln::Context context;
  context.select(GetParam());
  const kiln::Array<unsigned> data{1, 2};
  const kiln::Array<unsigned> hidden{3};
  const kiln::Array<kiln::Span<unsigned>> table{hidden};
  int calls = 0;
  const auto work = [&] {
    ++calls;
    launch(kiln::grid(1, *block), [=] {
      // The slow candidate's own work is what tells them apart.
      for (long step = 0; step < *delay && kiln::thread_id() == 0; ++step)
        kiln::atomic_add(&data[0], kiln::atomic_load(&data[1]) + kiln::atomic_load(&data[0]));
      if (*block == 3)
        kiln::fail(3);
      *runs = 1;
      table[0][0] = 0;
    });
  };
  const std::vector<kiln::Candidates> candidates{{.parameter = delay, .values = {500000, 1}},
                                                 {.parameter = block, .values = {3, 32}}};
  const auto winner = ElementsAre(testing::Pair("block", 32), testing::Pair("delay", 1));
  EXPECT_THAT(kiln::autotune("work", candidates, work), winner);
  EXPECT_THAT(data.to_vector(), ElementsAre(1, 2));
  EXPECT_THAT(std::tuple(hidden.get(0), runs.get(), *delay), testing::FieldsAre(3, 0, 1));

  const kiln::Context later;
  later.select(GetParam());
  calls = 0;
  EXPECT_THAT(kiln::autotune("work", candidates, work), winner);
  EXPECT_THAT(std::pair(calls, *block), testing::Pair(0, 32));
  EXPECT_THROW(kiln::autotune("fails", candidates, [] { launch(kiln::threads(1), [] { kiln::fail(1); }); }),
               kiln::KernelError);
}

} // namespace
} // namespace test
