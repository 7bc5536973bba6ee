// lld and NVIDIA's tools, which work on files.
#pragma once

#include <kiln/error.hpp>
#include <kiln/resources.hpp>

#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace kiln::compiler {

std::unique_ptr<llvm::MemoryBuffer> read_whole_file(const std::filesystem::path& path);

/// Links a shared object that has no undefined symbol, other than those `libraries` define.
std::string link_shared_object(std::string_view object, const std::vector<std::string>& libraries = {});

/// There is no ptxas, or it does not know the processor.
struct NoAssembler : CompileError {
  using CompileError::CompileError;
};

struct Cubin {
  std::string cubin;
  Resources resources;
};

Cubin assemble_ptx(std::string_view ptx, const std::string& processor, bool is_relocatable = false);
/// Without nvdisasm, a comment that says so.
std::string disassemble_cubin(std::string_view cubin);

} // namespace kiln::compiler
