#include "support/random_function.hpp"

#include <array>
#include <random>

namespace test {
namespace {

constexpr std::string_view prelude = R"(
using Word = unsigned long;
struct Mixed { signed char tiny; unsigned low : 5; int high : 19; short pair[2]; double real; Word wide; };
inline Mixed turn(Mixed in, Word by) { in.high ^= by & 0xFFFF; in.wide += in.low * by; in.pair[by & 1] = in.tiny; return in; }
inline void order(Word& p, Word& q) { if (p > q) { const Word old = p; p = q; q = old; } }
template <class T> Word divide(T p, T q) { return q == 0 || q == T(-1) ? p : Word(p / q) * 3 + Word(p % q); }
inline Word compute(Word x, Word u, const unsigned* table) {
  Word v[6] = {x, u, x >> 7, 1, x * u, table[x % 64]};
  Word w = x ^ u;
  Mixed m{-3, 7, -9, {1, 2}, 0.5, u};
)";

constexpr std::string_view ending = R"(
  for (const Word part : v) w = w * 31 + part;
  return w + m.tiny + m.low + m.high + m.pair[0] * 5 + m.pair[1] + Word(m.real) + m.wide;
})";

// In these, `E` is an expression, `S` a statement, `T` an integer type and `L` a variable. A `$` is a depth.
constexpr auto leaves = std::to_array<std::string_view>(
    {"x", "u", "w", "L", "L", "3", "0x8000000000000001", "u % 5", "m.high", "m.tiny", "m.pair[w & 1]"});
constexpr auto operations =
    std::to_array<std::string_view>({"E + E",
                                     "E - E",
                                     "E * E",
                                     "E ^ E",
                                     "E & E",
                                     "E | ~E",
                                     "E << E % 64",
                                     "E >> E % 64",
                                     "(T)E >> E % 8",
                                     "(T)E",
                                     "divide<T>(E, E)",
                                     "divide<T>(E, u % 23)",
                                     "divide<T>(E, 10)",
                                     "(T)E < (T)E",
                                     "E % 3 ? E : E",
                                     "E % 2 && E % 3",
                                     "table[E % 64]",
                                     "v[E % 6]",
                                     "__builtin_popcountl(E)",
                                     "__builtin_clzl(E | 1)",
                                     "__builtin_bswap32(E)",
                                     "long(float(short(E)) * float(E % 128) + 0.5f)",
                                     "long(double(int(E)) * 0.25 - double(E % 1000))"});
constexpr auto statements = std::to_array<std::string_view>(
    {"L = E;", "L += E;", "w ^= E;", "v[E % 6] = E;", "m.low = E; m.high = E; m.tiny = E;",
     "m.real = E % 4096;", "m = turn(m, E);", "order(L, v[E % 6]);", "if (E % 16 == 0) return E;",
     "__builtin_memmove(v + 1, v, E % 33);", "reinterpret_cast<unsigned char*>(v)[E % 48] = E;"});
constexpr auto compounds = std::to_array<std::string_view>(
    {"if (E & 4) { S } else { S }", "for (Word i$ = 0, n$ = E % 7; i$ < n$; ++i$) { w += i$; S }",
     "for (int i$ = 0; i$ < int(u % 5); ++i$) { S if (E % 5 == 0) break; S }",
     "for (int i$ = 3; i$-- > 0;) { if (E & 1) continue; S }",
     "switch (E % 5) { case 0: { S } case 1: { S break; } case 3: break; default: { S } }",
     "w += [&, x]() -> Word { S return E; }();"});
constexpr auto types = std::to_array<std::string_view>(
    {"signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "Word"});
constexpr auto variables = std::to_array<std::string_view>({"v[0]", "v[1]", "v[2]", "v[5]", "m.wide"});

class Writer {
public:
  explicit Writer(unsigned seed) : random_(seed) {}

  std::string expand(std::string_view pattern, int depth) {
    std::string text;
    for (const char letter : pattern)
      if (letter == 'E')
        text += "((Word)(" +
                expand(depth <= 0 || random_() % 4 == 0 ? pick(leaves) : pick(operations), depth - 1) + "))";
      else if (letter == 'S')
        text += (depth > 1 && random_() % 2 == 0 ? expand(pick(compounds), depth - 1)
                                                 : expand(pick(statements), 3)) +
                '\n';
      else if (letter == 'T')
        text += pick(types);
      else if (letter == 'L')
        text += pick(variables);
      else if (letter == '$')
        text += std::to_string(depth);
      else
        text += letter;
    return text;
  }

private:
  template <std::size_t Count> std::string_view pick(const std::array<std::string_view, Count>& choices) {
    return choices[random_() % Count];
  }

  std::mt19937 random_;
};

} // namespace

std::string random_function(unsigned seed) {
  return std::string(prelude) + Writer(seed).expand("SSSSSS", 3) + std::string(ending);
}

} // namespace test
