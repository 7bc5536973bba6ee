#include "opencl/device.hpp"
#include "opencl/program.hpp"

namespace kiln::backend::opencl {
namespace {

class OpenclEvent final : public Event {
public:
  explicit OpenclEvent(cl_command_queue queue) {
    cl_event marker = nullptr;
    cl().EnqueueMarkerWithWaitList(queue, 0, nullptr, &marker);
    event_.reset(marker);
    cl().Flush(queue);
  }

  [[nodiscard]] cl_event handle() const { return event_.get(); }

  [[nodiscard]] bool is_reached() const override {
    const auto status = cl().GetEventInfo.get<cl_int>(handle(), CL_EVENT_COMMAND_EXECUTION_STATUS);
    check("a queued command", std::min(status, CL_COMPLETE));
    return status == CL_COMPLETE;
  }

  void wait() const override {
    cl_event event = handle();
    cl().WaitForEvents(1, &event);
  }

  [[nodiscard]] double milliseconds_since(const Event& earlier) const override {
    return 1e-6 * static_cast<double>(nanoseconds() - static_cast<const OpenclEvent&>(earlier).nanoseconds());
  }

private:
  [[nodiscard]] std::int64_t nanoseconds() const {
    return cl().GetEventProfilingInfo.get<std::int64_t>(handle(), CL_PROFILING_COMMAND_END);
  }

  Owned<cl_event> event_;
};

class OpenclQueue final : public Queue {
public:
  OpenclQueue(OpenclDevice& device, Owned<cl_command_queue> queue)
      : device_(device), queue_(std::move(queue)) {}

  void launch(const Program& program, const abi::LaunchHeader& header) override {
    static_cast<const OpenclProgram&>(program).launch(queue_.get(), header);
  }

  void copy(void* destination, const void* source, std::size_t bytes) override {
    // The driver would read the host's memory later.
    cl().EnqueueSVMMemcpy(queue_.get(), device_.is_svm(source) ? CL_FALSE : CL_TRUE, destination, source,
                          bytes, 0, nullptr, nullptr);
  }

  void fill_with_zeros(void* destination, std::size_t bytes) override {
    constexpr std::array<char, 16> zeros{};
    const bool is_aligned = (reinterpret_cast<std::uintptr_t>(destination) | bytes) % zeros.size() == 0;
    cl().EnqueueSVMMemFill(queue_.get(), destination, zeros.data(), is_aligned ? zeros.size() : 1, bytes, 0,
                           nullptr, nullptr);
  }

  void call(Callback& callback) override {
    struct Pending {
      Callback& callback;
      Owned<cl_event> returned;
    };
    const OpenclEvent reached(queue_.get());
    auto pending =
        std::make_unique<Pending>(callback, Owned<cl_event>(cl().CreateUserEvent(device_.context())));
    cl_event returned = pending->returned.get();
    cl().EnqueueBarrierWithWaitList(queue_.get(), 1, &returned, nullptr);
    const auto forward = [](cl_event /*event*/, cl_int /*status*/, void* given) {
      const std::unique_ptr<Pending> own(static_cast<Pending*>(given));
      own->callback.function(own->callback.data);
      cl().SetUserEventStatus.unchecked(own->returned.get(), CL_COMPLETE);
    };
    cl().SetEventCallback(reached.handle(), CL_COMPLETE, +forward, pending.release());
  }

  std::unique_ptr<Event> record() override { return std::make_unique<OpenclEvent>(queue_.get()); }

  void follow(const Event& event) override {
    cl_event handle = static_cast<const OpenclEvent&>(event).handle();
    cl().EnqueueBarrierWithWaitList(queue_.get(), 1, &handle, nullptr);
  }

  void wait() override { cl().Finish(queue_.get()); }

  /// OpenCL has no such query. A marker is mostly reached only after it has been asked about.
  [[nodiscard]] bool is_idle() override { return OpenclEvent(queue_.get()).is_reached(); }

  [[nodiscard]] bool is_capturing() override { return false; }
  [[nodiscard]] void* native_handle() const override { return queue_.get(); }

private:
  OpenclDevice& device_;
  Owned<cl_command_queue> queue_;
};

} // namespace

std::unique_ptr<Queue> make_queue(OpenclDevice& device, Owned<cl_command_queue> queue) {
  return std::make_unique<OpenclQueue>(device, std::move(queue));
}

} // namespace kiln::backend::opencl
