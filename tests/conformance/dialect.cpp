// CUDA and HIP source. The expected values are those of CUDA's programming guide.
#include "conformance/conformance.hpp"

#include <bit>

namespace test {
namespace {

kiln::Source cuda(const std::string& text, const std::vector<std::string>& flags = {}) {
  return kiln::Source::text(text, {.dialect = kiln::Dialect::cuda, .flags = flags});
}

/// What `k` writes, in one block.
template <class T = int> std::vector<T> output_of(const kiln::Source& source, int threads, int count) {
  const kiln::Array<T> out(count);
  kiln::function(source, "k")(kiln::grid(1, threads), out);
  return out.to_vector();
}

/// Each is a condition in `x`, `y` and `z`, which are 3, -5 and 2.5f, and which the compiler cannot see.
void expect_true(const std::vector<std::string>& conditions, const std::string& start = "") {
  std::string text = start + "\n__global__ void k(int x, int y, float z, bool* out) {\n";
  for (const std::string& condition : conditions)
    text += "*out++ = " + condition + ";\n";
  const kiln::Array<bool> out(conditions.size());
  kiln::function(cuda(text + "}"), "k")(kiln::grid(1, 1), 3, -5, 2.5F, out);
  for (std::size_t index = 0; const bool holds : out.to_vector()) {
    EXPECT_TRUE(holds) << conditions[index];
    ++index;
  }
}

TEST_P(Conformance, CudaKernelsAreFoundByNameOrTemplateInstance) {
  const kiln::Source source = kiln::Source::text(R"(#include <cuda_runtime.h>
    #include "factor.h"
    namespace ops {
    template <class T, int N> __global__ void __launch_bounds__(32 * N, 2) scale(const T* __restrict__ in, T* out, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) out[i] = __ldg(in + i) * N * FACTOR + OFFSET;
    }
    template __global__ void scale<int, 2>(const int*, int*, int);
    }
    __device__ __noinline__ float helper(float x) { return x; }
    extern "C" __global__ void first(float4* v, float2 s) { v[0] = make_float4(s.x, helper(s.y), __CUDA_ARCH__, warpSize); })",
                                                 {.headers = {{"factor.h", "#define FACTOR 10"}},
                                                  .dialect = kiln::Dialect::cuda,
                                                  .flags = {"-D", "OFFSET=1", "--std=c++14", "-arch=sm_80"}});
  EXPECT_THAT(source.kernels(), ElementsAre("ops::scale<int, 2>", "first"));
  const kiln::Array<float> in{1, 2, 3, 4};
  const kiln::Array<float> out(4);
  const kiln::Kernel scale = kiln::function(source, "ops::scale<float, 4>");
  scale(kiln::grid(2, 2), in, out.data(), 3);
  EXPECT_THAT(out.to_vector(), ElementsAre(41, 81, 121, 0));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, scale(kiln::grid(1, 256), in, out, 3)),
              HasSubstr("the limit for this kernel is 128"));
  EXPECT_THAT(MESSAGE_OF(kiln::Error, scale(kiln::grid(1, 1), in, kiln::Array<int>(4), 3)),
              HasSubstr("argument 2 must be 'float *'"));
  kiln::function(source, "first")(kiln::grid(1, 1), out, std::array{5.F, 6.F});
  EXPECT_THAT(out.to_vector(), ElementsAre(5, 6, 700, 32));
}

TEST_P(Conformance, CudaIndexVariablesCoverThreeDimensions) {
  const kiln::Array<int> out(2UL * 3 * 4 * 5 * 2 * 3);
  kiln::function(cuda(R"(__global__ void k(int* out) {
    const dim3 size = blockDim;
    const uint3 own = threadIdx;
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int i = ((block * size.z + own.z) * size.y + own.y) * size.x + own.x;
    out[i] += i;
  })"),
                 "k")(kiln::grid({2, 3, 4}, {5, 2, 3}), out);
  EXPECT_EQ(out.to_vector(), counting<int>(out.size()));
}

