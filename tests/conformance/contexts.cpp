// Contexts, and what they log and profile.
#include "conformance/conformance.hpp"

#include <nlohmann/json.hpp>

#include <thread>

namespace test {
namespace {

struct Increment {
  void operator()(kiln::Span<int> values) const { ++values[kiln::global_id()]; }
};

TEST_P(Conformance, ContextsWorkSideBySideWithTheirOwnSettings) {
  const TemporaryDirectory directory;
  std::array<std::string, 3> logs;
  std::vector<std::jthread> threads;
  threads.reserve(logs.size());
  for (std::size_t index = 0; index < logs.size(); ++index)
    threads.emplace_back([&, index] {
      const auto memory = static_cast<kiln::Memory>(index);
      const kiln::Context context({.cache_directory = directory / std::to_string(index),
                                   .logs_compiles = true,
                                   .log = [&](std::string_view line) { logs[index] += line; },
                                   .memory = memory});
      context.select(GetParam());
      const kiln::Array<int> values(2);
      launch(kiln::threads(2), Increment{}, values);
      EXPECT_THAT(values.to_vector(), Each(1));
      EXPECT_EQ(values.memory(), memory);
    });
  threads.clear();
  EXPECT_THAT(logs, Each(testing::StartsWith("compiled test::Increment for")));
  EXPECT_TRUE(std::filesystem::exists(directory / "2/kiln.ledger"));
}

TEST_P(Conformance, AHandleOutlivesItsContext) {
  const kiln::Array<int> global_one(1);
  kiln::Array<int> values;
  std::optional<kiln::Kernel> kernel;
  {
    const kiln::Context context;
    context.select(GetParam());
    values = {1};
    kernel = kiln::function(Increment{}, kiln::types<kiln::Span<int>>);
  }
  (*kernel)(kiln::threads(1), values);
  EXPECT_EQ(values.get(0), 2);
  EXPECT_THAT(MESSAGE_OF(kiln::Error, (*kernel)(kiln::threads(1), global_one)),
              HasSubstr("of another Context"));
}

TEST_P(Conformance, AProfileHasEachCompileCopyAndKernel) {
  const TemporaryDirectory directory;
  std::string summary;
  int line = 0;
  {
    const kiln::Context context({.cache_mebibytes = 0,
                                 .log = [&](std::string_view text) { summary = text; },
                                 .profile = directory / "trace.json"});
    context.select(GetParam());
    const kiln::Array<int> values(std::vector<int>(300));
    launch(kiln::grid(3, 100).label("a \"label\"\n\xFF"), Increment{}, values);
    context.pause_profile();
    launch(kiln::threads(1), Increment{}, values);
    context.resume_profile();
    line = __LINE__ + 1;
    launch(kiln::threads(7), Increment{}, values);
  }
  std::vector<nlohmann::json> spans;
  std::ranges::copy_if(nlohmann::json::parse(read_file(directory / "trace.json")), std::back_inserter(spans),
                       [](const nlohmann::json& event) { return event["ph"] == "X"; });
  std::ranges::sort(spans, {}, [](const nlohmann::json& span) { return span["ts"].get<double>(); });
  ASSERT_EQ(spans.size(), 4);
  EXPECT_EQ(spans[0]["args"]["bytes"], "1200");
  EXPECT_EQ(spans[1]["cat"], "compile");
  EXPECT_EQ(spans[2]["name"], "test::Increment (a \"label\"\n\uFFFD)");
  EXPECT_EQ(spans[2]["args"]["block"], "100 x 1 x 1");
  EXPECT_EQ(spans[3]["args"]["call site"], __FILE__ ":" + std::to_string(line));
  EXPECT_GT(spans[3]["dur"], 0);
  EXPECT_THAT(summary, ContainsRegex("total ms.* 1 +[0-9.]+  kernel  test::Increment"));
}

TEST_P(Conformance, DebugModeLogsEachLaunchAndThrowsItsFailure) {
  std::string log;
  const kiln::Context context({.log = [&](std::string_view line) { log = line; }, .debug = true});
  context.select(GetParam());
  EXPECT_THROW(launch(kiln::threads(2), Increment{}, kiln::Array<int>(1)), kiln::KernelError);
  EXPECT_THAT(log, testing::StartsWith("launching test::Increment, threads 2 x 1 x 1"));
}

} // namespace
} // namespace test
