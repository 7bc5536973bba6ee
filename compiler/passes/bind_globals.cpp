#include "frontend/extract.hpp"
#include "passes/ir_utilities.hpp"
#include "passes/passes.hpp"
#include "passes/primitives.hpp"

#include <llvm/Demangle/Demangle.h>

namespace kiln::compiler {

namespace {

/// Two statics of one name in one function differ only in their symbols' last number.
std::string name_of(llvm::StringRef symbol) {
  const std::string name = llvm::demangle(symbol);
  const llvm::StringRef number = symbol.substr(symbol.find_last_not_of("0123456789_") + 1);
  return symbol.starts_with("_ZZ") && !name.ends_with(std::string_view(number)) ? name + number.str() : name;
}

} // namespace

void bind_globals(Unit& unit, llvm::Module& file, std::uint32_t origin, bool is_from_source) {
  std::uint32_t index = 0;
  for (llvm::GlobalVariable& global : file.globals()) {
    if (!global.hasAttribute(global_attribute))
      continue;
    DeviceGlobal described{.origin = origin,
                           .index = index++,
                           .name = name_of(global.getAttribute(global_attribute).getValueAsString()),
                           .size = file.getDataLayout().getTypeAllocSize(global.getValueType()),
                           .initial = {}};
    // One that has no value for a device stays a host variable, which validation reports.
    if (global.isDeclaration() && is_from_source)
      continue;
    if (!global.isDeclaration() && !global.getInitializer()->isNullValue()) {
      std::optional<std::string> initial = bytes_of(global.getInitializer(), file.getDataLayout());
      if (!initial)
        continue;
      described.initial = std::move(*initial);
    }

    replace_with_query(global, [&](llvm::IRBuilder<>& builder) {
      llvm::CallInst* address = call_named(builder, primitive::global, builder.getPtrTy(),
                                           builder.getInt64(unit.info.globals.size()));
      if (global.hasAttribute(read_only_attribute))
        address->addFnAttr(llvm::Attribute::get(file.getContext(), read_only_attribute));
      return address;
    });
    unit.info.globals.push_back(std::move(described));
  }
}

} // namespace kiln::compiler
