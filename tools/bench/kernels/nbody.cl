kernel void nbody(int count, global const float* bodies, global float* acceleration) {
  local float4 tile[256];
  const int i = get_global_id(0);
  const float4 self = vload4(i, bodies);
  float ax = 0;
  float ay = 0;
  float az = 0;
  for (int start = 0; start < count; start += 256) {
    tile[get_local_id(0)] = vload4(start + get_local_id(0), bodies);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 256; ++j) {
      const float dx = tile[j].x - self.x;
      const float dy = tile[j].y - self.y;
      const float dz = tile[j].z - self.z;
      const float inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
      const float pull = tile[j].w * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  acceleration[3 * i] = ax;
  acceleration[3 * i + 1] = ay;
  acceleration[3 * i + 2] = az;
}
