kernel void histogram(int count, int threads, global const float* values, global int* totals) {
  local int counts[256];
  counts[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < count; i += threads)
    atomic_add(&counts[(int)(values[i] * 256)], 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&totals[get_local_id(0)], counts[get_local_id(0)]);
}
