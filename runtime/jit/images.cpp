#include "jit/images.hpp"

#include "core/context.hpp"
#include "jit/bundles.hpp"
#include "jit/compiler.hpp"
#include "jit/dumps.hpp"

#include <job/bundle.hpp>
#include <job/encoding.hpp>
#include <job/environment.hpp>
#include <job/stopwatch.hpp>

#include <fmt/format.h>

#include <elf.h>
#include <ranges>

namespace kiln::detail {
namespace {

void record(const std::string& path, Job job, const KernelInfo& info) {
  static std::mutex mutex;
  static auto* const recorders = new std::map<std::string, Recorder>;
  const std::scoped_lock lock(mutex);
  Recorder& recorder = recorders->try_emplace(path, path).first->second;
  recorder.add(job);
  // A bundle is built without the device whose limits gave these their values.
  job.facts.constants = info.constants;
  recorder.add(job);
}

/// A driver is given no size, and would read past the end.
bool is_whole_elf(std::string_view bytes) {
  Elf64_Ehdr header{};
  return bytes.copy(reinterpret_cast<char*>(&header), sizeof header) == sizeof header &&
         header.e_shoff + (std::size_t{header.e_shnum} * header.e_shentsize) <= bytes.size() &&
         header.e_phoff + (std::size_t{header.e_phnum} * header.e_phentsize) <= bytes.size();
}

LoadedImage load(Image image, backend::Device* device, const Effort& effort) {
  if (!device || !image.kernels.empty())
    return {.image = std::move(image)};
  Stopwatch stopwatch;
  if (image.cubin.empty()) {
    device->assemble(image);
    if (const double milliseconds = stopwatch.lap(); !image.cubin.empty())
      image.times.push_back({.stage = "assemble", .milliseconds = milliseconds});
  }
  if (!effort.loads)
    return {.image = std::move(image)};
  std::unique_ptr<backend::Program> program = device->load(image);
  image.times.push_back({.stage = "load", .milliseconds = stopwatch.lap()});
  return {.image = std::move(image), .program = std::move(program)};
}

/// One job's way to an image, and why each quicker way failed.
class Search {
public:
  Search(const Job& job, ContextState& context, backend::Device* device, const Effort& effort)
      : job_(job), context_(context), device_(device), effort_(effort) {}

  LoadedImage run() {
    Stopwatch stopwatch;
    LoadedImage loaded = find();
    loaded.milliseconds = stopwatch.lap();
    if (context_.logs_compiles())
      log(loaded);
    if (Trace* trace = context_.active_trace())
      trace->add_just_finished({.category = loaded.was_compiled ? "compile" : "load",
                                .name = job_.name(),
                                .details = {{"kernel", job_.description() + job_.facts.description()},
                                            {"target", job_.target.id()}}},
                               loaded.milliseconds);
    return loaded;
  }

private:
  LoadedImage find() {
    if (job_.keeps_stages) {
      note("KILN_DUMP is set");
      return compile();
    }
    if (std::optional<LoadedImage> bundled = job_.output == Output::image ? from_bundles() : std::nullopt)
      return std::move(*bundled);
    origin_ = "the disk cache";
    return through_disk(encode(job_) + search_settings() + compiler_path(), [this] { return compile(); });
  }

  LoadedImage compile() {
    if (device_ && job_.source() && job_.source()->is_opencl()) {
      Stopwatch stopwatch;
      Image image = device_->build(*job_.source());
      image.times.push_back({.stage = "driver", .milliseconds = stopwatch.lap()});
      return {.image = std::move(image), .was_compiled = true};
    }
    if (const std::string absence = effort_.compiles ? compiler_absence() : "it is not to be compiled now";
        !absence.empty())
      throw CompileError(fmt::format("cannot get {} for {}: {}; {}",
                                     job_.description() + job_.facts.description(), job_.target.id(), absence,
                                     reasons_));
    const auto assembler =
        device_ && job_.output == Output::image ? device_->description().assembler : std::nullopt;
    LoadedImage loaded = load(compile_in_worker(job_, context_, assembler, effort_.stop), device_, effort_);
    loaded.was_compiled = true;
    return loaded;
  }

