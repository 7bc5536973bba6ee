// Tensors to and from other libraries. This needs DLPack's own header.
#pragma once

#include <kiln/array.hpp>
#include <kiln/type_name.hpp>
#include <kiln/view.hpp>

#include <dlpack/dlpack.h>

#include <algorithm>
#include <array>
#include <complex>
#include <tuple>

namespace kiln {

/// A `view` of the memory that `array` keeps alive.
template <class T, unsigned Rank> struct Tensor {
  Array<T> array;
  View<T, Rank> view;
};

namespace detail {

template <class T> constexpr DLDataType dlpack_type() {
  // By number, since early headers lack it.
  constexpr std::uint8_t boolean = 6;
  std::uint8_t code = kDLFloat;
  if constexpr (std::is_integral_v<T>)
    code = std::is_signed_v<T> ? kDLInt : kDLUInt;
  else if constexpr (std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>)
    code = kDLComplex;
  else
    static_assert(!std::is_class_v<T> && !std::is_pointer_v<T> && !std::is_enum_v<T> &&
                      sizeof(T) <= sizeof(double),
                  "DLPack has no such type");
#ifdef __clang__
  if (std::is_same_v<T, __bf16>)
    code = kDLBfloat;
#endif
  return {.code = std::is_same_v<T, bool> ? boolean : code, .bits = sizeof(T) * 8, .lanes = 1};
}

inline DLDevice dlpack_device(const Device& device, Memory memory) {
  const bool is_amd = device.id().starts_with("hip");
  if (device.is_opencl())
    throw Error("DLPack takes OpenCL's buffers, and an Array is shared virtual memory");
  if (device.is_cpu())
    return {.device_type = kDLCPU, .device_id = 0};
  if (memory == Memory::pinned)
    return {.device_type = is_amd ? kDLROCMHost : kDLCUDAHost, .device_id = 0};
  const DLDeviceType nvidia = memory == Memory::managed ? kDLCUDAManaged : kDLCUDA;
  return {.device_type = is_amd ? kDLROCM : nvidia,
          .device_id = std::stoi(device.id().substr(device.id().find(':') + 1))};
}

/// The current device if it is the one, so that a tensor joins the thread's context.
inline Device device_for(DLDevice place) {
  const DLDeviceType type = place.device_type;
  const bool is_amd = type == kDLROCM || type == kDLROCMHost;
  if (!is_amd && type != kDLCPU && type != kDLCUDA && type != kDLCUDAHost && type != kDLCUDAManaged)
    throw Error("Kiln has no device of DLPack's type " + std::to_string(type));
  const std::string gpu = (is_amd ? "hip:" : "cuda:") + std::to_string(place.device_id);
  const std::string id = type == kDLCPU ? "cpu:0" : gpu;
  return Device::current().id() == id ? Device::current() : Device::find(id);
}

} // namespace detail

/// Waits for the device, as `to_vector` does. The tensor keeps the array until its deleter is called.
template <class T, unsigned Rank> DLManagedTensor* to_dlpack(const Array<T>& array,
                                                             const View<T, Rank>& view) {
  struct Export {
    Array<T> array;
    std::array<std::int64_t, Rank> shape{};
    std::array<std::int64_t, Rank> strides{};
    DLManagedTensor tensor{}; // NOLINT(bugprone-invalid-enum-default-initialization): set below
  };
  std::ignore = array.empty() ? T{} : array.get(0);
  const DLDevice place = detail::dlpack_device(array.device(), array.memory());
  auto* exported = new Export{.array = array};
  std::ranges::copy(view.extents, exported->shape.begin());
  std::ranges::copy(view.strides, exported->strides.begin());
  exported->tensor = {
      .dl_tensor = {.data = view.data,
                    .device = place,
                    .ndim = Rank,
                    .dtype = detail::dlpack_type<T>(),
                    .shape = exported->shape.data(),
                    .strides = exported->strides.data(),
                    .byte_offset = 0},
      .manager_ctx = exported,
      .deleter = [](DLManagedTensor* tensor) { delete static_cast<Export*>(tensor->manager_ctx); }};
  return &exported->tensor;
}

template <class T> DLManagedTensor* to_dlpack(const Array<T>& array) {
  return to_dlpack(array, view(array.span(), array.size()));
}

/// Takes over a tensor whose data is ready, and calls its deleter when the result and its copies are gone.
/// If this throws, the caller still owns it.
template <class T, unsigned Rank = 1> Tensor<T, Rank> from_dlpack(DLManagedTensor* managed) {
  if (!managed)
    throw Error("the tensor is null");
  const DLTensor& tensor = managed->dl_tensor;
  constexpr DLDataType wanted = detail::dlpack_type<T>();
  if (tensor.dtype.code != wanted.code || tensor.dtype.bits != wanted.bits || tensor.dtype.lanes != 1)
    throw Error("the tensor's elements have DLPack's code " + std::to_string(tensor.dtype.code) + " and " +
                std::to_string(tensor.dtype.bits * tensor.dtype.lanes) + " bits, and are not " +
                std::string(type_name<T>()));
  if (tensor.ndim != Rank)
    throw Error("the tensor has " + std::to_string(tensor.ndim) + " dimensions, and not " +
                std::to_string(Rank));

  View<T, Rank> elements{.data = reinterpret_cast<T*>(static_cast<char*>(tensor.data) + tensor.byte_offset)};
  long dense = 1;
  long lowest = 0;
  long highest = 0;
  for (unsigned dimension = Rank; dimension-- > 0; dense *= tensor.shape[dimension]) {
    if (tensor.shape[dimension] < 0)
      throw Error("the tensor has a negative extent");
    elements.extents[dimension] = tensor.shape[dimension];
    const long stride = elements.strides[dimension] = tensor.strides ? tensor.strides[dimension] : dense;
    (stride < 0 ? lowest : highest) += stride * (tensor.shape[dimension] - 1);
  }
  struct Owner {
    Owner() = default;
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner() {
      if (tensor && tensor->deleter)
        tensor->deleter(tensor);
    }
    DLManagedTensor* tensor = nullptr;
  };
  const auto owner = std::make_shared<Owner>();
  Array<T> array = Array<T>::adopt(elements.data + lowest, dense == 0 ? 0 : highest - lowest + 1,
                                   detail::device_for(tensor.device), owner);
  owner->tensor = managed;
  return {.array = std::move(array), .view = elements};
}

} // namespace kiln
