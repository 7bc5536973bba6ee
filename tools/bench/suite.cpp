#include "suite.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

namespace bench {
namespace {

std::minstd_rand& generator() {
  thread_local std::minstd_rand own(std::random_device{}());
  return own;
}

Data<float> input(int count, float lowest = 0, float highest = 0.999F) {
  std::vector<float> values(count);
  std::uniform_real_distribution<float> distribution(lowest, highest);
  for (float& value : values)
    value = distribution(generator());
  return {.values = std::move(values)};
}

/// Starts as noise, so that an element that one side does not write shows.
Data<float> output(int count) { return {.values = input(count).values, .is_written = true}; }
Data<int> integer_output(int count) { return {.values = std::vector<int>(count, -1), .is_written = true}; }

template <class... Arguments> Problem shaped(std::array<int, 3> threads, std::array<int, 3> block,
                                             Arguments... arguments) {
  Problem problem{.threads = threads, .block = block, .arguments = {}};
  (problem.arguments.emplace_back(std::move(arguments)), ...);
  return problem;
}

template <class... Arguments> Problem linear(int threads, Arguments... arguments) {
  return shaped({threads, 1, 1}, {256, 1, 1}, std::move(arguments)...);
}

template <class... Arguments> Problem square(int side, Arguments... arguments) {
  return shaped({side, side, 1}, {16, 16, 1}, std::move(arguments)...);
}

int pick(Size size, int small, int large) { return size == Size::small ? small : large; }

Problem convolution(Size size) {
  const int side = pick(size, 256, 4096);
  return square(side, side, side, 2, input((side + 4) * (side + 4)), input(25), output(side * side));
}

Problem batched_product(Size size) {
  const int batches = pick(size, 1 << 13, 1 << 21);
  return linear(batches, batches, 4, input(batches * 16), input(batches * 16), output(batches * 16));
}

Problem permute(Size size) {
  const int batches = pick(size, 1, 256);
  const int count = batches * 48 * 56 * 56;
  return linear(count, batches, 48, 56, 56, input(count), output(count));
}

Problem kmeans(Size size) {
  const int count = pick(size, 1 << 14, 1 << 22);
  return linear(count, count, 32, 8, input(count * 8), input(32 * 8), integer_output(count));
}

Problem stencil(Size size) {
  const int side = pick(size, 48, 320);
  const int count = side * side * side;
  return shaped({side, side, side}, {32, 4, 2}, side, side, side, 3, input(4), input(count), output(count));
}

Problem pooling(Size size) {
  const int planes = pick(size, 16, 4096);
  const int count = planes * 55 * 55;
  return linear(count, planes, 112, 112, 3, 2, input(planes * 112 * 112), output(count));
}

Problem softmax(Size size) {
  const int rows = pick(size, 1 << 13, 1 << 21);
  return linear(rows, rows, 16, input(rows * 16, -4, 4), output(rows * 16));
}

Problem adam(Size size) {
  const int count = pick(size, 1 << 16, 1 << 25);
  return linear(count, count, 10, 1e-3F, 0.9F, 0.999F, input(count, -1, 1), output(count), output(count),
                output(count));
}

Problem polynomial(Size size) {
  const int count = pick(size, 1 << 16, 1 << 25);
  return linear(count, count, 15, input(16), input(count), output(count));
}

Problem sparse_product(Size size) {
  const int rows = pick(size, 1 << 14, 1 << 22);
  constexpr int entries = 9;
  constexpr int bandwidth = 1024;
  Data<int> columns{.values = std::vector<int>(static_cast<std::size_t>(rows) * entries)};
  for (std::size_t i = 0; i < columns.values.size(); ++i)
    columns.values[i] = static_cast<int>((i + (generator()() % bandwidth)) % rows);
  return linear(rows, rows, entries, std::move(columns), input(rows * entries), input(rows), output(rows));
}

Problem axpy(Size size) {
  const int count = pick(size, 1 << 16, 1 << 26);
  return linear(count, count, 0.5F, input(count), output(count));
}

Problem black_scholes(Size size) {
  const int count = pick(size, 1 << 16, 1 << 25);
  return linear(count, count, 0.02F, 0.3F, input(count, 5, 30), input(count, 1, 100), input(count, 0.25F, 10),
                output(count), output(count));
}

Problem nbody(Size size) {
  const int count = pick(size, 1 << 10, 1 << 16);
  return linear(count, count, input(count * 4), output(count * 3));
}

Problem tiled_product(Size size) {
  const int side = pick(size, 256, 2048);
  return square(side, side, input(side * side), input(side * side), output(side * side));
}

Problem histogram(Size size) {
  const int count = pick(size, 1 << 16, 1 << 26);
  const int threads = pick(size, 1 << 14, 1 << 18);
  return linear(threads, count, threads, input(count), integer_output(256));
}

Problem mandelbrot(Size size) {
  const int side = pick(size, 256, 4096);
  return square(side, side, 256, integer_output(side * side));
}

std::string read_kernel(const std::string& name, const char* extension = ".hpp") {
  const std::filesystem::path path =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/kiln/bench" /
      (name + extension);
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf()))
    throw std::runtime_error("cannot read " + path.string());
  return text.str();
}

