// The driver gives each parameter's type by name alone.
#include "opencl/program.hpp"

#include <kiln/span.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <ranges>

namespace kiln::backend::opencl {
namespace {

/// Unknown for a struct or a typedef.
Layout layout_of(std::string name) {
  using enum Kind;
  using Named = std::pair<std::string_view, std::pair<Kind, std::uint32_t>>;
  constexpr auto scalars = std::to_array<Named>({{"char", {signed_integer, 1}},
                                                 {"short", {signed_integer, 2}},
                                                 {"int", {signed_integer, 4}},
                                                 {"long", {signed_integer, 8}},
                                                 {"uchar", {unsigned_integer, 1}},
                                                 {"ushort", {unsigned_integer, 2}},
                                                 {"uint", {unsigned_integer, 4}},
                                                 {"ulong", {unsigned_integer, 8}},
                                                 {"half", {aggregate, 2}},
                                                 {"float", {floating_point, 4}},
                                                 {"double", {floating_point, 8}}});
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const std::string count = name.substr(digits);
  const auto* found = std::ranges::find(scalars, name.erase(digits), &Named::first);
  if (found == scalars.end() ||
      !(count.empty() || count == "2" || count == "3" || count == "4" || count == "8" || count == "16"))
    return {};
  const auto [kind, bytes] = found->second;
  const std::uint32_t size = count.empty() ? bytes : bytes * std::bit_ceil(std::stoul(count));
  return {.kind = count.empty() ? kind : aggregate, .size = size, .alignment = size};
}

Parameter describe_parameter(cl_kernel kernel, cl_uint index) {
  constexpr std::uint32_t word = sizeof(void*);
  const auto& info = cl().GetKernelArgInfo;
  const auto space =
      info.get<cl_kernel_arg_address_qualifier>(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const std::string name = info.text(kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
    return {.spelling = std::string(local_size_spelling) + "local " + name,
            .type = {.value = {Kind::unsigned_integer, word, word}}};
  // Images and samplers keep a type that no argument has.
  if (name == "sampler_t" || (space != CL_KERNEL_ARG_ADDRESS_PRIVATE && !name.ends_with('*')))
    return {.spelling = name + ", which Kiln cannot pass",
            .type = {.value = {.kind = Kind::boolean, .size = 0, .alignment = 1}}};
  if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
    return {.spelling = name, .type = {.value = layout_of(name)}};
  const bool is_const = (info.get<cl_kernel_arg_type_qualifier>(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER) &
                         CL_KERNEL_ARG_TYPE_CONST) != 0;
  return {.spelling = (is_const ? "const " : "") + name,
          .type = {.value = {Kind::pointer, word, word},
                   .element = layout_of(name.substr(0, name.find_last_not_of("* ") + 1)),
                   .read_only = is_const}};
}

KernelInfo describe_kernel(cl_program program, const std::string& name) {
  const Owned<cl_kernel> kernel(cl().CreateKernel(program, name.c_str()));
  KernelInfo info;
  info.name = info.symbol = name;
  info.is_opencl_c = true;
  info.guarded_dimensions = {true, true, true};
  info.max_threads = abi::max_block_threads;
  ArgumentMap& map = info.arguments;
  map.has_foreign_types = true;
  for (cl_uint index = 0; index < cl().GetKernelInfo.get<cl_uint>(kernel.get(), CL_KERNEL_NUM_ARGS);
       ++index) {
    Parameter& parameter = map.parameters.emplace_back(describe_parameter(kernel.get(), index));
    parameter.offset = map.size;
    map.size +=
        parameter.type.value.kind == Kind::unknown ? sizeof(Span<std::byte>) : parameter.type.value.size;
    if (parameter.type.value.kind == Kind::pointer)
      info.followed_pointers.push_back(parameter.offset);
  }
  info.resources_offset = map.size;
  return info;
}

} // namespace

std::vector<KernelInfo> describe_kernels(cl_program program) {
  const std::string names = cl().GetProgramInfo.text(program, CL_PROGRAM_KERNEL_NAMES);
  std::vector<KernelInfo> kernels;
  for (const auto name : std::views::split(names, ';'))
    kernels.push_back(describe_kernel(program, {name.begin(), name.end()}));
  return kernels;
}

} // namespace kiln::backend::opencl