  std::optional<LoadedImage> from_bundles() {
    origin_ = "a bundle";
    BundleSearch search = search_bundles(job_, device_ ? device_->description().target : job_.target);
    if (search.images.empty())
      note(search.reason);
    for (Image& image : search.images)
      try {
        return load_bundled(std::move(image));
      } catch (const DeviceError& refusal) {
        note(fmt::format("the driver refused a bundle's image ({})", refusal.what()));
      }
    return std::nullopt;
  }

  LoadedImage load_bundled(Image image) {
    if (!device_ || (job_.target.isa != Isa::ptx && job_.target.isa != Isa::spirv))
      return load(std::move(image), device_, effort_);
    try {
      if (!image.cubin.empty())
        return load(image, device_, effort_);
    } catch (const DeviceError&) {
      // A driver that is older than the toolkit can still assemble the PTX.
      image.cubin.clear();
    }
    Dependencies headers = std::exchange(image.dependencies, {});
    LoadedImage loaded = through_disk(encode(Reply(image)), [&] { return load(image, device_, effort_); });
    loaded.image.dependencies = std::move(headers);
    return loaded;
  }

  /// `input` is all that `make` depends on, but for the device and the image's own dependencies.
  template <class Make> LoadedImage through_disk(std::string input, Make make) {
    DiskCache disk(context_.cache());
    if (device_)
      input += device_->description().target.id() + device_->description().model;
    const Hash key = hash_bytes(input);
    std::string reason;
    const DiskCache::Found first = disk.read(key, DiskCache::Kind::kernel);
    std::optional<LoadedImage> loaded = from_disk(first, reason);
    if (!loaded) {
      const Descriptor claim = effort_.compiles ? disk.claim(key) : Descriptor();
      // Another process may have made it meanwhile.
      if (const DiskCache::Found second = disk.read(key, DiskCache::Kind::kernel);
          second.payload != first.payload)
        loaded = from_disk(second, reason);
      if (!loaded) {
        note(disk.is_open() ? reason : "there is no disk cache");
        loaded = make();
        disk.write(key, DiskCache::Kind::kernel,
                   encode(CachedImage{
                       .description = job_.description(), .target = job_.target, .image = loaded->image}));
      }
    }
    if (!disk.problem().empty())
      context_.log_once("cache", disk.problem());
    loaded->disk_key = key;
    return std::move(*loaded);
  }

  std::optional<LoadedImage> from_disk(const DiskCache::Found& found, std::string& reason) {
    reason = found.is_damaged ? "its entry in the disk cache is damaged"
                              : "the disk cache has nothing for this code, these types and these options";
    if (!found.payload)
      return std::nullopt;
    try {
      Image image = decode<CachedImage>(*found.payload).image;
      image.times.clear();
      const Dependency* changed = first_changed(image.dependencies);
      if (!changed)
        return load(std::move(image), device_, effort_);
      reason = changed->change();
    } catch (const OutOfMemory&) {
      throw;
    } catch (const Error& refusal) {
      reason = fmt::format("its entry in the disk cache was refused ({})", refusal.what());
    }
    return std::nullopt;
  }

  void note(const std::string& reason) {
    if (!reason.empty())
      reasons_ += (reasons_.empty() ? "" : "; ") + reason;
  }

  void log(const LoadedImage& loaded) const {
    std::string stages;
    for (const auto& [stage, milliseconds] : loaded.image.times)
      stages += fmt::format("{}{} {:.1f}", stages.empty() ? "" : ", ", stage, milliseconds);
    const std::string what = fmt::format(
        "{}{} for {} in {:.1f} ms", job_.output == Output::image ? loaded.image.info.name : job_.name(),
        job_.facts.description(&loaded.image.info.arguments), job_.target.id(), loaded.milliseconds);
    if (loaded.was_compiled)
      context_.log(fmt::format("compiled {} ({}), as {}", what, stages, reasons_));
    else
      context_.log(fmt::format("loaded {} from {}", what, origin_));
  }

