#include "support/environment.hpp"
#include "support/process.hpp"

#include <gmock/gmock.h>

int main(int argc, char** argv) try {
  // `tools/dev asan` preloads a sanitiser, which is not for the programs that the tests start.
  unsetenv("LD_PRELOAD");
  // The tests count compiles, and must leave the user's own cache alone.
  const test::TemporaryDirectory directory;
  const test::Setting cache("KILN_CACHE_DIR", directory / "cache");
  const test::Setting pocl_cache("POCL_CACHE_DIR", directory / "pocl");
  std::optional<test::Setting> drivers;
  if (const std::filesystem::path pocl = test::prefix() / "pocl/etc/OpenCL/vendors"; exists(pocl))
    drivers.emplace("OCL_ICD_VENDORS", pocl);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
