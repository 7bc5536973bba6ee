// Contexts and devices, and their memory, streams and events.
#include "c/handles.hpp"

#include "core/access.hpp"
#include "core/device_choice.hpp"

#include <job/limits.hpp>

#include <fmt/format.h>

using kiln::c::create;
using kiln::c::guarded;

namespace {

const kiln::Context& context_of(const kiln_context* context) {
  return context ? context->value : kiln::Context::global();
}

void copy(void* to, const void* from, std::size_t bytes, const kiln::Stream* stream) {
  if (bytes != 0)
    kiln::detail::copy_bytes({static_cast<std::byte*>(KILN_REQUIRED(to)), bytes},
                             {static_cast<const std::byte*>(KILN_REQUIRED(from)), bytes}, stream);
}

} // namespace

kiln_status kiln_context_create(const kiln_settings* settings, kiln_context** context) {
  return create(context, [given = settings ? *settings : kiln_settings{}] {
    kiln::Settings own{.profile = given.profile ? given.profile : "",
                       .tuning = given.tuning ? given.tuning : "",
                       .debug = given.debug != 0};
    if (given.cache_directory)
      own.cache_directory = given.cache_directory;
    if (given.logs_compiles != 0)
      own.logs_compiles = true;
    if (given.log)
      own.log = [given](std::string_view line) { given.log(std::string(line).c_str(), given.log_data); };
    return kiln::Context(std::move(own));
  });
}

void kiln_context_destroy(kiln_context* context) { delete context; }

kiln_status kiln_device_count(const kiln_context* context, size_t* count) {
  return guarded([&] { *KILN_REQUIRED(count) = context_of(context).devices().size(); });
}

kiln_status kiln_device_at(const kiln_context* context, size_t index, kiln_device** device) {
  return create(device, [&] {
    const std::vector<kiln::Device> devices = context_of(context).devices();
    if (index >= devices.size())
      throw kiln::DeviceError(fmt::format("there is no device {} of {}", index, devices.size()));
    return devices[index];
  });
}

kiln_status kiln_device_find(const kiln_context* context, const char* description, kiln_device** device) {
  return create(device, [&] {
    if (description)
      return context_of(context).find(description);
    return context ? context->value.devices().front() : kiln::Device::current();
  });
}

kiln_status kiln_device_of_opencl_queue(const kiln_context* context, void* queue, kiln_device** device) {
  return create(device, [&] { return context_of(context).of_opencl_queue(KILN_REQUIRED(queue)); });
}

void kiln_device_destroy(kiln_device* device) { delete device; }
const char* kiln_device_id(const kiln_device* device) { return device ? device->value.id().c_str() : ""; }
const char* kiln_device_name(const kiln_device* device) { return device ? device->value.name().c_str() : ""; }

kiln_status kiln_device_limit(const kiln_device* device, const char* name, long* value) {
  return guarded([&] {
    const auto* found = std::ranges::find(kiln::limit_names, KILN_REQUIRED(name));
    if (found == kiln::limit_names.end())
      throw kiln::Error(
          fmt::format("there is no limit '{}'; the names are {}", name, fmt::join(kiln::limit_names, ", ")));
    *KILN_REQUIRED(value) =
        KILN_REQUIRED(device)->value.limit(static_cast<kiln::Limit>(found - kiln::limit_names.begin()));
  });
}

kiln_status kiln_device_synchronize(const kiln_device* device) {
  return guarded([&] { KILN_REQUIRED(device)->value.synchronize(); });
}

kiln_status kiln_device_wait_for_variants(const kiln_device* device) {
  return guarded([&] { KILN_REQUIRED(device)->value.wait_for_variants(); });
}

kiln_status kiln_memory_create(const kiln_device* device, size_t bytes, kiln_memory_kind kind,
                               kiln_memory** memory) {
  return create(memory, [&] {
    if (static_cast<unsigned>(kind) > KILN_MANAGED_MEMORY)
      throw kiln::Error("there is no such kind of memory");
    return kiln::Buffer::uninitialized(bytes, KILN_REQUIRED(device)->value, static_cast<kiln::Memory>(kind));
  });
}

void kiln_memory_destroy(kiln_memory* memory) { delete memory; }
void* kiln_memory_address(const kiln_memory* memory) { return memory ? memory->value.data() : nullptr; }

kiln_status kiln_stream_create(const kiln_device* device, kiln_stream** stream) {
  return create(stream, [&] { return kiln::Stream(KILN_REQUIRED(device)->value); });
}

kiln_status kiln_stream_adopt(const kiln_device* device, void* native, kiln_stream** stream) {
  return create(stream, [&] { return kiln::Stream::adopt(native, KILN_REQUIRED(device)->value); });
}

void kiln_stream_destroy(kiln_stream* stream) { delete stream; }

kiln_status kiln_stream_native(const kiln_stream* stream, void** native) {
  return guarded([&] { *KILN_REQUIRED(native) = KILN_REQUIRED(stream)->value.native_handle(); });
}

kiln_status kiln_stream_synchronize(const kiln_stream* stream) {
  return guarded([&] { KILN_REQUIRED(stream)->value.synchronize(); });
}

kiln_status kiln_stream_wait_for(const kiln_stream* stream, const kiln_event* event) {
  return guarded([&] { KILN_REQUIRED(stream)->value.wait_for(KILN_REQUIRED(event)->value); });
}

kiln_status kiln_event_record(const kiln_stream* stream, kiln_event** event) {
  return create(event, [&] { return kiln::Event(KILN_REQUIRED(stream)->value); });
}

void kiln_event_destroy(kiln_event* event) { delete event; }

kiln_status kiln_event_milliseconds(const kiln_event* earlier, const kiln_event* later,
                                    double* milliseconds) {
  return guarded([&] {
    *KILN_REQUIRED(milliseconds) =
        KILN_REQUIRED(later)->value.milliseconds_since(KILN_REQUIRED(earlier)->value);
  });
}

kiln_status kiln_copy(const kiln_device* device, void* to, const void* from, size_t bytes) {
  return guarded([&] {
    const kiln::detail::BriefSelection selection(kiln::detail::Access::state(KILN_REQUIRED(device)->value));
    copy(to, from, bytes, nullptr);
  });
}

kiln_status kiln_copy_async(const kiln_stream* stream, void* to, const void* from, size_t bytes) {
  return guarded([&] { copy(to, from, bytes, &KILN_REQUIRED(stream)->value); });
}
