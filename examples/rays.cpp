// A ray tracer on GLM. The same functions run in the kernel, and on the host to check it:
//   rays [PICTURE.png]
#include "picture.hpp"

#include <kiln/kiln.hpp>

#include <glm/glm.hpp>

#include <iostream>
#include <optional>

namespace {

using glm::vec3;

constexpr int width = 640;
constexpr int height = 360;

struct Sphere {
  vec3 centre;
  float radius;
  vec3 colour;
  float shine;
};

using Scene = kiln::Span<const Sphere>;

struct Hit {
  float distance;
  const Sphere* sphere;
};

std::optional<Hit> nearest(Scene scene, vec3 origin, vec3 direction) {
  std::optional<Hit> best;
  for (const Sphere& sphere : scene) {
    const vec3 offset = sphere.centre - origin;
    const float along = dot(offset, direction);
    const float square = (along * along) - dot(offset, offset) + (sphere.radius * sphere.radius);
    if (const float distance = square > 0 ? along - std::sqrt(square) : 0;
        distance > 0.01F && (!best || distance < best->distance))
      best = Hit{distance, &sphere};
  }
  return best;
}

Pixel trace(Scene scene, std::size_t x, std::size_t y) {
  const vec3 sun = normalize(vec3(-1, 2, 1));
  vec3 origin(0, 1, 5);
  vec3 direction = normalize(
      vec3(static_cast<float>(x) - (width / 2.F), (height / 2.2F) - static_cast<float>(y), -1.2F * height));
  vec3 light(0);
  float weight = 1;
  for (int bounce = 0; bounce < 4; ++bounce) {
    const std::optional<Hit> hit = nearest(scene, origin, direction);
    if (!hit) {
      light += weight * mix(vec3(0.9F), vec3(0.2F, 0.4F, 0.9F), glm::clamp(2 * direction.y, 0.F, 1.F));
      break;
    }
    origin += hit->distance * direction;
    const vec3 normal = normalize(origin - hit->sphere->centre);
    const float sunlight = nearest(scene, origin, sun) ? 0 : glm::max(dot(normal, sun), 0.F);
    light += weight * (1 - hit->sphere->shine) * (0.15F + (0.85F * sunlight)) * hit->sphere->colour;
    weight *= hit->sphere->shine;
    direction = reflect(direction, normal);
  }
  const glm::u8vec3 shown(255.F * sqrt(glm::min(light, 1.F)));
  return {shown.x, shown.y, shown.z};
}

} // namespace

int main(int argc, char** argv) try {
  const std::vector<Sphere> spheres{{{0, -50, 0}, 50, {0.6F, 0.6F, 0.5F}, 0.1F},
                                    {{0, 1, 0}, 1, {0.9F, 0.9F, 0.9F}, 0.8F},
                                    {{-2.1F, 0.66F, 0.3F}, 0.7F, {0.8F, 0.15F, 0.1F}, 0.2F},
                                    {{1.8F, 0.46F, 1}, 0.5F, {0.1F, 0.5F, 0.3F}, 0.3F}};
  const kiln::Array scene(spheres);
  const kiln::Array<Pixel> pixels(std::size_t{width} * height);
  kiln::launch(kiln::threads(width, height), [=] {
    const std::size_t x = kiln::global_id(0);
    const std::size_t y = kiln::global_id(1);
    pixels[(y * width) + x] = trace(scene, x, y);
  });
  write_picture(argc > 1 ? argv[1] : "rays.png", pixels, width);

  // Rounding can tip a ray at an edge.
  std::size_t different = 0;
  for (std::size_t index = 0; const Pixel& pixel : pixels.to_vector()) {
    different +=
        std::abs(pixel[1] - trace({spheres.data(), spheres.size()}, index % width, index / width)[1]) > 2 ? 1
                                                                                                          : 0;
    ++index;
  }
  std::cout << different << " of " << pixels.size() << " pixels differ from the host's\n";
  return different < pixels.size() / 200 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
