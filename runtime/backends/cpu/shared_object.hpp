#pragma once

#include <job/files.hpp>

#include <memory>
#include <string>
#include <string_view>

namespace kiln::backend {

/// A shared object that is loaded from memory.
class SharedObject {
public:
  explicit SharedObject(std::string_view bytes);

  [[nodiscard]] void* symbol(const std::string& name) const;

private:
  Descriptor file_;
  std::unique_ptr<void, int (*)(void*)> handle_;
};

} // namespace kiln::backend