TEST_P(Conformance, CudaSharedVariablesAreOneBufferEach) {
  const kiln::Source source = cuda(R"(
    struct Cell { int value; __device__ Cell() {} };
    __shared__ int outer[64];
    extern __shared__ int dynamic[];
    __device__ int& slot(int i) { static __shared__ Cell cells[64]; return cells[i].value; }
    template <class T> __device__ T* again() { extern __shared__ __align__(16) unsigned char bytes[]; return (T*)bytes; }
    __global__ void k(int* out) {
      __shared__ alignas(16) int inner[2][32], total;
      const int t = threadIdx.x;
      outer[t] = t; slot(t) = 100 * t; inner[t / 32][t % 32] = 10000 * t; dynamic[t] = 1000000 * t;
      if (t == 0) total = 7;
      __syncthreads();
      const int u = 63 - t;
      out[t] = outer[u] + slot(u) + inner[u / 32][u % 32] + again<int>()[u] + total;
    })");
  const kiln::Array<int> out(64);
  kiln::function(source, "k")(kiln::grid(3, 64).shared(256), out);
  for (int thread = 0; const int value : out.to_vector())
    EXPECT_EQ(value, (1010101 * (63 - thread++)) + 7);
}

TEST_P(Conformance, CudaVariablesAreSharedByASourcesKernels) {
  const kiln::Source source = cuda(R"(
    __constant__ int weights[3] = {1, 2, 3};
    __device__ int total;
    __device__ const char* names[] = {"ab", "cd"};
    __global__ void add() { static int calls = 10; atomicAdd(&total, weights[threadIdx.x] + 1000 * atomicAdd(&calls, 0)); }
    __global__ void k(int* out) { out[0] = total; out[1] = names[total % 2][1]; })");
  const kiln::Kernel add = kiln::function(source, "add");
  add(kiln::grid(1, 3));
  EXPECT_THAT(output_of(source, 1, 2), ElementsAre(30006, 'b'));
  add.set("weights", std::array{10, 20, 31});
  add(kiln::grid(1, 3));
  EXPECT_THAT(output_of(source, 1, 2), ElementsAre(60067, 'd'));
  kiln::copy(add.global("total"), std::array<std::byte, 4>{std::byte{9}});
  EXPECT_EQ(add.get<int>("total"), 9);
}

TEST_P(Conformance, CudaShufflesKeepToTheirWidth) {
  const kiln::Source source = cuda(R"(__global__ void k(int* out) {
    const int t = threadIdx.x;
    out += 5 * t;
    out[0] = __shfl_sync(~0u, t, 35);
    out[1] = __shfl_up_sync(~0u, t, 3, 8);
    out[2] = __shfl_down_sync(~0u, double(t), 5, 16);
    out[3] = __shfl_xor_sync(~0u, t, 4, 4);
    out[4] = __ballot_sync(~0u, t % 3 == 0);
  })");
  for (const unsigned wave : wave_sizes()) {
    const kiln::Array<int> out(64UL * 5);
    kiln::function(source, "k", {}, {.wavefront_size = wave})(kiln::grid(1, 64), out);
    std::vector<int> expected;
    for (int t = 0; t < 64; ++t)
      expected.insert(expected.end(),
                      {(t / 32 * 32) + 3, t % 8 >= 3 ? t - 3 : t, (t % 16) + 5 < 16 ? t + 5 : t,
                       t % 8 >= 4 ? t - 4 : t, static_cast<int>(t < 32 ? 0x49249249U : 0x92492492U)});
    EXPECT_EQ(out.to_vector(), expected) << wave;
  }
}

TEST_P(Conformance, CudaLanesThatPartMeetAgain) {
  const std::vector<int> values = output_of(cuda(R"(__global__ void k(int* out) {
    const int t = threadIdx.x;
    int x = t;
    for (int round = 0; round < out[32] + 3; ++round) {
      x += __shfl_xor_sync(~0u, x, 16);
      if (t < 16) x += __shfl_xor_sync(0xffff, x, 1);
    }
    if (t >= 16) x += __popc(__ballot_sync(0xffff0000, x & 1));
    __syncwarp();
    out[t] = x + __any_sync(~0u, t == 31) + 2 * __all_sync(~0u, t < 31) + __reduce_add_sync(~0u, t) + __popc(__match_any_sync(~0u, t / 4));
  })"),
                                            32, 33);
  std::vector<int> expected = counting<int>(32);
  for (int round = 0; round < 3; ++round)
    for (const int bit : {16, 1}) {
      const std::vector<int> before = expected;
      for (int t = 0; t < (bit == 16 ? 32 : 16); ++t)
        expected[t] += before[t ^ bit];
    }
  const auto odd = std::count_if(expected.begin() + 16, expected.end(), [](int x) { return x % 2 == 1; });
  for (int t = 0; t < 32; ++t)
    EXPECT_EQ(values[t], expected[t] + (t >= 16 ? odd : 0) + 1 + 496 + 4) << t;
}

