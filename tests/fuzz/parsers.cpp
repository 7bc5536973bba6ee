// For libFuzzer: the first byte picks a parser. Each may refuse its input only with a `kiln::Error`.
#include <job/build_flags.hpp>
#include <job/bundle.hpp>
#include <job/encoding.hpp>
#include <kiln/error.hpp>

#include <ranges>

namespace {

/// A fuzzer would never find a checksum or a size, so they are supplied.
void read_as_bundle(std::string_view kernel) {
  const std::array<std::uint64_t, 3> record{0, 0, kernel.size()};
  const std::string payload =
      std::string(reinterpret_cast<const char*>(record.data()), sizeof record).append(kernel);
  for (const kiln::BundledKernel& read : kiln::Bundle(kiln::bundle_format.wrap(payload), "fuzz").kernels())
    std::ignore = read.facts.description();
}

void read_as_flags(std::string_view text) {
  kiln::SourceOptions options;
  for (const auto flag : std::views::split(text, '\0'))
    options.flags.emplace_back(flag.begin(), flag.end());
  kiln::absorb_flags(options);
  kiln::BuildFlags::parse(options.flags);
}

template <class T> void read_as(std::string_view bytes) {
  const std::string version = kiln::encode(kiln::Options()).substr(0, sizeof(std::uint32_t));
  kiln::decode<T>(version + std::string(bytes));
}

void read_as_recording(std::string_view job) {
  for (const kiln::Job& read : kiln::read_recording(kiln::recording_format.wrap(job), "fuzz"))
    kiln::identity_of(read);
}

void read_as_target(std::string_view id) {
  const kiln::Target target = kiln::Target::parse(id);
  std::ignore = kiln::Target::parse(target.id()).runs(target);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static constexpr auto parsers = std::to_array<void (*)(std::string_view)>(
      {read_as_bundle, read_as_recording, read_as_target, read_as_flags, read_as<kiln::CachedImage>,
       read_as<kiln::Request>, read_as<kiln::Reply>,
       [](std::string_view bytes) { kiln::Bundle(std::string(bytes), "fuzz"); },
       [](std::string_view payload) { kiln::Bundle(kiln::bundle_format.wrap(payload), "fuzz"); }});
  try {
    if (size > 0)
      parsers.at(static_cast<unsigned char>(data[0]) % parsers.size())({data + 1, size - 1});
  } catch (const kiln::Error&) { // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
