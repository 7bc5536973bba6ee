KERNEL void kmeans(int count, int clusters, int dimensions, View<const float> points,
                   View<const float> centres, View<int> nearest) {
  const int i = GLOBAL_X;
  if (i >= count)
    return;
  float least = 1e30F;
  int best = 0;
  for (int cluster = 0; cluster < clusters; ++cluster) {
    float distance = 0;
    for (int d = 0; d < dimensions; ++d) {
      const float difference = points[(i * dimensions) + d] - centres[(cluster * dimensions) + d];
      distance += difference * difference;
    }
    if (distance < least) {
      least = distance;
      best = cluster;
    }
  }
  nearest[i] = best;
}