TEST_P(Conformance, CudaReductionsOfEveryAgeAgree) {
  EXPECT_THAT(output_of(cuda(R"(#include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __device__ void last_steps(volatile int* s, int t) { for (int d = 32; d > 0; d /= 2) s[t] += s[t + d]; }
    __global__ void k(int* out) {
      __shared__ int s[64];
      const int t = threadIdx.x;
      s[t] = t;
      __syncthreads();
      if (t < 32) last_steps(s, t);
      if (t == 0) out[0] = s[0];
      const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
      const int sum = cg::reduce(tile, t, cg::plus<int>());
      if (tile.thread_rank() == 0) atomicAdd(&out[1], sum * (tile.meta_group_rank() + 1));
      out[2] = __syncthreads_count(t % 4 == 0);
      out[3] = __syncthreads_or(t == 9) + 2 * __syncthreads_and(t < 63) + 4 * __syncthreads_and(t < 64);
    })"),
                        64, 4),
              ElementsAre(2016, 120 + (2 * 376) + (3 * 632) + (4 * 888), 16, 5));
}

TEST_P(Conformance, AThreadGroupIsABlockOrATile) {
  const std::vector<int> sums = output_of(cuda(R"(#include <cooperative_groups.h>
    using namespace cooperative_groups;
    __device__ int total(thread_group g, int* room, int value) {
      for (int half = g.size() / 2; half > 0; half /= 2) {
        room[g.thread_rank()] = value;
        g.sync();
        if (g.thread_rank() < half) value += room[g.thread_rank() + half];
        sync(g);
      }
      return g.thread_rank() == 0 ? value : 0;
    }
    __global__ void k(int* out) {
      __shared__ int room[64];
      const int t = threadIdx.x;
      const thread_block block = this_thread_block();
      out[t] = total(block, room, t);
      out[64 + t] = total(tiled_partition<16>(block), room + t / 16 * 16, t);
      block.sync();
      out[128 + t] = total(tiled_partition(tiled_partition(block, 32), 4), room + t / 4 * 4, t);
    })"),
                                          64, 192);
  for (int t = 0; t < 64; ++t) {
    EXPECT_EQ(sums[t], t == 0 ? 2016 : 0) << t;
    EXPECT_EQ(sums[64 + t], t % 16 == 0 ? (16 * t) + 120 : 0) << t;
    EXPECT_EQ(sums[128 + t], t % 4 == 0 ? (4 * t) + 6 : 0) << t;
  }
}

