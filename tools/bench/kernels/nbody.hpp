struct alignas(16) Body {
  float x, y, z, mass;
};

// The count is a multiple of the block's 256 threads.
KERNEL void nbody(int count, View<const float> bodies, View<float> acceleration) {
  constexpr int tile_size = 256;
  SHARED(Body, tile, tile_size);
  const auto body = [&](int index) {
    return Body{bodies[4 * index], bodies[(4 * index) + 1], bodies[(4 * index) + 2], bodies[(4 * index) + 3]};
  };
  const int i = GLOBAL_X;
  const Body self = body(i);
  float ax = 0;
  float ay = 0;
  float az = 0;
  for (int start = 0; start < count; start += tile_size) {
    tile[THREAD_X] = body(start + THREAD_X);
    BARRIER();
    for (int j = 0; j < tile_size; ++j) {
      const Body other = tile[j];
      const float dx = other.x - self.x;
      const float dy = other.y - self.y;
      const float dz = other.z - self.z;
      const float inverse = 1 / MATH(sqrt)((dx * dx) + (dy * dy) + (dz * dz) + 0.01F);
      const float pull = other.mass * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    BARRIER();
  }
  acceleration[3 * i] = ax;
  acceleration[(3 * i) + 1] = ay;
  acceleration[(3 * i) + 2] = az;
}
