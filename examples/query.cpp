// A query engine's inner loop. The scan is compiled into this program, and the filter is typed at run time:
//   query 'price * quantity > 900 && region != 2'
#include <kiln/algorithm.hpp>
#include <kiln/kiln.hpp>

#include <iostream>
#include <random>

/// Defined by the query, and inlined into the scan.
bool is_wanted(float price, int quantity, int region); // NOLINT(misc-use-internal-linkage)

namespace {

struct Totals {
  long rows = 0;
  double revenue = 0;

  Totals operator+(const Totals& other) const { return {rows + other.rows, revenue + other.revenue}; }
};

template <class T, class Distribution> kiln::Array<T>
random_column(std::size_t rows, Distribution distribution, unsigned seed) {
  std::mt19937 generator(seed);
  std::vector<T> values(rows);
  std::ranges::generate(values, [&] { return distribution(generator); });
  return kiln::Array(values);
}

} // namespace

int main(int argc, char** argv) try {
  constexpr std::size_t rows = 1 << 20;
  const auto price = random_column<float>(rows, std::uniform_real_distribution<float>(1, 100), 1);
  const auto quantity = random_column<int>(rows, std::uniform_int_distribution(1, 20), 2);
  const auto region = random_column<int>(rows, std::uniform_int_distribution(0, 7), 3);

  // The filter is C++, and runs with this program's rights. Take it only from those who may run code.
  const std::string filter = argc > 1 ? argv[1] : "price * quantity > 900 && region != 2";
  const kiln::Source definition = kiln::Source::text(
      "bool is_wanted(float price, int quantity, int region) { return\n#line 1 \"filter\"\n" + filter +
      "\n; }");

  constexpr std::size_t threads = 1 << 14;
  const kiln::Array<Totals> parts(threads);
  const auto scan = [=] {
    Totals own;
    for (std::size_t row = kiln::global_id(); row < rows; row += threads)
      if (is_wanted(price[row], quantity[row], region[row]))
        own = own + Totals{1, static_cast<double>(price[row]) * quantity[row]};
    parts[kiln::global_id()] = own;
  };
  kiln::function(scan, kiln::types<>, {.link = {definition}})(kiln::threads(threads));
  const Totals totals = kiln::reduce(parts);
  std::cout << totals.rows << " of " << rows << " rows, with a revenue of " << totals.revenue << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