TEST_P(Conformance, GroupsOfScatteredLanesWorkTogether) {
  constexpr int columns = 8;
  const std::vector<int> out = output_of(cuda(R"(#include <cooperative_groups/reduce.h>
    namespace cg = cooperative_groups;
    __global__ void k(int* out) {
      const int t = threadIdx.x;
      int* row = out + 8 * t;
      const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
      const cg::coalesced_group third = cg::labeled_partition(warp, t % 32 % 3);
      row[0] = 100 * third.size() + third.thread_rank();
      row[1] = 10 * third.meta_group_size() + third.meta_group_rank();
      row[2] = cg::reduce(third, t, cg::plus<int>());
      row[3] = third.shfl_down(t, 2);
      row[4] = third.ballot(t % 32 < 9);
      row[5] = cg::tiled_partition(third, 4).size();
      warp.sync();
      row[6] = cg::exclusive_scan(cg::binary_partition(warp, t % 2), 1);
      if (t % 5 == 0) {
        const cg::coalesced_group active = cg::coalesced_threads();
        int first = 0;
        if (active.thread_rank() == 0) first = atomicAdd(out + 8 * 64, active.size());
        row[7] = 1 + active.shfl(first, 0) + active.thread_rank();
      }
    })"),
                                         64, (64 * columns) + 1);
  std::vector<int> tickets;
  for (int t = 0; t < 64; ++t) {
    const int label = t % 32 % 3;
    const int rank = t % 32 / 3;
    const int size = label == 2 ? 10 : 11;
    const auto row = std::span(out).subspan(std::size_t{columns} * t, columns);
    EXPECT_THAT(row.first(7),
                ElementsAre((100 * size) + rank, 30 + label,
                            (size * (t - (3 * rank))) + (3 * size * (size - 1) / 2),
                            rank + 2 < size ? t + 6 : t, 7, rank < 8 ? 4 : size - 8, t % 32 / 2))
        << t;
    if (t % 5 == 0)
      tickets.push_back(row[7] - 1);
  }
  EXPECT_THAT(tickets, testing::UnorderedElementsAreArray(counting<int>(13)));
}

TEST_P(Conformance, CudaSourceMayCountOnNvccsLenience) {
  const std::string kernel = R"(__global__ void k(int* out) {
      register int i = 0;
      #pragma unroll
      const char narrowed[]{threadIdx.x + 1};
      out[i++] = sizeof(int64_t) + narrowed[0];
      out[i++] = uint8_t(-1) + int8_t(255);
      out[i++] = half(1.5f) * half(2) + half(float(__nv_bfloat16(4)));
    })";
  for (const char* start :
       {"", "typedef long long int64_t; typedef unsigned char uint8_t;\n", "#include <stdint.h>\n"})
    EXPECT_THAT(output_of(cuda("#include <cooperative_groups.h>\n" + (start + kernel)), 1, 3),
                ElementsAre(9, 254, 7))
        << start;
}

TEST_P(Conformance, CudaAtomicsCount) {
  EXPECT_THAT(output_of<unsigned>(cuda(R"(__global__ void k(unsigned* out) {
    const unsigned t = threadIdx.x;
    atomicAdd(out, t); atomicSub(out + 1, 1); atomicMax(out + 2, t); atomicMin((int*)out + 3, -int(t));
    atomicOr_block(out + 4, 1u << t % 8); atomicXor_system(out + 5, t + 1);
    atomicInc(out + 6, 6); atomicDec(out + 7, 6); atomicCAS(out + 8, 0, 42); atomicExch(out + 9, 3);
    atomicAdd((float*)out + 10, 0.5f);
    __threadfence();
  })"),
                                  100, 11),
              ElementsAre(4950, -100U, 99, -99U, 255, 100, 2, 5, 42, 3, std::bit_cast<unsigned>(50.F)));
}

TEST_P(Conformance, CudaIntegerIntrinsics) {
  expect_true({"__popc(y) == 31",
               "__popcll(y) == 63",
               "__clz(x) == 30",
               "__clz(x - 3) == 32",
               "__clzll(x) == 62",
               "__ffs(x << 4) == 5",
               "__ffs(x - 3) == 0",
               "__brev(x) == 0xC0000000",
               "__brevll(x) == 3ull << 62",
               "__mul24(y, x + (1 << 24)) == -15",
               "__umul24(x, y) == 3 * 0xFFFFFB",
               "__mulhi(y, x) == -1",
               "__umulhi(y, x) == 2",
               "__umul64hi(y, y) == -10ull",
               "__mul64hi(y, x) == -1",
               "__sad(x, y, 1) == 9",
               "__hadd(x, y) == -1",
               "__byte_perm(0x33221100 + x, 0x77665544, 0x0174) == 0x03117744",
               "__funnelshift_l(y, x, 4) == 0x3F",
               "__funnelshift_r(y, x, 36) == 0x3FFFFFFF",
               "__dp4a(y, 0x01020304, x) == 3 - 20 - 6",
               "__vaddus4(y, 0x10) == ~0u",
               "__vsub2(x, 0x10004) == ~0u",
               "__vcmpgts4(x, y) == ~0u",
               "min(x, y) == -5",
               "min(unsigned(x), y) == 3",
               "max(1ll * x, 1ll * y) == 3",
               "abs(y) == 5"});
}

