// exits MILLISECONDS: leaves after that long with Arrays alive, a kernel queued, and compiles of both kinds
// in flight. A global's destructor then compiles and launches.
// exits MILLISECONDS FILE: also saves an image there, and loads it both before and during the exit.
#include <kiln/async.hpp>
#include <kiln/kiln.hpp>

#include <fstream>
#include <iostream>
#include <thread>

namespace {

kiln::Source adding(int number) {
  return kiln::Source::text("void k(kiln::Span<int> x) { x[kiln::global_id()] += " + std::to_string(number) +
                            "; }");
}

struct Last {
  explicit Last(std::string saved) : file(std::move(saved)) {}
  Last(const Last&) = delete;
  Last& operator=(const Last&) = delete;
  ~Last() {
    try {
      const kiln::Kernel kernel = kiln::function(adding(2), "k", {"kiln::Span<int>"});
      kernel(kiln::threads(1), values);
      std::cout << values.get(0) << '\n';
      load_saved(kernel);
    } catch (const std::exception& error) {
      std::cout << error.what() << '\n';
    }
  }

  void load_saved(const kiln::Kernel& kernel) const {
    if (file.empty())
      return;
    std::ofstream(file) << kernel.image();
    std::ignore = kernel.with_image(file);
  }

  std::string file;
  kiln::Array<int> values{std::vector(64, 0)};
};

} // namespace

int main(int argc, char** argv) try {
  static const Last last(argc > 2 ? argv[2] : "");
  const kiln::Kernel kernel = kiln::function(adding(1), "k", {"kiln::Span<int>"});
  last.load_saved(kernel);
  for (int launch = 0; launch < 40; ++launch)
    kernel(kiln::threads(last.values.size()), last.values);
  std::array<std::future<kiln::Kernel>, 4> unfinished;
  for (int number = 3; std::future<kiln::Kernel>& future : unfinished)
    future = kiln::function_async(adding(number++), "k", {"kiln::Span<int>"});
  std::this_thread::sleep_for(std::chrono::milliseconds(argc > 1 ? std::stoi(argv[1]) : 0));
  std::exit(0);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
