// A forked child has none of its parent's threads, and no driver works in one.
#pragma once

namespace kiln::detail {

/// From now on, a child may not use Kiln.
void watch_for_fork();
bool is_forked();
/// Throws `Error` in such a child. It comes before any lock, which a vanished thread may hold.
void refuse_if_forked();

} // namespace kiln::detail
