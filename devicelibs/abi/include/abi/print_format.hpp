// printf's formats. A kernel reads one to find the strings it must send, and the host to print them.
#pragma once

#include <cstddef>

namespace kiln::abi {

struct Conversion {
  /// From the percent sign to past the letter. Both are the format's end if it has no more conversions.
  const char* begin = nullptr;
  const char* end = nullptr;
  /// Zero for what Kiln does not print, which is left as text.
  char letter = 0;
  /// A width or precision that is a star takes an argument.
  unsigned stars = 0;
  bool has_star_precision = false;
  std::size_t precision = ~std::size_t{};
  bool is_64_bits = false;

  [[nodiscard]] constexpr unsigned arguments() const { return letter == 0 || letter == '%' ? 0 : stars + 1; }
};

constexpr bool is_one_of(char character, const char* set) {
  while (*set != 0 && *set != character)
    ++set;
  return *set != 0;
}

constexpr Conversion next_conversion(const char* text) {
  while (*text != 0 && *text != '%')
    ++text;
  Conversion found{.begin = text, .end = text};
  if (*text == 0)
    return found;

  const auto take = [&](const char* set) {
    const bool matches = is_one_of(*text, set);
    text += static_cast<int>(matches);
    return matches;
  };
  const auto take_number = [&] {
    std::size_t number = 0;
    while (take("0123456789"))
      number = (number * 10) + (text[-1] - '0');
    return number;
  };
  for (++text; take("-+ #0'");) {
  }
  if (take("*"))
    ++found.stars;
  else
    take_number();
  if (take(".")) {
    found.has_star_precision = take("*");
    found.stars += found.has_star_precision ? 1 : 0;
    found.precision = found.has_star_precision ? 0 : take_number();
  }
  const char* modifier = text;
  if (take("h"))
    take("h");
  else if (take("l"))
    take("l");
  else
    take("zjt");
  found.is_64_bits = text != modifier && *modifier != 'h';
  const bool is_plain_or_long = text == modifier || (text == modifier + 1 && *modifier == 'l');
  if (take("diouxX") || (is_plain_or_long && take("fFeEgGaA")) || (text == modifier && take("csp")) ||
      (text == found.begin + 1 && take("%")))
    found.letter = text[-1];
  found.end = text;
  return found;
}

} // namespace kiln::abi
