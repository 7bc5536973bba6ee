// Sources, the functions in them, and launches.
#include "c/handles.hpp"

#include "core/access.hpp"
#include "core/device_choice.hpp"
#include "core/launch.hpp"
#include "core/per_thread.hpp"

#include <fmt/core.h>

using kiln::c::create;
using kiln::c::guarded;
using kiln::c::list;
using kiln::detail::Access;

namespace {

std::vector<std::string> strings(const char* const* first, std::size_t count, const char* name) {
  std::vector<std::string> all;
  for (const char* text : list(first, count, name))
    all.emplace_back(kiln::c::not_null(text, name));
  return all;
}

kiln::SourceOptions options_of(const kiln_source_options* options) {
  const kiln_source_options given = options ? *options : kiln_source_options{};
  kiln::SourceOptions own{.flags = strings(given.flags, given.flag_count, "a flag")};
  if (static_cast<unsigned>(given.dialect) > KILN_OPENCL_BINARY)
    throw kiln::Error("there is no such dialect");
  if (given.dialect != KILN_BY_FILE_NAME)
    own.dialect = static_cast<kiln::Dialect>(given.dialect - KILN_CPP);
  for (const kiln_header& header : list(given.headers, given.header_count, "headers"))
    own.headers.push_back({.name = KILN_REQUIRED(header.name), .text = KILN_REQUIRED(header.text)});
  return own;
}

kiln::Extent extent_of(std::span<const std::size_t, 3> counts) {
  return {counts[0], std::max<std::size_t>(counts[1], 1), std::max<std::size_t>(counts[2], 1)};
}

/// Kept from launch to launch, so that one allocates nothing.
struct Arguments {
  std::vector<kiln::detail::ArgumentView> views;
  std::vector<kiln::detail::ArgumentType> untyped;

  void describe(const kiln_function& function, std::span<const kiln_argument> given) {
    views.assign(given.size(), {});
    untyped.resize(given.size());
    // The launch itself refuses another count.
    for (std::size_t index = 0; given.size() == function.types.size() && index < given.size(); ++index) {
      const kiln::detail::ArgumentType* type = &function.types[index];
      if (type->type.value.kind == kiln::Kind::unknown) {
        untyped[index].type.value.size = given[index].bytes;
        type = &untyped[index];
      }
      if (given[index].bytes != type->type.value.size)
        throw kiln::Error(fmt::format("cannot launch {}: argument {} is '{}', of {} bytes, and was given {}",
                                      function.value.name(), index + 1, type->spelling, type->type.value.size,
                                      given[index].bytes));
      views[index] = {.bytes = kiln::c::not_null(given[index].value, "an argument's value"), .type = type};
    }
  }
};

} // namespace

kiln_status kiln_source_from_text(const char* text, size_t bytes, const kiln_source_options* options,
                                  kiln_source** source) {
  return create(source, [&] {
    return kiln::Source::text({KILN_REQUIRED(text), std::min(bytes, kiln::max_source_bytes + 1)},
                              options_of(options));
  });
}

kiln_status kiln_source_from_file(const char* path, const kiln_source_options* options,
                                  kiln_source** source) {
  return create(source, [&] { return kiln::Source::file(KILN_REQUIRED(path), options_of(options)); });
}

void kiln_source_destroy(kiln_source* source) { delete source; }

kiln_status kiln_source_kernels(kiln_source* source, const kiln_device* device, const char* const** names,
                                size_t* count) {
  return guarded([&] {
    const kiln::detail::BriefSelection selection(Access::state(KILN_REQUIRED(device)->value));
    const std::scoped_lock lock(KILN_REQUIRED(source)->mutex);
    if (source->kernels.empty()) {
      source->kernels = source->value.kernels();
      std::ranges::transform(source->kernels, std::back_inserter(source->names), &std::string::c_str);
    }
    std::tie(*KILN_REQUIRED(names), *KILN_REQUIRED(count)) =
        std::pair(source->names.data(), source->names.size());
  });
}

kiln_status kiln_function_create(const kiln_device* device, const kiln_source* source, const char* name,
                                 const kiln_function_options* options, kiln_function** function) {
  return create(function, [&] {
    const kiln_function_options given = options ? *options : kiln_function_options{};
    const kiln::detail::BriefSelection selection(Access::state(KILN_REQUIRED(device)->value));
    kiln_function made{.value = kiln::function(KILN_REQUIRED(source)->value, KILN_REQUIRED(name),
                                               strings(given.types, given.type_count, "a type"),
                                               {.wavefront_size = given.wavefront_size,
                                                .fast_math = given.fast_math != 0,
                                                .max_threads = given.max_threads,
                                                .max_registers = given.max_registers,
                                                .target = given.target ? given.target : "",
                                                .specialize = given.never_specialize == 0}),
                       .types = {}};
    for (const kiln::Parameter& parameter : made.value.signature())
      made.types.push_back({.type = parameter.type, .spelling = parameter.spelling});
    return made;
  });
}

void kiln_function_destroy(kiln_function* function) { delete function; }

kiln_status kiln_function_image(const kiln_function* function, const void** image, size_t* bytes) {
  return guarded([&] {
    const std::string& code = KILN_REQUIRED(function)->value.image();
    std::tie(*KILN_REQUIRED(image), *KILN_REQUIRED(bytes)) = std::pair(code.data(), code.size());
  });
}

kiln_status kiln_function_global(const kiln_function* function, const char* name, void** address,
                                 size_t* bytes) {
  return guarded([&] {
    const kiln::Span<std::byte> memory = KILN_REQUIRED(function)->value.global(KILN_REQUIRED(name));
    std::tie(*KILN_REQUIRED(address), *KILN_REQUIRED(bytes)) = std::pair(memory.data(), memory.size());
  });
}

kiln_status kiln_launch(const kiln_function* function, const kiln_stream* stream, const kiln_shape* shape,
                        const kiln_argument* arguments, size_t argument_count) {
  return guarded([&] {
    kiln::Shape own{.extent = extent_of(KILN_REQUIRED(shape)->count),
                    .shared_bytes = shape->shared_bytes,
                    .site = kiln::CallSite("kiln_launch", 0)};
    if (shape->block[0] != 0)
      own.block = extent_of(shape->block);
    if (stream)
      own.stream = stream->value;
    auto& described = kiln::detail::this_threads<Arguments>();
    described.describe(*KILN_REQUIRED(function), list(arguments, argument_count, "arguments"));
    const kiln::detail::BoundKernel& bound = Access::state(function->value);
    kiln::detail::launch_kernel(*bound.compiled, bound.make_job, own, described.views, nullptr,
                                bound.globals);
  });
}
