// The CPU. A launch runs on all cores and is over when it returns, so a queue has nothing to wait for.
#include "shared_object.hpp"

#include <backends/backend.hpp>

#include <oneapi/tbb/blocked_range3d.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>

namespace kiln::backend {
namespace {

using Box = tbb::blocked_range3d<std::uint64_t>;

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// Memory for one block, which the calling thread reuses from block to block.
std::byte* block_memory(std::size_t bytes) {
  struct alignas(std::max(abi::shared_alignment, abi::cpu_frame_alignment)) Line {
    std::byte first;
  };
  thread_local std::vector<Line> memory;
  memory.resize(std::max(memory.size(), (bytes / sizeof(Line)) + 1));
  return reinterpret_cast<std::byte*>(memory.data());
}

class CpuProgram final : public Program {
public:
  explicit CpuProgram(const Image& image)
      : object_(image.code), kernel_(reinterpret_cast<abi::CpuKernel*>(object_.symbol(image.info.symbol))),
        uses_blocks_(image.info.uses_blocks()),
        static_shared_bytes_(round_up(image.info.static_shared_bytes, abi::shared_alignment)),
        frame_bytes_(image.info.frame_bytes) {}

  [[nodiscard]] std::uint32_t max_block_threads() const override { return abi::max_block_threads; }

  void run(const abi::LaunchHeader& header) const {
    // While it waits, a thread must not pick up one of the application's tasks, which might launch too.
    tbb::this_task_arena::isolate([&] { uses_blocks_ ? run_blocks(header) : run_independent(header); });
  }

private:
  void run_independent(const abi::LaunchHeader& header) const {
    const auto& [x, y, z] = header.origin;
    const auto& [width, height, depth] = header.count;
    // Whole rows vectorise best, so they are split only if there are too few to share out.
    constexpr std::uint64_t rows_for_each_core = 16;
    const bool has_many_rows =
        std::uint64_t{height} * depth >=
        rows_for_each_core * static_cast<std::uint64_t>(tbb::this_task_arena::max_concurrency());
    tbb::parallel_for(Box(z, z + depth, 1, y, y + height, 1, x, x + width, has_many_rows ? width : 1),
                      [&](const Box& box) {
                        abi::CpuWork work{};
                        work.first = {box.cols().begin(), box.rows().begin(), box.pages().begin()};
                        work.count = {box.cols().size(), box.rows().size(), box.pages().size()};
                        kernel_(reinterpret_cast<const std::byte*>(&header), &work);
                      });
  }

  void run_blocks(const abi::LaunchHeader& header) const {
    const std::array<std::uint64_t, 3> size{header.block_size[0], header.block_size[1], header.block_size[2]};
    const std::size_t shared_bytes =
        static_shared_bytes_ + round_up(header.dynamic_shared_bytes, abi::cpu_frame_alignment);
    const std::size_t bytes =
        shared_bytes + (frame_bytes_ * round_up(size[0] * size[1] * size[2], abi::cpu_frame_alignment));
    tbb::parallel_for(Box(0, header.grid_size[2], 0, header.grid_size[1], 0, header.grid_size[0]),
                      [&](const Box& box) {
                        std::byte* memory = block_memory(bytes);
                        for (std::uint32_t z = box.pages().begin(); z < box.pages().end(); ++z)
                          for (std::uint32_t y = box.rows().begin(); y < box.rows().end(); ++y)
                            for (std::uint32_t x = box.cols().begin(); x < box.cols().end(); ++x) {
                              const abi::CpuWork work{.first = {x * size[0], y * size[1], z * size[2]},
                                                      .count = size,
                                                      .block_id = {x, y, z},
                                                      .static_shared = memory,
                                                      .dynamic_shared = memory + static_shared_bytes_,
                                                      .frames = memory + shared_bytes};
                              kernel_(reinterpret_cast<const std::byte*>(&header), &work);
                            }
                      });
  }

  SharedObject object_;
  abi::CpuKernel* kernel_;
  bool uses_blocks_;
  std::size_t static_shared_bytes_;
  std::size_t frame_bytes_;
};

class CpuEvent final : public Event {
public:
  [[nodiscard]] bool is_reached() const override { return true; }
  void wait() const override {}
  [[nodiscard]] double milliseconds_since(const Event& earlier) const override {
    return std::chrono::duration<double, std::milli>(time_ - static_cast<const CpuEvent&>(earlier).time_)
        .count();
  }

private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

class CpuQueue final : public Queue {
public:
  void launch(const Program& program, const abi::LaunchHeader& header) override {
    static_cast<const CpuProgram&>(program).run(header);
  }
  void copy(void* destination, const void* source, std::size_t bytes) override {
    std::memcpy(destination, source, bytes);
  }
  void fill_with_zeros(void* destination, std::size_t bytes) override { std::memset(destination, 0, bytes); }
  void call(Callback& callback) override { callback.function(callback.data); }
  std::unique_ptr<Event> record() override { return std::make_unique<CpuEvent>(); }
  void follow(const Event& /*event*/) override {}
  void wait() override {}
  [[nodiscard]] bool is_idle() override { return true; }
  [[nodiscard]] bool is_capturing() override { return false; }
  [[nodiscard]] void* native_handle() const override { return nullptr; }
};

/// What Linux says of the first processor.
std::string processor_fact(std::string_view name) {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);)
    if (line.starts_with(name))
      return line.substr(std::min(line.find(':') + 2, line.size()));
  return "CPU";
}

class CpuDevice final : public Device {
public:
  [[nodiscard]] const Description& description() const override { return description_; }

  void* allocate(std::size_t bytes, Memory /*kind*/) override {
    // The system would promise more than it has, and kill the process when that is touched.
    return bytes > description_.memory_bytes
               ? nullptr
               : std::aligned_alloc(memory_alignment, round_up(bytes, memory_alignment));
  }
  void release(void* address, Memory /*kind*/) noexcept override { std::free(address); }
  [[nodiscard]] bool can_reach(const void* /*address*/) override { return true; }
  std::unique_ptr<Queue> adopt_queue(void* /*native*/) override { return create_queue(); }
  std::unique_ptr<Queue> create_queue() override { return std::make_unique<CpuQueue>(); }
  std::unique_ptr<Program> load(const Image& image) override { return std::make_unique<CpuProgram>(image); }

private:
  /// Where a CPU has no limit, it takes a large GPU's.
  static Limits limits() {
    constexpr long threads = abi::max_block_threads;
    constexpr long blocks = std::numeric_limits<std::int32_t>::max();
    return {{threads, threads, threads, threads, blocks, blocks, blocks, 256 << 10, 65536,
             std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L), tbb::this_task_arena::max_concurrency(), threads,
             32, 1}};
  }

  Description description_{.id = "cpu:0",
                           .name = processor_fact("model name"),
                           .target = {},
                           .memory_bytes =
                               static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                           .limits = limits(),
                           .model = processor_fact("flags")};
};

} // namespace

std::unique_ptr<Device> cpu_device() { return std::make_unique<CpuDevice>(); }

} // namespace kiln::backend
