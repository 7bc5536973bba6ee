// The functions of <kiln/primitives.hpp>, as the passes see them.
#pragma once

#include <job/abi.hpp>

#include <llvm/ADT/StringRef.h>

#include <array>
#include <cstdint>

namespace kiln::compiler {
namespace primitive {

inline constexpr llvm::StringLiteral global_id = "kiln_global_id";
/// The low half of the global id. `flatten` introduces it.
inline constexpr llvm::StringLiteral narrow_global_id = "kiln_narrow_global_id";
inline constexpr llvm::StringLiteral thread_id = "kiln_thread_id";
inline constexpr llvm::StringLiteral block_id = "kiln_block_id";
inline constexpr llvm::StringLiteral block_size = "kiln_block_size";
inline constexpr llvm::StringLiteral grid_size = "kiln_grid_size";
inline constexpr llvm::StringLiteral barrier = "kiln_barrier";
/// Takes a size and an alignment until `place_shared`, and an offset and an alignment after it.
inline constexpr llvm::StringLiteral shared = "kiln_shared";
inline constexpr llvm::StringLiteral dynamic_shared = "kiln_dynamic_shared";
inline constexpr llvm::StringLiteral dynamic_shared_bytes = "kiln_dynamic_shared_bytes";
inline constexpr llvm::StringLiteral scoped = "kiln_scoped";
inline constexpr llvm::StringLiteral index_error = "kiln_index_error";
inline constexpr llvm::StringLiteral fail = "kiln_fail";

/// Those whose result depends only on their operands and on the thread.
inline constexpr std::array queries{global_id, narrow_global_id, thread_id,
                                    block_id,  block_size,       grid_size,
                                    shared,    dynamic_shared,   dynamic_shared_bytes};
inline constexpr std::array failures{index_error, fail};
inline constexpr std::array block_operations{barrier,   shared,   dynamic_shared, dynamic_shared_bytes,
                                             thread_id, block_id, block_size,     grid_size};

} // namespace primitive

/// Marks the compare-and-swap with which a thread claims its stream's failure record.
inline constexpr llvm::StringLiteral failure_claim_metadata = "kiln.failure";

/// A target's kernel fills this in for each thread. Where every call is inlined, it dissolves into registers.
struct ThreadContext {
  const abi::LaunchHeader* header;
  std::array<std::uint64_t, 3> global_id;
  /// The low half of `global_id`, which a GPU computes faster than the whole.
  std::array<std::uint32_t, 3> narrow_global_id;
  std::array<std::uint32_t, 3> thread_id;
  std::array<std::uint32_t, 3> block_id;
  std::byte* static_shared;
  std::byte* dynamic_shared;
  /// Tells a caller to return too.
  bool failed;
};

} // namespace kiln::compiler
