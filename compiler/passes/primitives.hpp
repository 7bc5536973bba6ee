// The functions of <kiln/primitives.hpp>, as the passes see them.
#pragma once

#include <job/abi.hpp>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <array>
#include <cstdint>

namespace kiln::compiler {
namespace primitive {

inline constexpr llvm::StringRef global_id = "kiln_global_id";
/// The low half of the global id. `flatten` introduces it.
inline constexpr llvm::StringRef narrow_global_id = "kiln_narrow_global_id";
inline constexpr llvm::StringRef thread_id = "kiln_thread_id";
inline constexpr llvm::StringRef block_id = "kiln_block_id";
inline constexpr llvm::StringRef block_size = "kiln_block_size";
inline constexpr llvm::StringRef grid_size = "kiln_grid_size";
inline constexpr llvm::StringRef barrier = "kiln_barrier";
/// Takes a size until `place_shared`, and an offset after it.
inline constexpr llvm::StringRef shared = "kiln_shared";
inline constexpr llvm::StringRef dynamic_shared = "kiln_dynamic_shared";
inline constexpr llvm::StringRef dynamic_shared_bytes = "kiln_dynamic_shared_bytes";
inline constexpr llvm::StringRef scoped = "kiln_scoped";
inline constexpr llvm::StringRef fence = "kiln_fence";
inline constexpr llvm::StringRef pause = "kiln_pause";
inline constexpr llvm::StringRef wave_size = "kiln_wave_size";
inline constexpr llvm::StringRef lane_id = "kiln_lane_id";
inline constexpr llvm::StringRef shuffle = "kiln_shuffle";
inline constexpr llvm::StringRef ballot = "kiln_ballot";
inline constexpr llvm::StringRef target_is = "kiln_target_is";
inline constexpr llvm::StringRef limit = "kiln_limit";
inline constexpr llvm::StringRef tuned = "kiln_tuned";
inline constexpr llvm::StringRef native = "kiln_native";
inline constexpr llvm::StringRef index_error = "kiln_index_error";
inline constexpr llvm::StringRef fail = "kiln_fail";
inline constexpr llvm::StringRef heap = "kiln_heap";
inline constexpr llvm::StringRef mailbox = "kiln_mailbox";
/// The address of a `kiln::Global`, by its place in `KernelInfo::globals`.
inline constexpr llvm::StringRef global = "kiln_global";
/// What `place_resources` turns those three into: the address at an offset in the argument block.
inline constexpr llvm::StringRef resource = "kiln_resource";
/// How far an address on the stack is from the kernel's own frame.
inline constexpr llvm::StringRef stack_depth = "kiln_stack_depth";
/// Stands before a call that may throw to a handler which carries on.
inline constexpr llvm::StringRef catch_resumes = "kiln_catch_resumes";
/// Takes the text with which validation refuses it.
inline constexpr llvm::StringRef unsupported = "kiln_unsupported";

/// Those whose result depends only on their operands and on the thread.
inline constexpr std::array queries{
    global_id,      narrow_global_id,     thread_id, block_id, block_size, grid_size, shared,
    dynamic_shared, dynamic_shared_bytes, wave_size, lane_id,  heap,       mailbox,   global,
    resource,       stack_depth};
inline constexpr std::array failures{index_error, fail};
/// Those that threads must reach together.
inline constexpr std::array collectives{barrier, shuffle, ballot};
inline constexpr std::array block_operations{barrier,   shuffle,  ballot,         lane_id,
                                             wave_size, shared,   dynamic_shared, dynamic_shared_bytes,
                                             thread_id, block_id, block_size,     grid_size};
inline constexpr std::array others{scoped, fence,  pause,         target_is,  limit,
                                   tuned,  native, catch_resumes, unsupported};

} // namespace primitive

inline bool is_primitive(llvm::StringRef name) {
  return llvm::is_contained(primitive::queries, name) || llvm::is_contained(primitive::failures, name) ||
         llvm::is_contained(primitive::collectives, name) || llvm::is_contained(primitive::others, name);
}

/// Marks the intrinsics and assembly that a kernel asked for by name, unlike the host's.
inline constexpr llvm::StringRef native_attribute = "kiln.native";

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
  std::uint32_t lane_id;
  const std::byte* arguments;
  std::byte* static_shared;
  std::byte* dynamic_shared;
  /// Tells a caller to return too.
  bool failed;
};

} // namespace kiln::compiler
