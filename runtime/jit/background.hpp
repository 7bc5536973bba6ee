#pragma once

#include "jit/loaded_image.hpp"

#include <future>
#include <stop_token>

namespace kiln::detail {

/// Gets an image on a thread of its own. A few run at once, and the process waits a moment for them at exit.
class BackgroundCompile {
public:
  using Work = std::function<LoadedImage(const std::stop_token&)>;

  /// The application keeps most of the cores, unless it is itself waiting for compiles.
  enum class Share : std::uint8_t { few_cores, all_cores };

  explicit BackgroundCompile(Work work, Share share = Share::few_cores);
  BackgroundCompile(const BackgroundCompile&) = delete;
  BackgroundCompile& operator=(const BackgroundCompile&) = delete;
  /// Cancels the work, and waits until it has stopped.
  ~BackgroundCompile();

  [[nodiscard]] bool is_done() const {
    return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  /// Once, when it is done. Throws what the work threw.
  LoadedImage take() { return result_.get(); }

  /// False while there is a long queue, and once the process is exiting.
  static bool has_room();
  static void wait_for_all();

private:
  std::stop_source stop_;
  std::future<LoadedImage> result_;
};

} // namespace kiln::detail
