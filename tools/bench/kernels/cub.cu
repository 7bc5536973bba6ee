// CUB's reduction and scan, which nvcc builds into a library when the benchmark runs.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

/// `scratch` is allocated beforehand, as CUB's users would.
template <class T> int run(bool scans, const void* in, void* out, size_t count, void* scratch, size_t bytes, cudaStream_t stream) {
  const auto* from = static_cast<const T*>(in);
  auto* to = static_cast<T*>(out);
  return scans ? cub::DeviceScan::InclusiveSum(scratch, bytes, from, to, static_cast<int>(count), stream)
               : cub::DeviceReduce::Sum(scratch, bytes, from, to, static_cast<int>(count), stream);
}

extern "C" int run_cub(size_t element_bytes, bool scans, const void* in, void* out, size_t count, void* scratch, size_t bytes, cudaStream_t stream) {
  return (element_bytes == sizeof(float) ? run<float> : run<double>)(scans, in, out, count, scratch, bytes, stream);
}
