#include "conformance/conformance.hpp"
#include "tensor_core.hpp"

namespace test {
namespace {

TEST_P(Conformance, TheTensorCoreExampleAgreesWithTheHost) {
  SKIP_ON_OPENCL("f16");
  const auto halves = [](std::size_t count, unsigned seed) {
    const std::vector<int> whole = random_values(count, -8, 8, seed);
    return std::vector<kiln::half>(whole.begin(), whole.end());
  };
  const std::vector<kiln::half> a = halves(256, 1);
  const std::vector<kiln::half> b = halves(128, 2);
  std::vector<float> expected(128);
  for (std::size_t i = 0; i < expected.size(); ++i)
    for (std::size_t k = 0; k < 16; ++k)
      expected[i] += static_cast<float>(a[(i / 8 * 16) + k]) * static_cast<float>(b[(k * 8) + (i % 8)]);
  const kiln::Array<float> c(128);
  launch(kiln::grid(1, 32), TensorCoreProduct{}, kiln::Array(a), kiln::Array(b), c);
  EXPECT_EQ(c.to_vector(), expected);
  using Halves = kiln::Span<const kiln::half>;
  EXPECT_THAT(
      kiln::function(TensorCoreProduct{}, kiln::types<Halves, Halves, kiln::Span<float>>, {.target = "sm_80"})
          .image(),
      HasSubstr("mma.sync.aligned.m16n8k16"));
}

TEST_P(Conformance, AssemblyAndIntrinsicsAreChosenByTarget) {
  expect_as_host(
      [](float x) {
        using Pair = std::array<float, 2>;
        if (kiln::target_is("nvidia"))
          return kiln::device_asm<Pair>("add.f32 $0, $2, $2; neg.f32 $1, $2;", "=&f,=&f,f", x);
        if (kiln::target_is("gfx90a"))
          return Pair{kiln::device_asm<float>("v_add_f32 $0, $1, $1", "=v,v", x),
                      kiln::intrinsic<float>("llvm.amdgcn.fmed3.f32", -x, -x, 0.F)};
        if (kiln::target_is("cpu"))
          return Pair{kiln::device_asm<float>("addss $0, $0", "=x,0", x),
                      kiln::intrinsic<float>("llvm.copysign.f32", x, -x)};
        return Pair{2 * x, -x};
      },
      random_values(100, -9.F, 9.F));
}

} // namespace
} // namespace test
