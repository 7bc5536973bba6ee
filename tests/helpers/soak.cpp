// A million launches and 20,000 distinct kernels. It fails if memory still grows in the second half of
// either.
#include <job/resident_memory.hpp>
#include <kiln/kiln.hpp>

#include <functional>
#include <iostream>

namespace {

double resident_mebibytes() { return static_cast<double>(kiln::resident_bytes()) / (1 << 20); }

bool stays_flat(const char* what, int count, const std::function<void(int)>& step) {
  double halfway = 0;
  for (int index = 0; index < count; ++index) {
    step(index);
    if (index == count / 2)
      halfway = resident_mebibytes();
  }
  kiln::synchronize();
  const double end = resident_mebibytes();
  std::cout << count << ' ' << what << ": " << halfway << " MiB halfway, " << end << " MiB at the end\n"
            << std::flush;
  return end < 1.1 * halfway;
}

} // namespace

int main() try {
  const kiln::Array<long> total(1);
  const auto adding = [](const std::string& amount) {
    return kiln::function(
        kiln::Source::text("void k(int n, kiln::Span<long> total, kiln::Span<int>) { total[0] += " + amount +
                           "; }"),
        "k", {"int", "kiln::Span<long>", "kiln::Span<int>"});
  };
  constexpr long launches = 1'000'000;
  constexpr long kernels = 20'000;
  const kiln::Kernel one = adding("n");
  const auto launch = [&](const kiln::Kernel& kernel, int index) {
    kernel(kiln::threads(1), index, total, kiln::Array<int>::uninitialized(1 + (index % 1000)));
  };
  const bool launches_are_flat = stays_flat("launches", launches, [&](int index) { launch(one, index); });
  const bool kernels_are_flat =
      stays_flat("kernels", kernels, [&](int index) { launch(adding(std::to_string(index)), index); });
  const bool is_right = total.get(0) == ((launches * (launches - 1)) + (kernels * (kernels - 1))) / 2;
  return launches_are_flat && kernels_are_flat && is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
