#include "batch.hpp"

#include <frontend/installation.hpp>
#include <targets/external_tools.hpp>

#include <kiln/error.hpp>

#include <fmt/format.h>
#include <llvm/Support/ThreadPool.h>

namespace kiln::tool {

struct Batch::Task {
  const Job* job;
  Target target;
  Facts facts;
  std::optional<BundledKernel> result = {};
  std::string error = {};
};

Batch::Batch(unsigned workers, bool is_quiet)
    : workers_(llvm::hardware_concurrency(workers).compute_thread_count()), is_quiet_(is_quiet),
      pool_(workers_) {}

Image Batch::compile(const Job& job) {
  Image image =
      pool_.compile({.job = job, .cache = CacheSettings::from_environment()}, compiler::executable_path());
  const std::scoped_lock lock(mutex_);
  for (const Dependency& dependency : image.dependencies)
    if (dependency.aspect == Dependency::Aspect::content)
      files_.insert(dependency.path);
  return image;
}

void Batch::run(Task& task) {
  Job job = *task.job;
  job.target = task.target;
  job.facts = task.facts;
  job.limits.reset();
  Image image = compile(job);
  BundledKernel kernel{.identity = identity_of(job),
                       .description = job.description(),
                       .facts = job.facts,
                       .headers = bundled_headers(job, image.dependencies),
                       .images = {}};
  if (const Dependencies own = without_system(image.dependencies);
      const Dependency* edited = first_changed(own))
    throw CompileError(edited->change() + " during the compile");

  if (job.target.isa == Isa::ptx)
    try {
      compiler::Cubin assembled = compiler::assemble_ptx(image.code, job.target.processor);
      image.cubin = std::move(assembled.cubin);
      image.info.resources = assembled.resources;
    } catch (const compiler::NoAssembler&) {
      const std::scoped_lock lock(mutex_);
      notes_.insert(fmt::format("no ptxas here knows {}, so its driver will assemble the bundle's PTX",
                                job.target.processor));
    }
  kernel.images.push_back({.target = job.target,
                           .code = std::move(image.code),
                           .cubin = std::move(image.cubin),
                           .info = std::move(image.info)});
  task.result = std::move(kernel);
}

void Batch::run_all(std::vector<Task>& tasks) {
  llvm::DefaultThreadPool threads(llvm::hardware_concurrency(workers_));
  std::size_t finished = 0;
  for (Task& task : tasks)
    threads.async([&] {
      try {
        run(task);
      } catch (const std::exception& error) {
        task.error = error.what();
      }
      const std::scoped_lock lock(mutex_);
      if (!is_quiet_)
        fmt::print(stderr, "[{}/{}] {}{} for {}{}\n", ++finished, tasks.size(), task.job->description(),
                   task.facts.description(), task.target.id(), task.result ? "" : " failed");
    });
  threads.wait();
}

std::vector<BundledKernel> Batch::bundle(const std::vector<Job>& jobs, const std::vector<Target>& targets) {
  std::vector<Task> tasks;
  for (const Job& job : jobs)
    for (const Target& target : targets)
      if (job.facts.device_memory.empty() || target.isa == Isa::gcn)
        tasks.push_back({.job = &job, .target = target, .facts = job.facts});
  run_all(tasks);

  // The variant that nearly every launch of such a kernel wants.
  std::vector<Task> variants;
  for (const Task& task : tasks)
    if (const KernelInfo* info = task.result ? &task.result->images.front().info : nullptr;
        info && task.facts.device_memory.empty() && !info->atomic_pointers.empty())
      variants.push_back({.job = task.job,
                          .target = task.target,
                          .facts = {.device_memory = info->atomic_pointers, .constants = info->constants}});
  run_all(variants);
  std::ranges::move(variants, std::back_inserter(tasks));

  std::vector<BundledKernel> kernels;
  std::set<std::string> errors;
  for (Task& task : tasks) {
    const auto* captured = std::get_if<PortableKernel>(&task.job->kernel);
    if (task.result)
      kernels.push_back(std::move(*task.result));
    else if (captured && captured->is_candidate)
      notes_.insert(fmt::format("left out {}, which a launch's function pointer might hold: {}",
                                task.job->name(), task.error));
    else
      errors.insert(task.error);
  }
  for (const std::string& note : notes_)
    fmt::print(stderr, "kiln: {}\n", note);
  if (!errors.empty())
    throw CompileError(fmt::format("{}", fmt::join(errors, "\n")));
  return kernels;
}

} // namespace kiln::tool
