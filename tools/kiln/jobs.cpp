#include "jobs.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <filesystem>

namespace kiln::tool {
namespace {

/// Splits at the commas that are outside all brackets.
std::vector<std::string> split_types(llvm::StringRef list) {
  std::vector<std::string> types;
  if (list.trim().empty())
    return types;
  types.emplace_back();
  int angles = 0;
  int parentheses = 0;
  for (const char character : list) {
    parentheses += static_cast<int>(character == '(' || character == '[') -
                   static_cast<int>(character == ')' || character == ']');
    if (parentheses == 0)
      angles += static_cast<int>(character == '<') - static_cast<int>(character == '>');
    if (character == ',' && angles == 0 && parentheses == 0)
      types.emplace_back();
    else
      types.back() += character;
  }
  for (std::string& type : types)
    type = llvm::StringRef(type).trim().str();
  return types;
}

std::vector<Job> source_jobs(const CompileRequest& request, const Input& input, Batch& batch) {
  const SourceText source = SourceText::from_text(input.bytes, request.source, input.path);
  std::vector<KernelGroup> groups = request.groups;
  if (groups.empty() && source.dialect() != Dialect::cpp)
    for (const KernelInfo& kernel : batch.compile(Job::listing(source)).kernels)
      groups.push_back({.kernels = {kernel.name}, .type_lists = {}});
  std::vector<Job> jobs;
  for (const KernelGroup& group : groups)
    for (const std::string& name : group.kernels)
      for (const std::string& types :
           group.type_lists.empty() ? std::vector<std::string>(1) : group.type_lists)
        jobs.push_back({.kernel = SourceKernel{.source = source, .name = name, .types = split_types(types)},
                        .target = {},
                        .options = {}});
  if (jobs.empty())
    throw Error(fmt::format("'{}' is source, so --kernel must name what to compile", input.path));
  return jobs;
}

/// Without a source, `--kernel` picks among the kernels that were found.
void keep_named(std::vector<Job>& jobs, const CompileRequest& request) {
  std::vector<Job> kept;
  for (const KernelGroup& group : request.groups) {
    if (!group.type_lists.empty())
      throw Error("--types is for a source; captured and recorded kernels have theirs");
    for (const std::string& name : group.kernels) {
      const std::size_t before = kept.size();
      llvm::copy_if(jobs, std::back_inserter(kept), [&](const Job& job) { return job.name() == name; });
      if (kept.size() == before)
        throw Error(fmt::format("the input has no kernel '{}'; kiln inspect lists them", name));
    }
  }
  if (!request.groups.empty())
    jobs = std::move(kept);
}

} // namespace

std::vector<Job> jobs_for(const CompileRequest& request, const std::vector<Input>& inputs, Batch& batch) {
  const auto of_kind = [&](Input::Kind kind) {
    std::vector<const Input*> found;
    for (const Input& input : inputs)
      if (input.kind == kind)
        found.push_back(&input);
    return found;
  };
  const std::vector<const Input*> sources = of_kind(Input::Kind::source);
  if (sources.size() > 1)
    throw Error("only one input can be a source; compile each to a bundle, and then give it those to merge");

  std::vector<Job> jobs = captured_jobs(of_kind(Input::Kind::binary));
  if (!sources.empty())
    llvm::append_range(jobs, source_jobs(request, *sources.front(), batch));
  Options options = request.options;
  for (const std::string& path : request.link)
    options.link.push_back(Source::file(path, request.source));
  for (Job& job : jobs) {
    job.options = options;
    job.is_device_function = request.is_device_function;
  }
  for (const Input* recording : of_kind(Input::Kind::recording))
    llvm::append_range(jobs, read_recording(recording->bytes, recording->path));
  if (sources.empty())
    keep_named(jobs, request);

  std::set<Hash> seen;
  std::erase_if(jobs, [&](const Job& job) { return !seen.insert(identity_of(job)).second; });
  return jobs;
}

} // namespace kiln::tool
