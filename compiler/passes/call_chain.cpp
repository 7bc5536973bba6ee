#include "passes/call_chain.hpp"

#include <fmt/core.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace kiln::compiler {
namespace {

/// Walks up through users to the one function that is not internal, and lists the instructions on the way.
bool find_path(const llvm::Value& value, llvm::SmallPtrSetImpl<const llvm::Value*>& seen,
               std::vector<const llvm::Instruction*>& path) {
  if (!seen.insert(&value).second)
    return false;
  if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value)) {
    path.push_back(instruction);
    if (!instruction->getFunction()->hasLocalLinkage() || find_path(*instruction->getFunction(), seen, path))
      return true;
    path.pop_back();
    return false;
  }
  return llvm::any_of(value.users(), [&](const llvm::User* user) { return find_path(*user, seen, path); });
}

bool is_kilns_own(const llvm::DILocation& location) {
  const llvm::StringRef symbol = location.getScope()->getSubprogram()->getLinkageName();
  return location.getFilename() == "<kernel>" || symbol.starts_with("_ZN4kiln") ||
         symbol.starts_with("_ZNK4kiln");
}

Frame frame_at(const llvm::DILocation& location) {
  const llvm::DISubprogram& function = *location.getScope()->getSubprogram();
  const llvm::StringRef symbol = function.getLinkageName();
  return {.function = symbol.empty() ? function.getName().str() : llvm::demangle(symbol),
          .file = location.getFilename().str(),
          .line = location.getLine()};
}

} // namespace

std::vector<Frame> call_chain(const llvm::Value& value) {
  llvm::SmallPtrSet<const llvm::Value*, 16> seen;
  std::vector<const llvm::Instruction*> path;
  find_path(value, seen, path);

  std::vector<Frame> frames;
  for (const llvm::Instruction* instruction : path)
    for (const llvm::DILocation* location = instruction->getDebugLoc(); location;
         location = location->getInlinedAt())
      if (!is_kilns_own(*location))
        frames.push_back(frame_at(*location));
  return frames;
}

Frame user_frame(const llvm::Instruction& instruction) {
  const std::vector<Frame> frames = call_chain(instruction);
  const auto found =
      llvm::find_if(frames, [](const Frame& frame) { return !is_standard_library(frame.file); });
  return found == frames.end() ? Frame{} : *found;
}

void report(Unit& unit, const llvm::Value& where, std::string_view problem) {
  std::string text = fmt::format("error: {}", problem);
  for (const Frame& frame : call_chain(where))
    text += fmt::format("\n  in {} at {}:{}", frame.function, frame.file, frame.line);
  if (!llvm::is_contained(unit.problems, text))
    unit.problems.push_back(std::move(text));
}

std::string demangled_name(const llvm::GlobalValue& global) {
  return llvm::demangle(llvm::GlobalValue::dropLLVMManglingEscape(global.getName()));
}

} // namespace kiln::compiler