  const Job& job_;
  ContextState& context_;
  backend::Device* device_;
  const Effort& effort_;
  const char* origin_ = "";
  std::string reasons_;
};

LoadedImage find_listing(const SourceText& source, ContextState& context, backend::Device* device) {
  Job job = Job::listing(source);
  if (device)
    job.target = device->description().target;
  return Search(job, context, device, {.loads = false}).run();
}

/// The driver compiles a whole source, and so that is what the disk cache holds.
LoadedImage obtain_opencl_c(const Job& job, const SourceText& source, ContextState& context,
                            backend::Device* device) {
  if (!device)
    throw CompileError(
        fmt::format("cannot compile {}: only an OpenCL device's own driver compiles OpenCL C", job.name()));
  LoadedImage loaded = find_listing(source, context, device);
  std::vector<KernelInfo> kernels = std::exchange(loaded.image.kernels, {});
  const auto found = std::ranges::find(kernels, job.name(), &KernelInfo::name);
  if (found == kernels.end())
    throw CompileError(fmt::format("the source has no kernel '{}'; it has [{}]", job.name(),
                                   fmt::join(kernels | std::views::transform(&KernelInfo::name), ", ")));
  if (abi::is_spilled(found->arguments.size))
    throw CompileError(
        fmt::format("{} has more than {} bytes of parameters", job.name(), abi::max_parameter_bytes));
  loaded.image.info = std::move(*found);
  loaded.program = device->load(loaded.image);
  loaded.is_edited = true;
  return loaded;
}

} // namespace

LoadedImage obtain_image(const Job& job, ContextState& context, backend::Device* device,
                         const Effort& effort) {
  if (const SourceText* source = job.source(); source && source->is_opencl())
    return obtain_opencl_c(job, *source, context, device);
  const std::string dumps = setting("KILN_DUMP");
  const bool wants_lines = context.settings().debug || context.settings().line_tables;
  std::optional<Job> inspected;
  if ((!dumps.empty() || wants_lines) && compiler_absence().empty()) {
    inspected.emplace(job).keeps_stages = !dumps.empty();
    inspected->options.debug |= wants_lines;
  }
  LoadedImage loaded = Search(inspected ? *inspected : job, context, device, effort).run();
  loaded.facts = job.facts;
  loaded.specializes = job.options.specialize && context.settings().specialize;
  if (const std::string path = setting("KILN_RECORD"); !path.empty())
    record(path, job, loaded.image.info);
  if (!dumps.empty())
    write_dumps(dumps, job, loaded.image);
  loaded.image.stages.clear();
  if (const std::optional<std::string> edited = find_edited(setting("KILN_OVERRIDE"), job, loaded.image))
    return load_edited(loaded.image, *edited, device, effort);
  return loaded;
}

bool are_images_watched() {
  return !(setting("KILN_RECORD") + setting("KILN_DUMP") + setting("KILN_OVERRIDE")).empty();
}

Image obtain_listing(const SourceText& source, ContextState& context, backend::Device* device) {
  return find_listing(source, context, device).image;
}

LoadedImage load_edited(const Image& original, const std::string& path, backend::Device* device,
                        const Effort& effort) {
  constexpr std::size_t limit = std::size_t{1} << 30U;
  std::optional<std::string> code = read_file(path, limit);
  if (!code || code->size() > limit)
    throw Error(fmt::format("cannot read '{}': {}", path, code ? "it is larger than 1 GiB" : last_error()));
  const bool was_binary = original.code.starts_with(ELFMAG);
  const bool is_binary = code->starts_with(ELFMAG);
  if (is_binary ? !is_whole_elf(*code) : was_binary)
    throw Error(fmt::format("cannot load '{}' for {}: it is not a whole ELF file", path, original.info.name));
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; code->starts_with(mark))
    code->erase(0, mark.size());

  Image image{.dependencies = original.dependencies,
              .code = *code,
              .info = original.info,
              .cubin = is_binary && !was_binary ? *code : ""};
  image.info.resources.reset();
  LoadedImage loaded = load(std::move(image), device, effort);
  loaded.is_edited = true;
  return loaded;
}

} // namespace kiln::detail
