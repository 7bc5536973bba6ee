#include "core/arguments.hpp"

#include "core/allocation.hpp"
#include "core/device.hpp"

#include <fmt/format.h>

#include <cstring>

namespace kiln::detail {
namespace {

using Bytes = Span<std::byte>;

bool accepts(const Type& parameter, const ArgumentType& argument) {
  const Type& given = argument.type;
  if (parameter.value != given.value || (given.read_only && !parameter.read_only))
    return false;
  const bool is_opaque_pointer =
      parameter.value.kind == Kind::pointer &&
      (parameter.element.kind == Kind::unknown || given.element.kind == Kind::unknown);
  return parameter.element == given.element || argument.is_untyped || is_opaque_pointer;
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

template <class Name> void use_array(const std::byte* array, const DeviceState& device,
                                     const StreamState& stream, Name name) {
  Allocation* allocation = nullptr;
  std::memcpy(static_cast<void*>(&allocation), array + sizeof(Bytes), sizeof(void*));
  if (!allocation)
    return;
  if (&allocation->device() != &device)
    throw Error(fmt::format("{} is an Array on {}, and the kernel runs on {}", name(),
                            allocation->device().description().id, device.description().id));
  allocation->last_stream.store(&stream, std::memory_order_relaxed);
}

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
                    std::span<const ArgumentView> arguments, const StreamState& stream, std::byte* block) {
  const ArgumentMap& map = kernel.image.info.arguments;
  if (arguments.size() != map.parameters.size())
    refuse_count(map.parameters, arguments.size());
  if (map.functor.size != 0)
    std::memcpy(block, functor, map.functor.size);

  for (std::size_t position = 1; const ArgumentView& argument : arguments) {
    const Parameter& parameter = map.parameters[position - 1];
    if (!accepts(parameter.type, *argument.type))
      refuse_type(position, parameter, *argument.type);
    std::memcpy(block + parameter.offset, argument.bytes, parameter.type.value.size);
    if (argument.type->is_array)
      use_array(static_cast<const std::byte*>(argument.bytes), *kernel.device, stream,
                [&] { return fmt::format("argument {}", position); });
    if (argument.type->is_untyped)
      count_elements(block + parameter.offset, position, parameter);
    ++position;
  }
  for (const Field* field : kernel.array_fields)
    use_array(block + field->offset, *kernel.device, stream, [&] { return field->path; });
}

} // namespace kiln::detail
