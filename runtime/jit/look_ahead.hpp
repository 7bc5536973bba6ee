#pragma once

#include "jit/background.hpp"

#include <map>
#include <mutex>
#include <set>

namespace kiln::detail {

class ContextState;

/// A program that needs two kernels of a CUDA or HIP source mostly needs them all, and asks for one at a
/// time. So each of its requests has idle cores compile the kernels that follow.
class LookAhead {
public:
  /// As `obtain_image`.
  LoadedImage obtain(const Job& job, ContextState& context, backend::Device& device);

private:
  /// The kernels of one source, with one set of options.
  struct Family {
    Hash key;
    /// Until one has been compiled, the rest are likely to be on disk too.
    bool is_cold = false;
    std::optional<std::vector<std::string>> names = {};
    /// Those asked for or started.
    std::set<std::string> seen = {};
    std::size_t requests = 0;
    std::size_t starts = 0;
  };
  using Compiles = std::map<std::pair<Hash, std::string>, BackgroundCompile>;

  Compiles::node_type note_request(const Hash& family, const Job& job, ContextState& context,
                                   backend::Device& device);
  void start_more(const Job& job, ContextState& context, backend::Device& device);

  std::mutex mutex_;
  Family family_;
  /// Those of an earlier family run on, since a cancelled one ends its worker.
  Compiles compiles_;
};

} // namespace kiln::detail
