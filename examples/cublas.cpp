// Kiln and cuBLAS take turns on one stream and one buffer, with no copy or wait between them.
#include <kiln/algorithm.hpp>
#include <kiln/kiln.hpp>

#include <cublas_v2.h>

#include <iostream>

namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(cublasGetStatusString(status));
}

} // namespace

int main() try {
  constexpr int side = 512;
  kiln::Device::select("cuda:0");
  const kiln::Stream stream;
  cublasHandle_t cublas = nullptr;
  check(cublasCreate(&cublas));
  check(cublasSetStream(cublas, static_cast<cudaStream_t>(stream.native_handle())));

  const auto a = kiln::Array<float>::uninitialized(std::size_t{side} * side);
  const auto square = kiln::Array<float>::uninitialized(a.size());
  kiln::fill(a, 0.5F, stream);
  const float one = 1;
  const float zero = 0;
  check(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, a.data(), side, a.data(), side,
                    &zero, square.data(), side));
  const double sum = kiln::reduce(square, 0.0, kiln::Plus{}, stream);
  check(cublasDestroy(cublas));

  const bool is_right = sum == 0.25 * side * side * side;
  std::cout << "the product's elements add up to " << sum
            << (is_right ? ", as expected\n" : ", which is wrong\n");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
