#include "core/print.hpp"

#include <abi/print_format.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace kiln::detail {
namespace {

/// A kernel wrote the message, so it may end anywhere. Past its end all is zero.
class Reader {
public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t word() {
    std::uint64_t value = 0;
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
  }

  std::string text() {
    std::string value(rest_.substr(0, rest_.find('\0')));
    rest_.remove_prefix(std::min(value.size() + 1, rest_.size()));
    return value;
  }

private:
  std::string_view rest_;
};

int print_conversion(const abi::Conversion& conversion, std::span<const std::uint64_t> arguments,
                     Reader& strings) {
  const std::string format(conversion.begin, conversion.end);
  const auto print = [&](auto value) {
    const auto star = [&](unsigned index) { return static_cast<int>(arguments[index]); };
    if (conversion.stars == 2)
      return std::printf(format.c_str(), star(0), star(1), value);
    return conversion.stars == 1 ? std::printf(format.c_str(), star(0), value)
                                 : std::printf(format.c_str(), value);
  };
  const std::uint64_t value = arguments[conversion.stars];
  if (conversion.letter == 's')
    return print(strings.text().c_str());
  if (abi::is_one_of(conversion.letter, "fFeEgGaA"))
    return print(std::bit_cast<double>(value));
  if (conversion.letter == 'p')
    return print(std::bit_cast<const void*>(value));
  return conversion.is_64_bits ? print(value) : print(static_cast<unsigned>(value));
}

} // namespace

int print_message(std::string_view message) {
  Reader reader(message);
  std::vector<std::uint64_t> words(std::min(reader.word(), message.size()));
  std::ranges::generate(words, [&] { return reader.word(); });
  const std::string format = reader.text();

  std::span<const std::uint64_t> arguments = words;
  std::size_t printed = 0;
  const auto write = [&](const char* begin, const char* end) {
    printed += std::fwrite(begin, 1, end - begin, stdout);
  };
  flockfile(stdout);
  for (const char* next = format.c_str(); *next != 0;) {
    const abi::Conversion conversion = abi::next_conversion(next);
    write(next, conversion.begin);
    if (conversion.letter == 0 || conversion.arguments() > arguments.size())
      write(conversion.begin, conversion.end);
    else if (conversion.letter == '%')
      write(conversion.begin + 1, conversion.end);
    else
      printed += std::max(print_conversion(conversion, arguments, reader), 0);
    arguments = arguments.subspan(std::min<std::size_t>(conversion.arguments(), arguments.size()));
    next = conversion.end;
  }
  funlockfile(stdout);
  return static_cast<int>(printed);
}

} // namespace kiln::detail
