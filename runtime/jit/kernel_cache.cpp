#include "jit/kernel_cache.hpp"

#include "core/device.hpp"
#include "jit/worker.hpp"

#include <job/stopwatch.hpp>

#include <fmt/core.h>
#include <oneapi/tbb/concurrent_unordered_map.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace kiln::detail {
namespace {

struct Entry {
  std::atomic<const CompiledKernel*> kernel = nullptr;
  std::mutex compiling;
};

struct LowBits {
  std::size_t operator()(const Hash& hash) const { return hash.low; }
};

bool is_usable(const CompiledKernel* kernel) {
  return kernel && std::ranges::all_of(kernel->image.dependencies, &Dependency::is_current);
}

void log_compile(const CompiledKernel& kernel) {
  const char* topics = std::getenv("KILN_LOG");
  if (!topics || std::string_view(topics).find("compile") == std::string_view::npos)
    return;
  std::string stages;
  for (const auto& [stage, milliseconds] : kernel.image.times)
    stages += fmt::format("{}{} {:.1f}", stages.empty() ? "" : ", ", stage, milliseconds);
  std::fprintf(stderr, "kiln: compiled %s for %s in %.1f ms (%s)\n", kernel.image.info.name.c_str(),
               kernel.target.id().c_str(), kernel.compile_milliseconds, stages.c_str());
}

} // namespace

struct KernelCache::Tables {
  /// Looking up takes no lock.
  tbb::concurrent_unordered_map<Hash, Entry, LowBits> entries;
  std::mutex kernels_mutex;
  std::vector<std::unique_ptr<CompiledKernel>> kernels;
};

KernelCache::KernelCache(DeviceState* device) : device_(device), tables_(std::make_unique<Tables>()) {}

KernelCache::~KernelCache() = default;

KernelCache::Lookup KernelCache::get(const Hash& key, const std::function<Job()>& make_job) {
  const auto found = tables_->entries.find(key);
  Entry& entry = found == tables_->entries.end() ? tables_->entries[key] : found->second;
  if (const CompiledKernel* kernel = entry.kernel; is_usable(kernel))
    return {.kernel = kernel, .is_hit = true};

  refuse_in_host_function();
  const std::scoped_lock lock(entry.compiling);
  const bool is_hit = is_usable(entry.kernel);
  if (!is_hit)
    entry.kernel = &compile(make_job());
  return {.kernel = entry.kernel, .is_hit = is_hit};
}

const CompiledKernel& KernelCache::compile(const Job& job) {
  Stopwatch whole;
  auto kernel = std::make_unique<CompiledKernel>(compile_in_worker(job), job.target, device_);
  if (device_) {
    Stopwatch loading;
    device_->backend().assemble(kernel->image);
    kernel->program = device_->backend().load(kernel->image);
    kernel->image.times.push_back({.stage = "load", .milliseconds = loading.lap()});
    kernel->max_block_threads =
        std::min(kernel->program->max_block_threads(), kernel->image.info.max_threads);
  }
  for (const Field& field : kernel->image.info.arguments.fields)
    if (field.is_array)
      kernel->array_fields.push_back(&field);
  kernel->compile_milliseconds = whole.lap();
  log_compile(*kernel);

  const std::scoped_lock lock(tables_->kernels_mutex);
  kernel->number = static_cast<std::uint32_t>(tables_->kernels.size() + 1);
  return *tables_->kernels.emplace_back(std::move(kernel));
}

const CompiledKernel* KernelCache::kernel_numbered(std::uint32_t number) const {
  const std::scoped_lock lock(tables_->kernels_mutex);
  return number >= 1 && number <= tables_->kernels.size() ? tables_->kernels[number - 1].get() : nullptr;
}

std::size_t KernelCache::compile_count() const {
  const std::scoped_lock lock(tables_->kernels_mutex);
  return tables_->kernels.size();
}

} // namespace kiln::detail
