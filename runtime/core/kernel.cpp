#include <kiln/kernel.hpp>

#include "core/launch.hpp"

namespace kiln {

void Kernel::launch_views(const Shape& shape, std::span<const detail::ArgumentView> args) const {
  if (!functor_ && compiled_->image.info.arguments.functor.size != 0)
    throw Error("cannot launch a Kernel that was moved from");
  detail::launch_kernel(*compiled_, shape, functor_.get(), args);
}

void Kernel::launch(const Shape& shape, std::span<const Arg> args) const {
  std::vector<detail::ArgumentView> views;
  views.reserve(args.size());
  for (const Arg& arg : args)
    views.push_back(arg.view());
  launch_views(shape, views);
}

const Signature& Kernel::signature() const { return compiled_->image.info.arguments.parameters; }
const std::string& Kernel::name() const { return compiled_->image.info.name; }
const std::string& Kernel::symbol() const { return compiled_->image.info.symbol; }
std::string Kernel::target() const { return compiled_->target.id(); }
const std::string& Kernel::image() const { return compiled_->image.code; }
double Kernel::compile_milliseconds() const { return compiled_->compile_milliseconds; }

} // namespace kiln
