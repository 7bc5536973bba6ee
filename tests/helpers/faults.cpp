// Has a kernel print and then fault, and says what each kind of call does afterwards.
#include <kiln/kiln.hpp>

#include <iostream>
#include <thread>

namespace {

kiln::Kernel compile(const std::string& body) {
  return kiln::function(kiln::Source::text("#include <cstdio>\nvoid k(kiln::Span<int> x) {" + body + "}"),
                        "k", {"kiln::Span<int>"});
}

void attempt(const char* name, const std::function<void()>& call) {
  try {
    call();
    std::cout << name << " worked\n";
  } catch (const kiln::Error& error) {
    std::cout << name << ": " << error.what() << '\n';
  }
}

} // namespace

int main() try {
  static const kiln::Array<int> values(1024);
  const kiln::Stream other;
  const kiln::Kernel harmless = compile("x[0] = 1;");
  const kiln::Kernel wild = compile(R"(std::printf("%.0d", 0); x.data()[1L << 40] = 1;)");
  std::ignore = kiln::Array<int>::uninitialized(1);

  attempt("fault", [&] {
    wild(kiln::threads(values.size()), values);
    kiln::synchronize();
  });
  attempt("wait", kiln::synchronize);
  attempt("launch", [&] { harmless(kiln::threads(1).on(other), values); });
  attempt("launch that prints", [&] { wild(kiln::threads(1), values); });
  attempt("copy", [] { std::ignore = values.to_vector(); });
  attempt("pooled memory", [] { std::ignore = kiln::Array<int>::uninitialized(1); });
  attempt("new memory", [] { std::ignore = kiln::Array<int>(1 << 20); });
  attempt("cached kernel", [] { compile("x[0] = 1;"); });
  attempt("new kernel", [] { compile("x[0] = 2;"); });
  attempt("stream", [] { std::ignore = kiln::Stream(); });
  attempt("event", [&] { std::ignore = kiln::Event(other); });
  std::jthread([] { attempt("new thread", [] { std::ignore = kiln::Array<int>{1}; }); }).join();
  attempt("the CPU", [] {
    kiln::Device::select("cpu");
    compile("x[0] = 1;")(kiln::threads(1), kiln::Array<int>(1));
    kiln::synchronize();
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
