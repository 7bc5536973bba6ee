// Variants against the general kernel, bit for bit.
#include "conformance/conformance.hpp"
#include "support/random_kernel.hpp"

#include <job/environment.hpp>

#include <bit>
#include <cmath>

namespace test {
namespace {

struct Inputs {
  int width;
  int height;
  /// How many threads at the end have nothing to do.
  int idle;
  int r;
  float a;
  float b;
  /// In elements, from an aligned address.
  std::size_t offset;
  /// Whether `x` is `y`.
  bool is_in_place;

  static Inputs draw(std::mt19937& random) {
    const auto among = [&](std::initializer_list<int> choices) {
      return choices.begin()[random() % choices.size()];
    };
    std::uniform_real_distribution<float> number(0.3F, 3);
    const int height = among({1, 1, 8, 11});
    return {.width = height == 1 ? among({2048, 4096, 3001, 3076}) : among({128, 256, 250}),
            .height = height,
            .idle = among({0, 0, 1, 6}),
            .r = among({1, 2, 3}),
            .a = number(random),
            .b = number(random),
            .offset = static_cast<std::size_t>(among({0, 0, 0, 1})),
            .is_in_place = random() % 3 == 0};
  }
};

std::vector<std::uint32_t> result_of(const kiln::Kernel& kernel, const Inputs& inputs) {
  const int n = (inputs.width * inputs.height) - inputs.idle;
  const std::size_t part = (n + 7) / 4 * std::size_t{4};
  const kiln::Array table(random_values<float>(5 * part, -2, 2, 1));
  const kiln::Array memory(random_values<float>(3 * part, -2, 2, 2));
  const auto span = [&](std::size_t index) { return memory.subspan((index * part) + inputs.offset, n); };
  kernel(kiln::threads(inputs.width, inputs.height), n, inputs.width, inputs.r, inputs.a, inputs.b, table,
         span(inputs.is_in_place ? 1 : 0), span(1), span(2));
  std::vector<std::uint32_t> bits;
  for (const float value : memory.to_vector())
    bits.push_back(std::isnan(value) ? 1 : std::bit_cast<std::uint32_t>(value));
  return bits;
}

/// Returns whether a variant gave a thread several ids.
bool compare_variants(unsigned seed) {
  const std::string text = random_kernel(seed);
  SCOPED_TRACE("seed " + std::to_string(seed) + '\n' + text);
  const kiln::Source source = kiln::Source::text(text);
  const kiln::Kernel general = kiln::function(source, "kernel", random_kernel_types(), {.specialize = false});
  const kiln::Kernel kernel = kiln::function(source, "kernel", random_kernel_types());
  std::mt19937 random(seed);
  Inputs inputs = Inputs::draw(random);
  // For odd seeds the size keeps changing, so that the variant has to check it.
  for (int launch = 0; launch < 32; ++launch, inputs.idle += seed % 2 == 0 ? 0 : 4)
    result_of(kernel, inputs);
  kiln::wait_for_variants();

  Inputs in_place = inputs;
  in_place.is_in_place = !inputs.is_in_place;
  Inputs moved = inputs;
  moved.offset = 1 - inputs.offset;
  for (const Inputs& trial : {inputs, in_place, moved, Inputs::draw(random)})
    EXPECT_TRUE(result_of(kernel, trial) == result_of(general, trial));
  const std::vector<kiln::Variant> variants = kernel.variants();
  EXPECT_TRUE(variants.size() == 1 && (variants[0].launches > 0 || variants[0].is_rejected));
  return !variants.empty() && variants[0].ids_per_thread > 1;
}

TEST_P(Conformance, AVariantAgreesAfterACallThatStaysAndADivisionByZero) {
  const kiln::Kernel kernel = kiln::function(kiln::Source::text(R"(
    [[gnu::noinline]] int shifted(int x) { return x + kiln::global_id(); }
    void k(float zero, const float* x, int* out) {
      out[2 * kiln::global_id()] = shifted(5);
      out[2 * kiln::global_id() + 1] = int(x[kiln::global_id()] / zero);
    })"),
                                             "k", {"float", "const float*", "int*"});
  const kiln::Array<float> x{1, -1};
  const auto result = [&] {
    const kiln::Array<int> out(4);
    kernel(kiln::threads(2), 0.F, x.data(), out.data());
    return out.to_vector();
  };
  const std::vector<int> general = result();
  EXPECT_THAT(general, ElementsAre(5, testing::_, 6, testing::_));
  for (int launch = 0; launch < 32; ++launch)
    result();
  kiln::wait_for_variants();
  EXPECT_EQ(result(), general);
  EXPECT_THAT(kernel.variants(), testing::SizeIs(1));
}

TEST_P(Conformance, VariantsOfRandomKernelsComputeTheSameBits) {
  const Setting no_recording("KILN_RECORD", "");
  // On so small a device, these launches have threads to spare.
  const kiln::Context small(
      {.limits = {{kiln::Limit::multiprocessors, 1}, {kiln::Limit::multiprocessor_threads, 256}}});
  small.select(GetParam());
  const unsigned first = kiln::number_setting("KILN_TEST_SEED", 0);
  unsigned coarsened = 0;
  for (unsigned seed = first; seed < first + 40; ++seed)
    coarsened += compare_variants(seed) ? 1 : 0;
  EXPECT_EQ(coarsened > 0, !is_cpu() && !is_opencl());
  kiln::Device::select(GetParam());
}

} // namespace
} // namespace test
