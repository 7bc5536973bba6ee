"""Runs CUDA source from Python through the C API. Usage: saxpy.py PATH/TO/libkiln.so"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_void_p, sizeof

SOURCE = b"""
__global__ void saxpy(int n, float a, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * y[i] + 1;
}
"""
KILN_CUDA = 2
KILN_DEVICE_MEMORY = 0


class SourceOptions(ctypes.Structure):
    _fields_ = [
        ("dialect", c_int),
        ("flags", ctypes.POINTER(c_char_p)),
        ("flag_count", c_size_t),
        ("headers", c_void_p),
        ("header_count", c_size_t),
    ]


class Shape(ctypes.Structure):
    _fields_ = [("count", c_size_t * 3), ("block", c_size_t * 3), ("shared_bytes", c_size_t)]


class Argument(ctypes.Structure):
    _fields_ = [("value", c_void_p), ("bytes", c_size_t)]


def main(library: str) -> int:
    kiln = ctypes.CDLL(library)
    kiln.kiln_last_error.restype = c_char_p
    kiln.kiln_device_name.restype = c_char_p
    kiln.kiln_memory_address.restype = c_void_p

    def call(name: str, *arguments: object) -> None:
        if kiln[f"kiln_{name}"](*arguments) != 0:
            raise RuntimeError(kiln.kiln_last_error().decode())

    def create(name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        call(name, *arguments, byref(handle))
        return handle

    count = 1000
    values = (c_float * count)(*range(count))
    size = c_size_t(sizeof(values))

    device = create("device_find", None, None)
    source = create("source_from_text", SOURCE, c_size_t(len(SOURCE)), byref(SourceOptions(dialect=KILN_CUDA)))
    saxpy = create("function_create", device, source, b"saxpy", None)
    memory = create("memory_create", device, size, KILN_DEVICE_MEMORY)
    y = c_void_p(kiln.kiln_memory_address(memory))

    call("copy", device, y, values, size)
    given = (c_int(count), c_float(2), y)
    arguments = (Argument * len(given))(*((ctypes.addressof(value), sizeof(value)) for value in given))
    shape = Shape(count=((count + 255) // 256, 1, 1), block=(256, 1, 1))
    call("launch", saxpy, None, byref(shape), arguments, c_size_t(len(arguments)))
    call("copy", device, values, y, size)
    print(f"{kiln.kiln_device_name(device).decode()}: y[999] = {values[999]:g}")

    kiln.kiln_memory_destroy(memory)
    kiln.kiln_function_destroy(saxpy)
    kiln.kiln_source_destroy(source)
    kiln.kiln_device_destroy(device)
    return 0 if list(values) == [2 * i + 1 for i in range(count)] else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
