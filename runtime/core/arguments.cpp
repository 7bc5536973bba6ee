#include "core/arguments.hpp"

#include "core/allocation.hpp"
#include "core/device.hpp"
#include "tuning/snapshot.hpp"

#include <fmt/format.h>

#include <sys/uio.h>

#include <algorithm>
#include <cstring>

namespace kiln::detail {
namespace {

using Bytes = Span<std::byte>;

bool accepts(const Type& parameter, const ArgumentType& argument, bool has_foreign_types) {
  const Type& given = argument.type;
  if (given.read_only && !parameter.read_only)
    return false;
  if (parameter.value == given.value && parameter.element == given.element) [[likely]]
    return true;
  if (has_foreign_types && parameter.value.kind == Kind::aggregate)
    return parameter.value.size == given.value.size && !is_pointer_or_span(given);
  const bool takes_pointer = parameter.value.kind == Kind::pointer;
  // A Span starts with its pointer.
  const bool takes_start = has_foreign_types && takes_pointer && given.value.kind == Kind::span;
  if (parameter.value != given.value && !takes_start)
    return false;
  return parameter.element == given.element || argument.is_untyped ||
         (has_foreign_types && parameter.element.kind == Kind::aggregate) ||
         (takes_pointer && (parameter.element.kind == Kind::unknown || given.element.kind == Kind::unknown));
}

[[noreturn]] void refuse_count(const Signature& signature, std::size_t given) {
  std::vector<std::string_view> spellings;
  for (const Parameter& parameter : signature)
    spellings.emplace_back(parameter.spelling);
  throw Error(fmt::format("it takes {} argument{} ({}), and was given {}", signature.size(),
                          signature.size() == 1 ? "" : "s", fmt::join(spellings, ", "), given));
}

[[noreturn]] void refuse_type(std::size_t position, const Parameter& parameter,
                              const ArgumentType& argument) {
  std::string message =
      fmt::format("argument {} must be '{}', and is '{}'", position, parameter.spelling, argument.spelling);
  // Two structs may have the same name on the host and in run-time source.
  const bool differs_in_element = parameter.type.value == argument.type.value;
  const Layout& wanted = differs_in_element ? parameter.type.element : parameter.type.value;
  const Layout& given = differs_in_element ? argument.type.element : argument.type.value;
  if (wanted.kind == Kind::aggregate && given.kind == Kind::aggregate && wanted != given)
    message += fmt::format(" (size {} and alignment {} against {} and {})", wanted.size, wanted.alignment,
                           given.size, given.alignment);
  throw Error(message);
}

/// The usual sizes need no call.
void copy_value(std::byte* to, const void* from, std::size_t bytes) {
  if (bytes == sizeof(int))
    std::memcpy(to, from, sizeof(int));
  else if (bytes == sizeof(void*))
    std::memcpy(to, from, sizeof(void*));
  else if (bytes == sizeof(Bytes))
    std::memcpy(to, from, sizeof(Bytes));
  else
    std::memcpy(to, from, bytes);
}

/// A GPU's own addresses are reserved in the process, and cannot be read there.
bool is_readable_on_host(const void* address) {
  char byte = 0;
  const iovec to{.iov_base = &byte, .iov_len = 1};
  const iovec from{.iov_base = const_cast<void*>(address), .iov_len = 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

/// Checks the memory that a launch refers to, and readies it for the stream. Each `name` is for an error.
class MemoryUser {
public:
  MemoryUser(const CompiledKernel& kernel, StreamState& stream, Reaches& reaches)
      : kernel_(kernel), device_(*kernel.device), stream_(stream), reaches_(reaches) {}

  template <class Name> const Allocation* use_array(const std::byte* array, const Type& type,
                                                    Name name) const {
    const Allocation* allocation = nullptr;
    std::memcpy(static_cast<void*>(&allocation), array + sizeof(Bytes), sizeof(void*));
    if (!allocation)
      return nullptr;
    if (&allocation->device != &device_)
      refuse_device(*allocation, name() + " is");
    use(*allocation, type);
    return allocation;
  }

  template <class Name> void use_as_pointer(const std::byte* array, const Parameter& parameter,
                                            Name name) const {
    const Allocation* allocation = use_array(array, parameter.type, name);
    const std::uintptr_t start = allocation ? reinterpret_cast<std::uintptr_t>(allocation->address) : 0;
    // Memory that was adopted may be part of something larger.
    if (allocation && !allocation->memory)
      set_reach(parameter.offset, 0, UINTPTR_MAX);
    else
      set_reach(parameter.offset, start, allocation ? start + allocation->capacity : 0);
  }

  /// For a pointer or a Span at `offset` in the argument block.
  template <class Name> void use_pointer(const std::byte* block, std::uint32_t offset, const Type& type,
                                         Name name) const {
    Bytes span;
    copy_value(reinterpret_cast<std::byte*>(&span), block + offset, type.value.size);
    const bool is_span = type.value.kind == Kind::span;
    const bool is_followed = set_reach(offset, 0, span.data() ? UINTPTR_MAX : 0);
    if (!span.data() || (is_span && span.empty()))
      return;
    const bool is_kilns = device_.context().allocations.visit(span.data(), [&](const Allocation& allocation) {
      if (allocation.references == 0) {
        if (is_followed && is_span)
          throw Error(name() + " is a Span of an Array that has been freed");
      } else if (&allocation.device == &device_) {
        use(allocation, type);

        const auto start = reinterpret_cast<std::uintptr_t>(allocation.address);
        // A pointer to its start may be meant as the end of what lies before it.
        set_reach(offset, start - (span.data() == allocation.address ? 1 : 0), start + allocation.capacity);
      } else if (is_followed && !may_share(allocation)) {
        refuse_device(allocation, name() + " points into");
      }
    });
    if (is_kilns)
      return;
    if (is_followed && !device_.backend().can_reach(span.data()) && is_readable_on_host(span.data()))
      throw Error(
          fmt::format("{} points to plain host memory, which {} cannot reach; copy it to a kiln::Array",
                      name(), device_.description().id));
    if (snapshot_ && !type.read_only && is_span)
      snapshot_->add({span.data(), span.size() * type.element.size});
    else if (snapshot_ && !type.read_only && is_followed)
      snapshot_->refuse(name());
  }

private:
  /// Returns whether the kernel follows the pointer at `offset`.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  bool set_reach(std::uint32_t offset, std::uintptr_t begin, std::uintptr_t end) const {
    const std::vector<std::uint32_t>& followed = kernel_.image.info.followed_pointers;
    const std::size_t place = std::ranges::lower_bound(followed, offset) - followed.begin();
    const bool is_followed = place < followed.size() && followed[place] == offset;
    if (is_followed && place < reaches_.size())
      reaches_[place] = {.begin = begin, .end = end};
    return is_followed;
  }

  /// For another device's memory. Whether one GPU reaches another is for their driver to say.
  [[nodiscard]] bool may_share(const Allocation& allocation) const {
    if (device_.is_cpu())
      return allocation.device.is_cpu() || allocation.kind() != Memory::device;
    return !allocation.device.is_cpu() && !allocation.device.is_opencl() && !device_.is_opencl();
  }

  void use(const Allocation& allocation, const Type& type) const {
    allocation.use_on(stream_);
    if (snapshot_ && !type.read_only) [[unlikely]]
      snapshot_->add(allocation);
  }

  [[noreturn]] void refuse_device(const Allocation& allocation, const std::string& subject) const {
    throw Error(fmt::format("{} an Array on {}{}, and the kernel runs on {}", subject,
                            allocation.device.description().id,
                            &allocation.device.context() == &device_.context() ? "" : " of another Context",
                            device_.description().id));
  }

  const CompiledKernel& kernel_;
  DeviceState& device_;
  StreamState& stream_;
  Reaches& reaches_;
  Snapshot* snapshot_ = Snapshot::active();
};

/// A Buffer counts bytes, and the kernel's Span counts elements.
void count_elements(std::byte* span, std::size_t position, const Parameter& parameter) {
  Bytes bytes;
  std::memcpy(&bytes, span, sizeof bytes);
  const std::size_t element_size = parameter.type.element.size;
  if (element_size == 0 || bytes.size() % element_size != 0)
    throw Error(
        fmt::format("argument {} is a Buffer of {} bytes, which is no whole number of elements of '{}'",
                    position, bytes.size(), parameter.spelling));
  bytes = {bytes.data(), bytes.size() / element_size};
  std::memcpy(span, &bytes, sizeof bytes);
}

} // namespace

void pack_arguments(const CompiledKernel& kernel, const void* functor,
                    std::span<const ArgumentView> arguments, StreamState& stream, std::byte* block,
                    Reaches& reaches) {
  const MemoryUser memory(kernel, stream, reaches);
  const ArgumentMap& map = kernel.image.info.arguments;
  if (arguments.size() != map.parameters.size())
    refuse_count(map.parameters, arguments.size());
  if (map.functor.size != 0)
    std::memcpy(block, functor, map.functor.size);

  for (std::size_t position = 1; const ArgumentView& argument : arguments) {
    const Parameter& parameter = map.parameters[position - 1];
    if (parameter.type.value.kind == Kind::unknown && !is_pointer_or_span(argument.type->type)) [[unlikely]] {
      const Span bytes(static_cast<const std::byte*>(argument.bytes), argument.type->type.value.size);
      std::memcpy(block + parameter.offset, &bytes, sizeof bytes);
      ++position;
      continue;
    }
    if (!accepts(parameter.type, *argument.type, map.has_foreign_types))
      refuse_type(position, parameter, *argument.type);
    copy_value(block + parameter.offset, argument.bytes, parameter.type.value.size);
    const auto name = [position] { return fmt::format("argument {}", position); };
    if (argument.type->is_array && parameter.type.value.kind != Kind::pointer)
      memory.use_array(static_cast<const std::byte*>(argument.bytes), parameter.type, name);
    else if (argument.type->is_array)
      memory.use_as_pointer(static_cast<const std::byte*>(argument.bytes), parameter, name);
    else if (is_pointer_or_span(parameter.type))
      memory.use_pointer(block, parameter.offset, parameter.type, name);
    if (argument.type->is_untyped && parameter.type.value.kind == Kind::span) [[unlikely]]
      count_elements(block + parameter.offset, position, parameter);
    ++position;
  }
  for (const Field* field : kernel.inner_pointers) {
    const auto name = [field] { return field->path; };
    if (field->is_array)
      memory.use_array(block + field->offset, field->type, name);
    for (std::uint32_t index = 0; index < field->count && !field->is_array; ++index)
      memory.use_pointer(block, field->offset + (index * field->type.value.size), field->type, name);
  }
}

} // namespace kiln::detail
