#include "commands.hpp"

#include <job/limits.hpp>
#include <kiln/error.hpp>
#include <kiln/stream.hpp>

#include <fmt/core.h>

#include <iostream>

namespace kiln::tool {
namespace {

std::string describe(const Device& device) {
  constexpr double gibibyte = 1 << 30;
  return fmt::format("{:<8} {:<8} {:>6.1f} GiB  {}{}", device.id(), device.target(),
                     static_cast<double>(device.memory_bytes()) / gibibyte, device.name(),
                     !device.is_opencl() && device == Device::current() ? "  (default)" : "");
}

} // namespace

void list_devices(bool shows_limits, bool lists_opencl) {
  for (const Device& device : lists_opencl ? Device::opencl() : Device::all()) {
    fmt::print("{}\n", describe(device));
    for (std::size_t index = 0; shows_limits && index < limit_names.size(); ++index)
      fmt::print("  {:<24}{}\n", limit_names[index], device.limit(static_cast<Limit>(index)));
  }
}

void choose_device() {
  for (std::size_t number = 0; const Device& device : Device::all())
    fmt::print(stderr, "{}) {}\n", number++, describe(device));
  for (std::string answer; fmt::print(stderr, "Which device? "), std::getline(std::cin, answer);)
    try {
      std::erase(answer, '\r');
      const bool is_number =
          answer.size() <= 2 && answer.find_first_not_of("0123456789") == std::string::npos;
      fmt::print("{}\n",
                 (answer.empty() ? Device::current() : Device::find(is_number ? '#' + answer : answer)).id());
      return;
    } catch (const DeviceError& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
  throw Error("no device was chosen");
}

} // namespace kiln::tool
