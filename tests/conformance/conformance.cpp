#include "conformance/conformance.hpp"

#include <job/bundle.hpp>
#include <job/worker_pool.hpp>

#include <elf.h>

namespace test {
namespace {

kiln::Image compile_again(const kiln::Job& job) {
  static kiln::WorkerPool workers(1);
  return workers.compile({.job = job, .cache = {}}, tool("kiln"));
}

/// PoCL takes modules that another driver would not.
void validate_spirv(const kiln::Job& job) {
  if (job.target.isa == kiln::Isa::spirv)
    EXPECT_THAT(run({"spirv-val", TemporaryDirectory().write("k.spv", compile_again(job).code)}),
                testing::FieldsAre(0, "", ""))
        << job.description();
}

void compile_for_every_gpu(kiln::Job job) {
  const auto compile_for = [&](const char* target) {
    job.target = kiln::Target::parse(target);
    return compile_again(job);
  };
  std::vector<std::string> code_objects;
  std::string expected;
  for (const std::string chip : amd_chips)
    if (job.options.wavefront_size != 32 || !chip.starts_with("gfx9")) {
      const kiln::Image image = compile_for(chip.c_str());
      EXPECT_THAT(read_elf(image.code).undefined, testing::IsEmpty()) << job.description() << " for " << chip;
      EXPECT_THAT(image.code,
                  AllOf(Not(HasSubstr("hidden_hostcall_buffer")), Not(HasSubstr("dynamic_stack\xC3"))));
      code_objects.push_back(image.code);
      expected += "amdgcn-amd-amdhsa--" + chip + ' ' + image.info.symbol + ".kd\n";
    }
  if (!rocm_6().empty())
    EXPECT_EQ(read_with_comgr(code_objects), expected);
  job.output = kiln::Output::object;
  if (job.options.wavefront_size != 64 && has_cuda_toolkit())
    EXPECT_EQ(read_elf(compile_for("sm_90").code).machine, EM_CUDA);
}

} // namespace

void Conformance::TearDown() {
  EXPECT_NO_THROW(kiln::synchronize());
  kiln::wait_for_variants();
  if (is_opencl())
    for (const kiln::Job& job : kiln::read_recording(read_file(directory_ / "jobs"), "jobs"))
      validate_spirv(job);
  if (is_cpu())
    for (const kiln::Job& job : kiln::read_recording(read_file(directory_ / "jobs"), "jobs"))
      compile_for_every_gpu(job);
}

std::vector<unsigned> Conformance::wave_sizes() {
  const std::string target = kiln::Device::current().target();
  if (target.starts_with("sm_"))
    return {32};
  return target.starts_with("gfx9") ? std::vector{64U} : std::vector{32U, 64U};
}

} // namespace test
