// Declared so that a source which has them parses, and only the kernels that use them are refused.
#pragma once

#include <kiln/dialect/language.hpp>

using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;
using hipTextureObject_t = unsigned long long;
using hipSurfaceObject_t = unsigned long long;
struct cudaArray;
struct cudaChannelFormatDesc {
  int x, y, z, w, f;
};
struct cudaExtent {
  size_t width, height, depth;
};
struct cudaPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};
enum cudaTextureReadMode : unsigned char { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode : unsigned char {
  cudaBoundaryModeZero,
  cudaBoundaryModeClamp,
  cudaBoundaryModeTrap
};
template <class T, int Dimensions = 1, cudaTextureReadMode Mode = cudaReadModeElementType> struct texture {};

#define KILN_TEXTURE(name)                                                                                   \
  template <class T = float, class... Operands> KILN_INLINE T name(const Operands&...) {                     \
    kiln_unsupported("textures and surfaces are not supported (" #name "); read from an array");             \
    return {};                                                                                               \
  }

// clang-format off
KILN_TEXTURE(tex1D) KILN_TEXTURE(tex1Dfetch) KILN_TEXTURE(tex1DLayered) KILN_TEXTURE(tex1DLod)
KILN_TEXTURE(tex2D) KILN_TEXTURE(tex2Dgather) KILN_TEXTURE(tex2DLayered) KILN_TEXTURE(tex2DLod)
KILN_TEXTURE(tex3D) KILN_TEXTURE(tex3DLod) KILN_TEXTURE(texCubemap) KILN_TEXTURE(texCubemapLayered)
KILN_TEXTURE(surf1Dread) KILN_TEXTURE(surf2Dread) KILN_TEXTURE(surf3Dread)
KILN_TEXTURE(surf1Dwrite) KILN_TEXTURE(surf2Dwrite) KILN_TEXTURE(surf3Dwrite) KILN_TEXTURE(surf2DLayeredwrite)
// clang-format on
#undef KILN_TEXTURE
