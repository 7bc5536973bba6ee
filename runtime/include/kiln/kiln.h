// Kiln from C: the objects of <kiln/kiln.hpp>, for run-time source.
//
// Each handle that a function gives is the caller's, to destroy in any order. Destroying a null handle does
// nothing. A function that fails changes none of its results, and `kiln_last_error` then says why.
#pragma once

// NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_status {
  KILN_OK,
  /// A call that breaks the API's rules.
  KILN_ERROR,
  KILN_COMPILE_ERROR,
  KILN_KERNEL_ERROR,
  KILN_DEVICE_ERROR,
  KILN_OUT_OF_MEMORY
} kiln_status;

/// Of this thread's last call that failed. It lasts until the next.
const char* kiln_last_error(void);

typedef struct kiln_context kiln_context;
typedef struct kiln_device kiln_device;
typedef struct kiln_source kiln_source;
typedef struct kiln_function kiln_function;
typedef struct kiln_memory kiln_memory;
typedef struct kiln_stream kiln_stream;
typedef struct kiln_event kiln_event;

/// In each struct of settings, zero asks for the default. So does a null pointer to one.
typedef struct kiln_settings {
  const char* cache_directory;
  const char* profile;
  const char* tuning;
  /// Takes each line that would go to stderr, from any thread. It must not call Kiln.
  void (*log)(const char* line, void* data);
  void* log_data;
  int logs_compiles;
  int debug;
} kiln_settings;

kiln_status kiln_context_create(const kiln_settings* settings, kiln_context** context);
void kiln_context_destroy(kiln_context* context);

/// A null `context` is the one that reads the environment. OpenCL's devices are only found by name.
kiln_status kiln_device_count(const kiln_context* context, size_t* count);
kiln_status kiln_device_at(const kiln_context* context, size_t index, kiln_device** device);
/// Such as "cuda:1", "opencl" or part of a name. Null asks for the default.
kiln_status kiln_device_find(const kiln_context* context, const char* description, kiln_device** device);
/// A device in the context of the application's `cl_command_queue`.
kiln_status kiln_device_of_opencl_queue(const kiln_context* context, void* queue, kiln_device** device);
void kiln_device_destroy(kiln_device* device);
/// Each lasts as long as the handle.
const char* kiln_device_id(const kiln_device* device);
const char* kiln_device_name(const kiln_device* device);
/// `name` is one of those that `kiln devices --limits` lists.
kiln_status kiln_device_limit(const kiln_device* device, const char* name, long* value);
kiln_status kiln_device_synchronize(const kiln_device* device);
/// Waits for the specialised builds that are being compiled, and loads them.
kiln_status kiln_device_wait_for_variants(const kiln_device* device);

typedef enum kiln_dialect {
  KILN_BY_FILE_NAME,
  KILN_CPP,
  KILN_CUDA,
  KILN_HIP,
  KILN_OPENCL,
  KILN_OPENCL_BINARY
} kiln_dialect;

typedef struct kiln_header {
  const char* name;
  const char* text;
} kiln_header;

typedef struct kiln_source_options {
  kiln_dialect dialect;
  /// As NVRTC, hipRTC or clBuildProgram takes them.
  const char* const* flags;
  size_t flag_count;
  const kiln_header* headers;
  size_t header_count;
} kiln_source_options;

kiln_status kiln_source_from_text(const char* text, size_t bytes, const kiln_source_options* options,
                                  kiln_source** source);
kiln_status kiln_source_from_file(const char* path, const kiln_source_options* options, kiln_source** source);
void kiln_source_destroy(kiln_source* source);
/// The names last as long as the source.
kiln_status kiln_source_kernels(kiln_source* source, const kiln_device* device, const char* const** names,
                                size_t* count);

typedef struct kiln_function_options {
  /// The parameters' types, which only C++ source needs.
  const char* const* types;
  size_t type_count;
  /// To compile for, such as "gfx90a", in place of the device's own.
  const char* target;
  int fast_math;
  unsigned max_threads;
  unsigned max_registers;
  unsigned wavefront_size;
  int never_specialize;
} kiln_function_options;

kiln_status kiln_function_create(const kiln_device* device, const kiln_source* source, const char* name,
                                 const kiln_function_options* options, kiln_function** function);
void kiln_function_destroy(kiln_function* function);
/// PTX, a code object, SPIR-V, a shared object or an OpenCL program's binary. It lasts as long as the handle.
kiln_status kiln_function_image(const kiln_function* function, const void** image, size_t* bytes);
/// A `__device__` or `__constant__` variable that the function uses, for `kiln_copy`.
kiln_status kiln_function_global(const kiln_function* function, const char* name, void** address,
                                 size_t* bytes);

typedef enum kiln_memory_kind {
  KILN_DEVICE_MEMORY,
  KILN_PINNED_MEMORY,
  KILN_MANAGED_MEMORY
} kiln_memory_kind;

/// Its bytes are undefined. Destroying it does not wait, and it stays valid for what is queued.
kiln_status kiln_memory_create(const kiln_device* device, size_t bytes, kiln_memory_kind kind,
                               kiln_memory** memory);
void kiln_memory_destroy(kiln_memory* memory);
void* kiln_memory_address(const kiln_memory* memory);

kiln_status kiln_stream_create(const kiln_device* device, kiln_stream** stream);
/// The application's `CUstream`, `hipStream_t` or `cl_command_queue`, which must outlive the result.
kiln_status kiln_stream_adopt(const kiln_device* device, void* native, kiln_stream** stream);
void kiln_stream_destroy(kiln_stream* stream);
kiln_status kiln_stream_native(const kiln_stream* stream, void** native);
kiln_status kiln_stream_synchronize(const kiln_stream* stream);
kiln_status kiln_stream_wait_for(const kiln_stream* stream, const kiln_event* event);

kiln_status kiln_event_record(const kiln_stream* stream, kiln_event** event);
void kiln_event_destroy(kiln_event* event);
/// Waits for both.
kiln_status kiln_event_milliseconds(const kiln_event* earlier, const kiln_event* later, double* milliseconds);

/// Either side may be the host's. It waits for the device, and reports a kernel that has failed.
kiln_status kiln_copy(const kiln_device* device, void* to, const void* from, size_t bytes);
/// Host memory must stay until the stream has been waited for.
kiln_status kiln_copy_async(const kiln_stream* stream, void* to, const void* from, size_t bytes);

/// A count of zero in y or z is one. Without a `block`, `count` is of independent threads, and else of
/// blocks.
typedef struct kiln_shape {
  size_t count[3];
  size_t block[3];
  size_t shared_bytes;
} kiln_shape;

/// `value` points to the argument: for a pointer to the pointer, and for a `kiln::Span` to a pointer and a
/// count.
typedef struct kiln_argument {
  const void* value;
  size_t bytes;
} kiln_argument;

/// A null `stream` is this thread's default one on the function's device.
kiln_status kiln_launch(const kiln_function* function, const kiln_stream* stream, const kiln_shape* shape,
                        const kiln_argument* arguments, size_t argument_count);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming)
