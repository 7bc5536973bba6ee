// From NCHW to NHWC.
KERNEL void permute(int batches, int channels, int height, int width, View<const float> in, View<float> out) {
  const int i = GLOBAL_X;
  if (i >= batches * channels * height * width)
    return;
  const int c = i % channels;
  const int w = i / channels % width;
  const int h = i / channels / width % height;
  const int n = i / channels / width / height;
  out[i] = in[(((((n * channels) + c) * height) + h) * width) + w];
}
