#include "compile.hpp"

#include "batch.hpp"
#include "jobs.hpp"
#include "linkable.hpp"

#include <kiln/error.hpp>

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>

namespace kiln::tool {
namespace {

Emit kind_of_output(const CompileRequest& request, bool is_one_image) {
  if (request.emit != Emit::by_name)
    return request.emit;
  static const std::map<std::string, Emit> by_extension{
      {".kiln", Emit::bundle},  {".o", Emit::linkable},   {".ll", Emit::llvm},
      {".s", Emit::assembly},   {".ptx", Emit::assembly}, {".cubin", Emit::object},
      {".hsaco", Emit::object}, {".so", Emit::object},    {".spv", Emit::object}};
  const auto found = by_extension.find(std::filesystem::path(request.output).extension());
  if (request.is_device_function && (found == by_extension.end() || found->second == Emit::linkable))
    return Emit::object;
  if (found != by_extension.end())
    return found->second;
  return is_one_image ? Emit::object : Emit::bundle;
}

std::vector<Target> bundle_targets(const std::vector<std::string>& ids) {
  std::vector<Target> targets;
  for (const std::string& id : ids)
    // A bundle goes to other machines, so it cannot take this one's instructions for granted.
    for (const std::string& each :
         id == "cpu" ? std::vector<std::string>{"x86-64", "x86-64-v3", "x86-64-v4"} : std::vector{id})
      if (const Target target = Target::parse(each);
          llvm::none_of(targets, [&](const Target& other) { return other.id() == target.id(); }))
        targets.push_back(target);
  return targets;
}

/// Gathers the images of each kernel. Of two for one target, the first stays.
std::vector<BundledKernel> merged(std::vector<BundledKernel> parts) {
  std::vector<BundledKernel> kernels;
  for (BundledKernel& part : parts) {
    const auto same = llvm::find_if(kernels, [&](const BundledKernel& kernel) {
      return kernel.identity == part.identity && kernel.headers == part.headers;
    });
    if (same == kernels.end()) {
      kernels.push_back(std::move(part));
      continue;
    }
    for (BundledImage& image : part.images)
      if (llvm::none_of(same->images,
                        [&](const BundledImage& other) { return other.target.id() == image.target.id(); }))
        same->images.push_back(std::move(image));
  }
  return kernels;
}

std::string plain_image(const CompileRequest& request, Job job, Emit emit, Batch& batch) {
  job.target = Target::parse(request.targets.front());
  const std::string extension = std::filesystem::path(request.output).extension();
  if (((extension == ".ptx" || extension == ".cubin") && job.target.isa != Isa::ptx) ||
      (extension == ".hsaco" && job.target.isa != Isa::gcn) ||
      (extension == ".spv" && job.target.isa != Isa::spirv))
    throw Error(fmt::format("a {} file cannot hold code for {}", extension, job.target.id()));
  job.output = std::map<Emit, Output>{{Emit::llvm, Output::llvm},
                                      {Emit::assembly, Output::assembly},
                                      {Emit::object, Output::object}}
                   .at(emit);
  return batch.compile(job).code;
}

std::string make_rule(const std::string& target, const std::set<std::string>& files) {
  const auto escaped = [](const std::string& path) {
    std::string text;
    for (const char character : path) {
      if (character == ' ' || character == '#' || character == '$')
        text += character == '$' ? '$' : '\\';
      text += character;
    }
    return text;
  };
  std::string rule = escaped(target) + ':';
  for (const std::string& file : files)
    rule += " \\\n  " + escaped(file);
  return rule + '\n';
}

/// Writes beside the file and renames, so a failure leaves no part of one.
void write_file(const std::string& path, const std::string& bytes) {
  if (llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream& stream) {
        stream << bytes;
        stream.flush();
        return llvm::Error::success();
      }))
    throw Error("cannot write " + llvm::toString(std::move(error)));
}

void refuse_overwriting(const CompileRequest& request, const std::set<std::string>& files) {
  for (const std::string& file : files)
    for (const std::string& output : {request.output, request.depfile})
      if (std::error_code missing; std::filesystem::equivalent(file, output, missing))
        throw Error(fmt::format("the output '{}' would overwrite the source", output));
}

} // namespace

void compile(const CompileRequest& request) {
  const std::vector<Input> inputs(request.inputs.begin(), request.inputs.end());
  Batch batch(request.workers, request.is_quiet);
  const std::vector<Job> jobs = jobs_for(request, inputs, batch);
  std::vector<BundledKernel> kernels;
  std::set<std::string> files(request.link.begin(), request.link.end());
  std::set<std::string> bundles;
  for (const Input& input : inputs) {
    (input.kind == Input::Kind::bundle ? bundles : files).insert(input.path);
    if (input.kind == Input::Kind::bundle)
      llvm::append_range(kernels, Bundle(input.bytes, input.path).kernels());
  }
  if (jobs.empty() && kernels.empty())
    throw Error("the input has no kernels; a binary has them only if kiln-c++ compiled its launches");
  if (!jobs.empty() && request.targets.empty())
    throw Error("--target is required");

  const bool is_one_image = jobs.size() == 1 && request.targets.size() == 1 && kernels.empty();
  const Emit emit = kind_of_output(request, is_one_image);
  const bool is_plain = emit != Emit::bundle && emit != Emit::linkable;
  if (is_plain ? !is_one_image : request.is_device_function)
    throw Error(
        is_plain ? "that output holds one kernel for one target; for more, write a bundle with -o NAME.kiln"
                 : "a bundle cannot hold a device function");
  if (emit != Emit::llvm && emit != Emit::assembly && request.output == "-" && isatty(STDOUT_FILENO))
    throw Error("that output is not for a terminal: name a file with -o, or use --emit asm");

  std::string output;
  if (is_plain) {
    output = plain_image(request, jobs.front(), emit, batch);
  } else {
    // What is compiled now goes first, and so replaces the same from a bundle.
    std::vector<BundledKernel> all = batch.bundle(jobs, bundle_targets(request.targets));
    std::ranges::move(kernels, std::back_inserter(all));
    output = write_bundle(merged(std::move(all)));
  }

  files.insert(batch.files().begin(), batch.files().end());
  refuse_overwriting(request, files);
  // A bundle can be added to.
  if (emit != Emit::bundle)
    refuse_overwriting(request, bundles);
  files.merge(bundles);
  if (!request.depfile.empty())
    write_file(request.depfile, make_rule(request.output, files));
  write_file(request.output, emit == Emit::linkable ? linkable_object(output) : output);
}

} // namespace kiln::tool
