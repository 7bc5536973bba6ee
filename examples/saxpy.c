// Runs CUDA source from C, on whatever device is best.
#include <kiln/kiln.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* const text = "__global__ void saxpy(int n, float a, float* y) {\n"
                                "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                "  if (i < n) y[i] = a * y[i] + OFFSET;\n"
                                "}\n";

static void check(kiln_status status) {
  if (status != KILN_OK) {
    fputs(kiln_last_error(), stderr);
    exit(EXIT_FAILURE);
  }
}

int main() {
  constexpr int count = 1000;
  float values[count];
  for (int i = 0; i < count; ++i)
    values[i] = (float)i;

  kiln_device* device = nullptr;
  check(kiln_device_find(nullptr, nullptr, &device));
  const char* const flags[] = {"-DOFFSET=1"};
  kiln_source* source = nullptr;
  check(kiln_source_from_text(text, strlen(text),
                              &(kiln_source_options){.dialect = KILN_CUDA, .flags = flags, .flag_count = 1},
                              &source));
  kiln_function* saxpy = nullptr;
  check(kiln_function_create(device, source, "saxpy", nullptr, &saxpy));

  kiln_memory* memory = nullptr;
  check(kiln_memory_create(device, sizeof values, KILN_DEVICE_MEMORY, &memory));
  void* const y = kiln_memory_address(memory);
  check(kiln_copy(device, y, values, sizeof values));
  const int n = count;
  const float a = 2;
  const kiln_argument arguments[] = {{&n, sizeof n}, {&a, sizeof a}, {(const void*)&y, sizeof y}};
  check(kiln_launch(saxpy, nullptr, &(kiln_shape){.count = {(count + 255) / 256}, .block = {256}}, arguments,
                    3));
  check(kiln_copy(device, values, y, sizeof values));
  printf("%s: y[999] = %g\n", kiln_device_name(device), values[999]);

  kiln_memory_destroy(memory);
  kiln_function_destroy(saxpy);
  kiln_source_destroy(source);
  kiln_device_destroy(device);
  return values[999] == 1999 ? EXIT_SUCCESS : EXIT_FAILURE;
}
