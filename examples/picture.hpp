#pragma once

#include <kiln/array.hpp>

#include <stb_image_write.h>

#include <array>

using Pixel = std::array<unsigned char, 3>;

inline void write_picture(const char* path, const kiln::Array<Pixel>& pixels, int width) {
  const int height = static_cast<int>(pixels.size()) / width;
  if (stbi_write_png(path, width, height, sizeof(Pixel), pixels.to_vector().data(), 0) == 0)
    throw std::runtime_error(std::string("cannot write ") + path);
}
