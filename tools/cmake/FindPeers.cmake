# The CUDA toolkit, which only the tests and the benchmarks use.
set(cuda_roots ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda)
find_path(KILN_CUDA_INCLUDE nvrtc.h HINTS ${cuda_roots} PATH_SUFFIXES include)
find_library(KILN_NVRTC nvrtc HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib)
find_library(KILN_CUDA_DRIVER cuda HINTS ${cuda_roots} PATH_SUFFIXES lib64/stubs lib/stubs)
find_library(KILN_CUBLAS cublas HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib)
