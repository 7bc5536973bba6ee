// Needs no kiln-c++.
#include <kiln/kiln.hpp>

int from_source() { // NOLINT(misc-use-internal-linkage): called from captured.cpp
  const kiln::Array<int> out{1, 2};
  const auto source = kiln::Source::text("struct Add { template <class T> void operator()(T a, kiln::Span<T> "
                                         "y) const { y[kiln::global_id()] += a; } };");
  kiln::function(source, "Add", {"int", "kiln::Span<int>"})(kiln::threads(out.size()), 5, out);
  kiln::function(source, "Add", kiln::types<int, kiln::Span<int>>)
      .launch(kiln::threads(out.size()), {10, out});

  float on_host = 0.5F;
  kiln::atomic_add(&on_host, 1.5F);
  kiln::atomic_max(&on_host, 1.F);
  return out.to_vector()[1] + static_cast<int>(on_host);
}
