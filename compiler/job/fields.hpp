// The members of each struct that is sent to the worker or stored. The names are keys in users' bundles and
// recordings, so they stay, and so do the values of enumerations. A member that is added takes its default
// in files that lack it.
#pragma once

#include <job/bundle.hpp>
#include <job/encoding.hpp>

// The structured binding stops compiling when a struct gains a member that is not listed here.
#define KILN_FIELDS(Struct, ...)                                                                             \
  template <class Visitor> void visit_fields(Struct& object, Visitor&& visitor) {                            \
    auto& [__VA_ARGS__] = object;                                                                            \
    visitor(#__VA_ARGS__, __VA_ARGS__);                                                                      \
  }

namespace kiln {

KILN_FIELDS(Hash, low, high)
KILN_FIELDS(Layout, kind, size, alignment)
KILN_FIELDS(Type, value, element, read_only)
KILN_FIELDS(Parameter, spelling, type, offset)
KILN_FIELDS(Field, path, type, offset, count, is_array, is_constant)
KILN_FIELDS(ArgumentMap, functor, parameters, fields, size, has_foreign_types)
KILN_FIELDS(Target, isa, processor, sramecc, xnack)
KILN_FIELDS(Options, name, wavefront_size, unsafe_fp_atomics, fast_math, max_threads, max_registers,
            bounds_checks, always_inline, target, debug, link, stack_bytes, min_threads, code_object_version,
            specialize)
KILN_FIELDS(SourceOptions::Header, name, text)
KILN_FIELDS(SourceOptions, include_paths, defines, headers, standard, dialect, flags)
KILN_FIELDS(SourceText, path, text, options)
KILN_FIELDS(SourceKernel, source, name, types)
KILN_FIELDS(PortableKernel, name, bitcode, arguments, imports, is_candidate)
KILN_FIELDS(PortableLibrary, bitcode, bitcode_bytes, exports, imports)
KILN_FIELDS(Limits, values)
KILN_FIELDS(Constant, name, kind, preferred, value)
KILN_FIELDS(KnownBits, offset, size, mask, bits)
KILN_FIELDS(LaunchFacts, threads, block, separate, has_threads_to_spare)
KILN_FIELDS(Facts, device_memory, constants, values, launch)
KILN_FIELDS(Job, kernel, target, options, output, libraries, facts, is_device_function, keeps_stages, limits)
KILN_FIELDS(DeviceGlobal, origin, index, name, size, initial)
KILN_FIELDS(Services, printf, heap, hostcall)
KILN_FIELDS(Resources, registers, scalar_registers, shared_bytes, scratch_bytes, occupancy)
KILN_FIELDS(FailureSite, message, kinds, file, line)
KILN_FIELDS(KernelInfo, name, symbol, arguments, block_operation, guarded_dimensions, static_shared_bytes,
            frame_bytes, failure_sites, stack_bytes, resources_offset, globals, services, min_threads,
            max_threads, atomic_pointers, resources, constants, followed_pointers, has_untraced_writes,
            read_only_pointers, may_wait, ids_per_thread, is_opencl_c)
KILN_FIELDS(Dependency, path, aspect, seen, is_system)
KILN_FIELDS(StageTime, stage, milliseconds)
KILN_FIELDS(Stage, name, code)
KILN_FIELDS(Image, dependencies, code, info, times, stages, cubin, kernels)
KILN_FIELDS(Diagnostic, text, is_fatal)
KILN_FIELDS(CacheSettings, directory, max_bytes)
KILN_FIELDS(DriverAssembler, library, processor)
KILN_FIELDS(Request, job, cache, assembler)
KILN_FIELDS(CachedImage, description, target, image)
KILN_FIELDS(Preamble, dependencies, source_bytes, main, hash, precompiled)
KILN_FIELDS(BundledHeader, source, name, is_sought_beside, contents)
KILN_FIELDS(BundledImage, target, code, cubin, info)
KILN_FIELDS(BundledKernel, identity, description, facts, headers, images)

template <class T>
concept HasFields = requires(T& object) { visit_fields(object, [](const auto & ...) {}); };

} // namespace kiln
