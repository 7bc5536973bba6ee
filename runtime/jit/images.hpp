#pragma once

#include "jit/loaded_image.hpp"

#include <stop_token>

namespace kiln::detail {

class ContextState;

struct Effort {
  bool compiles = true;
  /// If not, the image is only made ready to load.
  bool loads = true;
  std::stop_token stop = {};
};

/// From a bundle, the disk cache or the compiler, in that order. It is loaded unless `device` is null.
LoadedImage obtain_image(const Job& job, ContextState& context, backend::Device* device,
                         const Effort& effort = {});

/// Whether each image that is obtained is also recorded, dumped or overridden.
bool are_images_watched();

/// The image of `Job::listing`. Only OpenCL C needs a device.
Image obtain_listing(const SourceText& source, ContextState& context, backend::Device* device);

/// Loads the file at `path` in place of `original`'s code.
LoadedImage load_edited(const Image& original, const std::string& path, backend::Device* device,
                        const Effort& effort = {});

} // namespace kiln::detail