TEST_P(Conformance, CudaMathIntrinsics) {
  const std::vector<std::string> conditions{
      "sizeof(sqrt(z)) == 4 && sizeof(exp(z)) == 4 && sizeof(sqrt(x)) == 8",
      "near(rsqrtf(z), 0.632455532f)",
      "near(__expf(z), 12.18249396f)",
      "near(__logf(z), 0.916290732f)",
      "near(__sinf(z), 0.598472144f)",
      "near(__powf(z, x), 15.625f)",
      "near(__fdividef(x, z), 1.2f)",
      "sinpif(z) == 1 && cospif(z) == 0 && cospi(1.0 * x) == -1",
      "near(sinpif(z / 8), 0.831469612f)",
      "near(normcdff(z), 0.993790335f)",
      "__saturatef(z) == 1",
      "abs(-z) == z",
      "__float2int_rn(z) == 2 && __float2int_ru(z) == 3",
      "__float2int_rd(-z) == -3 && __float2uint_rz(-z) == 0",
      "__float2int_rz(z * 1e30f) == 0x7FFFFFFF",
      "__double2ll_rn(z * NAN) == 0",
      "__float_as_int(z) == 0x40200000",
      "__hiloint2double(0x40080000, x - 3) == 3",
      "isinf(z / (x - 3))",
      "__fadd_rn(__fmul_rn(4097 * z, 4097 * z), -104908808.f) == 0",
      "max(z, 1.0) == 2.5"};
  const std::string near = "__device__ bool near(float a, float b) { return fabsf(a - b) < 1e-5f * b; }";
  expect_true(conditions, near);
  expect_true(conditions, "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include "
                          "<string.h>\n#include <algorithm>\nusing namespace std;\n" +
                              near);
}

TEST_P(Conformance, CudaHalvesRoundOnce) {
  SKIP_ON_OPENCL("f16 and bfloat16");
  expect_true({"__half_as_ushort(__float2half(z)) == 0x4100",
               "__half2float(__hadd(half(z), half(x))) == 5.5f", "float(half(2048) + half(x)) == 2052",
               "half(z) * 2.f == 5", "__hlt(half(y), half(x)) && half(x) > half(z)",
               "__half2int_rn(half(z)) == 2", "__hadd(x, y) == -1",
               "float(__hfma(half(x), half(683), half(0.0001f))) == 2050", "float(hsqrt(half(x * x))) == 3",
               "__hisinf(half(z * 1e5f)) == 1",
               "__high2float(__hmul2(__floats2half2_rn(x, y), __float2half2_rn(z))) == -12.5f",
               "__half22float2(-half2(x, y)).y == 5",
               "__bfloat162float(__float2bfloat16(z) * __nv_bfloat16(103)) == 258",
               "float(__hfma(__nv_bfloat16(x), 87, 1e-20f)) == 262"},
              "#include <cuda_fp16.h>\n#include <cuda_bf16.h>");
}

TEST_P(Conformance, CudaBuildOptionsReachTheCode) {
  const std::string text = "__global__ void k(float* x) { x[0] = (x[0] + 4097) * (x[1] + 4097) - 16785408; "
                           "x[1] = fmaxf(-INFINITY, expf(x[2])) / (x[2] + 2); }";
  EXPECT_THAT(output_of<float>(cuda(text, {"--fmad=false"}), 1, 3), ElementsAre(0, 0.5, 0));
  EXPECT_FLOAT_EQ(output_of<float>(cuda(text, {"--use_fast_math", "--maxrregcount", "64"}), 1, 3)[1], 0.5);
}

