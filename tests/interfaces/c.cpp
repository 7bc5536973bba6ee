#include "support/matchers.hpp"
#include "support/process.hpp"

#include <kiln/kiln.h>

#include <array>
#include <cstring>

namespace test {
namespace {

#define EXPECT_OK(call) EXPECT_EQ(call, KILN_OK) << kiln_last_error()
#define EXPECT_FAILS(call, status, message)                                                                  \
  EXPECT_EQ(call, status);                                                                                   \
  EXPECT_THAT(kiln_last_error(), HasSubstr(message))

template <class T> kiln_argument argument(const T& value) {
  return {static_cast<const void*>(&value), sizeof value}; // NOLINT(bugprone-sizeof-expression)
}

class CApi : public testing::Test {
protected:
  void SetUp() override {
    const kiln_settings settings{
        .cache_directory = cache_.c_str(),
        .profile = nullptr,
        .tuning = nullptr,
        .log = [](const char* line, void* lines) { *static_cast<std::string*>(lines) += line; },
        .log_data = &log,
        .logs_compiles = 1,
        .debug = 0};
    EXPECT_OK(kiln_context_create(&settings, &context));
    EXPECT_OK(kiln_device_find(context, nullptr, &device));
    EXPECT_OK(kiln_memory_create(device, sizeof values, KILN_DEVICE_MEMORY, &memory));
    address = kiln_memory_address(memory);
  }

  /// The context goes first, since any order is allowed.
  void TearDown() override {
    kiln_context_destroy(context);
    kiln_device_destroy(device);
    kiln_source_destroy(source);
    kiln_function_destroy(function);
    kiln_memory_destroy(memory);
  }

  void read(const char* text, kiln_dialect dialect) {
    const kiln_header header{.name = "n.h", .text = "#define N 3"};
    const kiln_source_options options{
        .dialect = dialect, .flags = nullptr, .flag_count = 0, .headers = &header, .header_count = 1};
    EXPECT_OK(kiln_source_from_text(text, std::strlen(text), &options, &source));
  }

  std::string log;
  kiln_context* context = nullptr;
  kiln_device* device = nullptr;
  kiln_source* source = nullptr;
  kiln_function* function = nullptr;
  kiln_memory* memory = nullptr;
  void* address = nullptr;
  std::array<int, 4> values{1, 2, 3, 4};

private:
  TemporaryDirectory directory_;
  std::string cache_ = directory_ / "cache";
};

TEST_F(CApi, RunsAModuleOnAStream) {
  read("#include <n.h>\n__constant__ int bias; __global__ void a() {} __global__ void k(int* p) { "
       "p[threadIdx.x] = N * p[threadIdx.x] + bias; }",
       KILN_HIP);
  const char* const* names = nullptr;
  std::size_t count = 0;
  EXPECT_OK(kiln_source_kernels(source, device, &names, &count));
  ASSERT_EQ(count, 2);
  EXPECT_OK(kiln_function_create(device, source, names[1], nullptr, &function));
  EXPECT_THAT(log, HasSubstr("compiled k"));

  void* bias = nullptr;
  EXPECT_OK(kiln_function_global(function, "bias", &bias, &count));
  EXPECT_OK(kiln_copy(device, bias, &values[3], count));
  kiln_stream* stream = nullptr;
  std::array<kiln_event*, 2> events{};
  EXPECT_OK(kiln_stream_create(device, &stream));
  EXPECT_OK(kiln_copy_async(stream, address, values.data(), sizeof values));
  EXPECT_OK(kiln_event_record(stream, events.data()));
  const kiln_shape shape{.count = {1}, .block = {4}, .shared_bytes = 0};
  const kiln_argument pointer = argument(address);
  EXPECT_OK(kiln_launch(function, stream, &shape, &pointer, 1));
  EXPECT_OK(kiln_event_record(stream, &events[1]));
  EXPECT_OK(kiln_copy_async(stream, values.data(), address, sizeof values));
  EXPECT_OK(kiln_stream_synchronize(stream));
  EXPECT_OK(kiln_device_wait_for_variants(device));
  EXPECT_THAT(values, ElementsAre(7, 10, 13, 16));
  double milliseconds = -1;
  EXPECT_OK(kiln_event_milliseconds(events[0], events[1], &milliseconds));
  EXPECT_GE(milliseconds, 0);
  kiln_stream_destroy(stream);
  std::ranges::for_each(events, kiln_event_destroy);
}

TEST_F(CApi, EachKindOfErrorHasItsStatus) {
  read("void k(kiln::Span<int> x) { x[kiln::global_id()] = 0; }", KILN_CPP);
  EXPECT_FAILS(kiln_function_create(device, source, "missing", nullptr, &function), KILN_COMPILE_ERROR,
               "undeclared identifier 'missing'");
  EXPECT_EQ(function, nullptr);
  const char* const type = "kiln::Span<int>";
  kiln_function_options options{};
  options.types = &type;
  options.type_count = 1;
  EXPECT_OK(kiln_function_create(device, source, "k", &options, &function));

  const kiln_shape five{.count = {5}, .block = {}, .shared_bytes = 0};
  const std::pair span(address, values.size());
  const std::array arguments{argument(span), argument(address)};
  EXPECT_FAILS(kiln_launch(function, nullptr, &five, arguments.data(), 2), KILN_ERROR, "it takes 1 argument");
  EXPECT_FAILS(kiln_launch(function, nullptr, &five, &arguments[1], 1), KILN_ERROR,
               "of 16 bytes, and was given 8");
  EXPECT_FAILS(kiln_launch(function, nullptr, nullptr, arguments.data(), 1), KILN_ERROR, "shape is null");
  EXPECT_FAILS(kiln_launch(nullptr, nullptr, &five, arguments.data(), 1), KILN_ERROR, "function is null");
  EXPECT_OK(kiln_launch(function, nullptr, &five, arguments.data(), 1));
  EXPECT_FAILS(kiln_device_synchronize(device), KILN_KERNEL_ERROR, "index 4 is out of range for size 4");
  EXPECT_FAILS(kiln_copy(device, address, log.data(), 17), KILN_ERROR, "past the end");

  kiln_device* other = nullptr;
  EXPECT_FAILS(kiln_device_find(context, "no such thing", &other), KILN_DEVICE_ERROR, "no device matches");
  kiln_memory* huge = nullptr;
  EXPECT_FAILS(kiln_memory_create(device, std::size_t{1} << 50U, KILN_DEVICE_MEMORY, &huge),
               KILN_OUT_OF_MEMORY, "cannot allocate");
  kiln_source* absent = nullptr;
  EXPECT_FAILS(kiln_source_from_file("/no/such.cu", nullptr, &absent), KILN_COMPILE_ERROR, "cannot read");
}

TEST_F(CApi, ListsDevicesAndTheirLimits) {
  std::size_t count = 0;
  EXPECT_OK(kiln_device_count(context, &count));
  std::vector<std::string> ids;
  for (kiln_device* each = nullptr;
       ids.size() < count && kiln_device_at(context, ids.size(), &each) == KILN_OK; kiln_device_destroy(each))
    ids.emplace_back(kiln_device_id(each));
  EXPECT_THAT(ids, AllOf(testing::SizeIs(count), testing::Contains("cpu:0")));
  long threads = 0;
  EXPECT_OK(kiln_device_limit(device, "block_threads", &threads));
  EXPECT_EQ(threads, 1024);
  EXPECT_FAILS(kiln_device_limit(device, "threads", &threads), KILN_ERROR, "the names are block_threads");
}

} // namespace
} // namespace test