struct TypeName {
  bool is_checked;

  std::string operator()(int /*value*/) const { return "int"; }
  std::string operator()(float /*value*/) const { return "float"; }
  template <class T> std::string operator()(const Data<T>& data) const {
    const std::string element = (data.is_written ? "" : "const ") + (*this)(T{});
    return is_checked ? "kiln::Span<" + element + ">" : element + "*";
  }
};

} // namespace

std::array<int, 3> Problem::blocks() const {
  const auto cover = [this](int dimension) {
    return (threads[dimension] + block[dimension] - 1) / block[dimension];
  };
  return {cover(0), cover(1), cover(2)};
}

std::string Case::source() const { return read_kernel("dialect") + read_kernel(name); }

std::string Case::opencl_source() const { return read_kernel(name, ".cl"); }

bool Case::has_barriers() const { return read_kernel(name).find("BARRIER") != std::string::npos; }

std::string Case::openmp_source() const {
  std::string arguments;
  for (std::size_t position = 0; const std::string& type : types(false)) {
    arguments += fmt::format("{}*static_cast<{}*>(values[{}])", position == 0 ? "" : ", ", type, position);
    ++position;
  }
  // The outermost loop is shared out, and a row is left whole for the compiler to vectorise.
  const std::array<int, 3> threads = problem(Size::small).threads;
  std::string loops;
  for (const int dimension : {2, 1, 0})
    if (threads[dimension] > 1)
      loops += fmt::format("for (int {0} = 0; {0} < threads[{1}]; ++{0}) ", "xyz"[dimension], dimension);
  return fmt::format(R"(#include <array>
#include <complex>
{dialect}
#undef KERNEL
#undef GLOBAL_ID
#define KERNEL [[gnu::always_inline]] inline
#define GLOBAL_ID(axis, dimension) axis##_id
struct Thread {{ int x_id, y_id, z_id;
{kernel}
}};
template <class... Args> void run(std::array<int, 3> threads, Args... args) {{
  const int y = 0, z = 0;
#pragma omp parallel for firstprivate(threads)
  {loops} Thread{{x, y, z}}.{name}(args...);
}}
extern "C" void entry(const int* n, void** values) {{ run({{n[0], n[1], n[2]}}, {arguments}); }}
)",
                     fmt::arg("dialect", read_kernel("dialect")), fmt::arg("kernel", read_kernel(name)),
                     fmt::arg("loops", loops), fmt::arg("name", name), fmt::arg("arguments", arguments));
}

std::string Case::fixed_source(const Problem& shapes) const {
  std::string parameters;
  std::string arguments;
  for (int position = 0; const Argument& argument : shapes.arguments) {
    const std::string parameter = fmt::format("p{}", position);
    const char* comma = position++ == 0 ? "" : ", ";
    const std::string type = std::visit(TypeName{false}, argument);
    const int* shape = std::get_if<int>(&argument);
    parameters +=
        fmt::format("{}{} {}{}", comma, type, type.ends_with('*') ? "__restrict__ " : "", parameter);
    arguments += comma + (shape ? std::to_string(*shape) : parameter);
  }
  return fmt::format("{}#undef KERNEL\n#define KERNEL __device__ __forceinline__\n{}"
                     "extern \"C\" __global__ void fixed({}) {{ {}({}); }}\n",
                     read_kernel("dialect"), read_kernel(name), parameters, name, arguments);
}

std::vector<std::string> Case::types(bool is_checked) const {
  std::vector<std::string> names;
  for (const Argument& argument : problem(Size::small).arguments)
    names.push_back(std::visit(TypeName{is_checked}, argument));
  return names;
}

std::vector<Case> suite(const std::string& filter) {
  // The two with a tolerance of their own round a float to a choice, which a fused multiply-add can tip.
  std::vector<Case> cases{{"convolution", true, convolution},
                          {"batched_product", true, batched_product},
                          {"permute", true, permute},
                          {"kmeans", true, kmeans, 1e-2},
                          {"stencil", true, stencil},
                          {"pooling", true, pooling},
                          {"softmax", true, softmax},
                          {"adam", true, adam},
                          {"polynomial", true, polynomial},
                          {"sparse_product", true, sparse_product},
                          {"axpy", false, axpy},
                          {"black_scholes", false, black_scholes},
                          {"nbody", false, nbody},
                          {"tiled_product", false, tiled_product},
                          {"histogram", false, histogram},
                          {"mandelbrot", false, mandelbrot, 2e-2}};
  std::erase_if(cases,
                [&](const Case& candidate) { return candidate.name.find(filter) == std::string::npos; });
  if (cases.empty())
    throw std::runtime_error("no kernel's name contains '" + filter + "'");
  return cases;
}

} // namespace bench
