// What must hold on each AMD chip that Kiln is tested for.
#include "support/environment.hpp"
#include "support/images.hpp"
#include "support/matchers.hpp"

#include <kiln/kiln.hpp>

#include <map>

namespace test {
namespace {

class GcnChip : public testing::TestWithParam<const char*> {
protected:
  static std::string chip() { return GetParam(); }
  static bool is_one_of(std::initializer_list<std::string> chips) {
    return std::ranges::count(chips, chip()) != 0;
  }

  static kiln::Kernel kernel(const std::string& source, const kiln::TypeNames& types,
                             kiln::Options options = {}) {
    options.target = chip();
    return kiln::hipfunction(kiln::Source::text(source), "k", types, options);
  }
  static std::string assembly(const std::string& source, const kiln::TypeNames& types,
                              const kiln::Options& options = {}) {
    return kernel(source, types, options).stages().back().code;
  }
};

INSTANTIATE_TEST_SUITE_P(, GcnChip, testing::ValuesIn(amd_chips),
                         [](const auto& instance) { return instance.param; });

TEST_P(GcnChip, HasItsElfFlags) {
  const std::map<std::string, unsigned> flags{{"gfx906", 0x52F}, {"gfx908", 0x530}, {"gfx90a", 0x53F},
                                              {"gfx942", 0x54C}, {"gfx950", 0x54F}, {"gfx1030", 0x36},
                                              {"gfx1100", 0x41}, {"gfx1201", 0x4E}};
  EXPECT_EQ(read_elf(kernel("void k() {}", {}).image()).flags, flags.at(chip()));
}

TEST_P(GcnChip, TheWaveSizeReachesTheMetadataAndTheKernel) {
  const auto with_wave = [](unsigned size) {
    return assembly("void k(int* p) { *p = 0x7700 + kiln::wave_size(); }", {"int*"},
                    {.wavefront_size = size});
  };
  const auto is_32 = AllOf(HasSubstr(".wavefront_size: 32"), HasSubstr("0x7720"));
  const auto is_64 = AllOf(HasSubstr(".wavefront_size: 64"), HasSubstr("0x7740"));
  EXPECT_THAT(with_wave(64), is_64);
  if (chip().starts_with("gfx9")) {
    EXPECT_THAT(with_wave(0), is_64);
    EXPECT_EQ(MESSAGE_OF(kiln::CompileError, with_wave(32)), chip() + " has no wavefront size of 32");
  } else {
    EXPECT_THAT((std::array{with_wave(0), with_wave(32)}), Each(is_32));
  }
}

TEST_P(GcnChip, APlainKernelHasOneArgumentGlobalAccessesAndNoScratch) {
  EXPECT_THAT(assembly("void k(char c, kiln::Span<float> x) { x[kiln::global_id()] *= c; }",
                       {"char", "kiln::Span<float>"}, {.max_threads = 256, .min_threads = 64}),
              AllOf(ContainsRegex(".offset: +0\n +.size: +104\n +.value_kind: +by_value"),
                    HasSubstr(".max_flat_workgroup_size: 256"), HasSubstr("global_load"),
                    HasSubstr("global_store"), Not(HasSubstr("flat_load_b32")),
                    Not(HasSubstr("flat_load_dword ")), HasSubstr(".private_segment_fixed_size: 0\n")));
  EXPECT_THAT(assembly(failing_kernel, {"kiln::Span<int>"}), HasSubstr(".private_segment_fixed_size: 0\n"));
}

TEST_P(GcnChip, FloatAtomicsAreTheInstructionOrALoop) {
  const auto is_instruction = [](const char* address, std::optional<bool> is_unsafe,
                                 const char* scope = "device") {
    const std::string code =
        assembly(std::string("kiln::Global<float[64]> sums; void k(float* x) { kiln::atomic_add(") + address +
                     " + kiln::global_id(), 1.f, kiln::Scope::" + scope + "); }",
                 {"float*"}, {.unsafe_fp_atomics = is_unsafe});
    EXPECT_EQ(count_of("atomic_add_f32", code) + count_of("atomic_cmpswap", code), 1);
    return count_of("atomic_add_f32", code) == 1;
  };
  const bool has_instruction = !is_one_of({"gfx906", "gfx1030"});
  EXPECT_EQ(is_instruction("x", true), has_instruction);
  EXPECT_FALSE(is_instruction("x", false));
  // These chips' instruction is safe in any memory, within the device.
  EXPECT_EQ(is_instruction("x", std::nullopt), is_one_of({"gfx942", "gfx950", "gfx1201"}));
  EXPECT_FALSE(is_instruction("x", std::nullopt, "system"));
  EXPECT_EQ(is_instruction("*sums", std::nullopt), has_instruction);
}

TEST_P(GcnChip, ResourcesAgreeWithLlvmsOwnReport) {
  for (const int values : {1, 70, 150}) {
    const kiln::Kernel compiled = kernel("constexpr int n = " + std::to_string(values) + R"(;
      void k(volatile float* p) {
        const auto cells = kiln::shared<float, n == 1 ? 10000 : 64>();
        float v[n];
        _Pragma("unroll") for (int i = 0; i < n; ++i) v[i] = p[i + kiln::thread_id()];
        _Pragma("unroll") for (int i = 0; i < n; ++i) p[i] = cells.data()[int(p[i])] += v[i];
      })",
                                         {"float*"}, {.max_threads = 256});
    const kiln::Resources used = compiled.resources().value_or(kiln::Resources{});
    const int most_waves = is_one_of({"gfx906", "gfx908"}) ? 10 : 8 * (chip().starts_with("gfx9") ? 1 : 2);
    EXPECT_THAT(
        compiled.stages().back().code,
        AllOf(ContainsRegex(".vgpr_count: +" + std::to_string(used.registers) + '\n'),
              HasSubstr("LDSByteSize: " + std::to_string(used.shared_bytes)),
              HasSubstr("ScratchSize: " + std::to_string(used.scratch_bytes)),
              HasSubstr("Occupancy: " + std::to_string(std::lround(used.occupancy.value_or(0) * most_waves)) +
                        '\n')));
  }
}

/// LLVM turns these into calls such as `ldexp`, which the source does not call.
constexpr const char* late_math = "void k(double* x, int n) { x[0] = __builtin_pow(10, x[1]) + "
                                  "__builtin_exp2(n) + __builtin_pow(8, x[2]); }";

TEST_P(GcnChip, OnlyTheMathThatIsNeededIsLinked) {
  const kiln::Kernel compiled = kernel(late_math, {"double*", "int"}, {.fast_math = true});
  EXPECT_THAT(read_elf(compiled.image()).undefined, testing::IsEmpty());
  EXPECT_THAT(compiled.stages()[2].code, AllOf(HasSubstr("__ocml_ldexp_f64"), Not(HasSubstr("__ocml_sin"))));
}

TEST_P(GcnChip, WorksWithRocm6sLibrariesAndComgr) {
  SKIP_WITHOUT_ROCM_6();
  const Setting rocm("ROCM_PATH", rocm_6());
  for (const char* version : {"5", "6"})
    EXPECT_EQ(
        read_with_comgr({compile(late_math, "double*, int", chip(), {"--code-object-version", version})}),
        "amdgcn-amd-amdhsa--" + chip() + " kiln_k.kd\n");
}

} // namespace
} // namespace test
