#pragma once

#include <kiln/options.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::tool {

enum class Emit : std::uint8_t { by_name, llvm, assembly, object, bundle, linkable };

/// Each of the kernels, for each of the lists of types.
struct KernelGroup {
  std::vector<std::string> kernels;
  std::vector<std::string> type_lists;
};

struct CompileRequest {
  std::vector<std::string> inputs;
  std::vector<KernelGroup> groups;
  std::vector<std::string> targets;
  Emit emit = Emit::by_name;
  std::string output = "-";
  std::string depfile;
  std::vector<std::string> link;
  SourceOptions source;
  Options options;
  bool is_device_function = false;
  unsigned workers = 0;
  bool is_quiet = false;
};

/// Throws `Error`, and has then written nothing.
void compile(const CompileRequest& request);

} // namespace kiln::tool