TEST_P(Conformance, CudaKernelsPrintAndAssert) {
  const kiln::Kernel kernel = kiln::function(
      cuda("__global__ void k(int n) {\n assert(n > 0); printf(\"%d of %u\\n\", n, blockDim.x); }"), "k");
  testing::internal::CaptureStdout();
  kernel(kiln::grid(1, 2), 7);
  kiln::synchronize();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "7 of 2\n7 of 2\n");
  kernel(kiln::grid(1, 1), 0);
  const kiln::Failure failure = failure_at_next_wait();
  EXPECT_EQ(failure.message, "assertion failed: n > 0");
  EXPECT_EQ(failure.line, 2);
  EXPECT_THAT(
      output_of(cuda("__global__ void k(int* p) { assert(++*p == 9); *p += 2; }", {"-DNDEBUG"}), 1, 1),
      ElementsAre(2));
}

TEST_P(Conformance, CudaFloatsOfEightBitsRoundAndSaturate) {
  SKIP_ON_OPENCL("f16");
  expect_true({"__nv_fp8_e4m3(z).__x == 0x42", "__nv_fp8_e5m2(y).__x == 0xC5",
               "float(__nv_fp8_e4m3(z * 7)) == 18", "float(__nv_fp8_e4m3(z * 1000)) == 448",
               "float(__nv_fp8_e4m3(x / 1024.f)) == 2 / 512.f",
               "__nv_cvt_float_to_fp8(y * 1e5f, __NV_NOSAT, __NV_E5M2) == 0xFC",
               "__half(__nv_fp8_e5m2(__half(z))) == __half(z)"},
              "#include <cuda_fp8.h>");
}

TEST_P(Conformance, CudaStdIsTheStandardLibrary) {
  EXPECT_THAT(output_of(cuda(R"(#include <cooperative_groups/scan.h>
    #include <cuda/atomic>
    #include <cuda/cmath>
    #include <cuda/pipeline>
    #include <cuda/std/array>
    __global__ void k(int* out) {
      const auto tile = cooperative_groups::tiled_partition<4>(cooperative_groups::this_thread_block());
      const cuda::std::array<int, 2> sums{inclusive_scan(tile, int(threadIdx.x)), exclusive_scan(tile, 100)};
      out[threadIdx.x] = sums[0] + sums[1];
      cuda::atomic_ref<int, cuda::thread_scope_device>(out[8]).fetch_add(cuda::ceil_div(7, 2), cuda::memory_order_relaxed);
    })"),
                        8, 9),
              ElementsAre(0, 101, 203, 306, 4, 109, 215, 322, 32));
}

TEST_P(Conformance, CudaKernelsAreSpecialised) {
  const kiln::Kernel kernel = kiln::function(cuda(R"(__global__ void k(int n, const int* x, int* y) {
    const int i = threadIdx.x + blockDim.x * blockIdx.x;
    if (i < n) y[i] += x[i + 1];
  })"),
                                             "k");
  constexpr int count = (1 << 21) - 5;
  const kiln::Array x(counting<int>(count + 1));
  const kiln::Array<int> y(count);
  for (int launch = 0; launch < 5; ++launch) {
    kernel(kiln::grid(1 << 13, 256), count, x, y);
    kiln::wait_for_variants();
  }
  ASSERT_THAT(kernel.variants(), testing::SizeIs(1));
  EXPECT_GT(kernel.variants()[0].launches, 0);
  for (int index = 0; const int value : y.to_vector())
    ASSERT_EQ(value, 5 * ++index);
}

TEST_P(Conformance, HipWarpsAreWaves) {
  const TemporaryDirectory directory;
  const kiln::Source source =
      kiln::Source::file(directory.write("k.hip", "\xEF\xBB\xBF#include <hip/hip_runtime.h>\r\n"
                                                  R"(
    __global__ void k(int* out) {
      int sum = hipThreadIdx_x;
      for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_down(sum, step);
      const int lanes = __popcll(__ballot(1));
      const int4 result = make_int4(sum, lanes, warpSize, 1) * 2 - make_int4(sum, lanes, warpSize, 0);
      if (threadIdx.x == 0) *(int4*)out = result;
    })"));
  for (const unsigned wave : wave_sizes()) {
    const kiln::Array<int> out(4);
    kiln::function(source, "k", {}, {.wavefront_size = wave})(kiln::grid(1, 64), out);
    EXPECT_THAT(out.to_vector(), ElementsAre(wave * (wave - 1) / 2, wave, wave, 2));
  }
}

} // namespace
} // namespace test
