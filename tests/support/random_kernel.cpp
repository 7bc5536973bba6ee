#include "support/random_kernel.hpp"

#include <fmt/core.h>

#include <random>

namespace test {
namespace {

/// Expands templates, in which `F` is any float, `U` one that all threads share, and `I` an index into
/// `table`.
class Writer {
public:
  explicit Writer(unsigned seed) : random_(seed) {}

  std::string expand(std::string_view pattern, int depth) {
    std::string text;
    for (const char letter : pattern)
      if (letter == 'F')
        text += '(' + expand(depth <= 0 || random_() % 5 == 0 ? leaf() : operation(), depth - 1) + ')';
      else if (letter == 'U')
        text += '(' + expand(shared(), depth) + ')';
      else if (letter == 'I')
        text += pick({"i", "i + r", "i + width * r", "i % width", "i / width", "2 * i", "r", "n - 1 - i",
                      "int(__builtin_fabsf(table[i]) * 9)"});
      else
        text += letter;
    return text;
  }

  std::string_view statement() {
    constexpr std::string_view nested_loops = "for (int k = 0; k < r; ++k) for (int j = 0; j < r; ++j) "
                                              "v += table[i + k * width + j] * table[k * r + j];";
    return pick({"v = F;", "v += F * F;", "y[i] = F;", "y[i] += F; v = v + x[i];", "z[i] = F;",
                 "for (int k = 0; k < r; ++k) v = v * table[k] + F;",
                 "for (int k = 0; k <= r; ++k) v += table[i + k] * __builtin_cosf(k * a);", nested_loops,
                 "if (i % width >= r) v = F;", "if (F > 0) z[i] = F;", "if (i < r || i >= n - r) return;",
                 "{ const float p = v * U; v = p + F - p * p; }", "v = apart(F, table);"});
  }

  std::string_view pick(std::initializer_list<std::string_view> choices) {
    return choices.begin()[random_() % choices.size()];
  }

private:
  std::string_view leaf() { return pick({"v", "x[i]", "x[i]", "y[i]", "table[I]", "float(i)", "U", "U"}); }

  std::string_view shared() {
    return pick({"a", "b", "a * b", "a * b + a", "a / b", "float(r)", "1.f / width", "__builtin_powf(a, b)",
                 "__builtin_expf(b)", "__builtin_log2f(a)", "__builtin_tanhf(a)", "__builtin_erfcf(b)",
                 "__builtin_sqrtf(a)", "__builtin_atanf(a * r)", "float(__builtin_log(double(a)))",
                 "int(a * 1e12f) / 1e9f", "unsigned(-a * 9) / 1e9f", "long(b * 1e30f) / 1e18f"});
  }

  std::string_view operation() {
    return pick({"F + F", "F - F", "F * F", "F * F + F", "F - F * F", "F / U", "F > F ? F : F",
                 "__builtin_sinf(F)", "__builtin_powf(a, __builtin_sinf(F))",
                 "__builtin_powf(__builtin_fabsf(F), float(r))", "int(F * 1e8f) / 1e8f",
                 "float(double(F) * a + b)", "int(F / (r - 1.f - (r - 1))) / 1e9f"});
  }

  std::mt19937 random_;
};

} // namespace

std::string random_kernel(unsigned seed) {
  Writer writer(seed);
  std::string body;
  for (unsigned statement = 0; statement <= seed % 4; ++statement)
    body += writer.expand(writer.statement(), static_cast<int>(seed % 3)) + '\n';
  const std::string_view type = writer.pick({"int", "int", "long"});
  return fmt::format("[[gnu::noinline]] float apart(float v, const kiln::Span<const float>& table) {{\n"
                     "return v + table[kiln::global_id()];\n}}\n"
                     "void kernel(int n, int width, int r, float a, float b, kiln::Span<const float> table,\n"
                     "            kiln::Span<const float> x, kiln::Span<float> y, kiln::Span<float> z) {{\n"
                     "const {} i = kiln::global_id(1) * width + kiln::global_id();\n"
                     "if (i >= n) return;\nfloat v = x[i];\n{}z[i] += v;\n}}\n",
                     type, body);
}

} // namespace test
