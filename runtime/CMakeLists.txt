add_library(kiln_backend STATIC backends/fork.cpp)
target_include_directories(kiln_backend PUBLIC backends/include include)
target_link_libraries(kiln_backend PUBLIC kiln_job ${CMAKE_DL_LIBS})

add_library(kiln_cpu STATIC backends/cpu/cpu.cpp backends/cpu/shared_object.cpp)
target_link_libraries(kiln_cpu PRIVATE kiln_backend TBB::tbb)

add_library(kiln_gpu STATIC backends/gpu/device.cpp backends/gpu/driver.cpp)
target_include_directories(kiln_gpu PUBLIC backends)
target_link_libraries(kiln_gpu PUBLIC kiln_backend)

foreach(vendor cuda hip)
  add_library(kiln_${vendor} STATIC backends/${vendor}/${vendor}.cpp)
  target_link_libraries(kiln_${vendor} PRIVATE kiln_gpu)
endforeach()

file(GLOB opencl_sources CONFIGURE_DEPENDS backends/opencl/*.cpp)
add_library(kiln_opencl STATIC ${opencl_sources})
target_include_directories(kiln_opencl PRIVATE backends ${OpenCL_INCLUDE_DIRS})
target_link_libraries(kiln_opencl PRIVATE kiln_backend kiln_common_headers)

file(GLOB runtime_sources CONFIGURE_DEPENDS c/*.cpp core/*.cpp jit/*.cpp profile/*.cpp tuning/*.cpp variants/*.cpp)
add_library(kiln SHARED ${runtime_sources})
add_library(kiln::kiln ALIAS kiln)
target_compile_features(kiln PUBLIC cxx_std_20)
target_include_directories(kiln PUBLIC include ../compiler/job/include PRIVATE .)
target_link_libraries(kiln PUBLIC kiln_device_headers PRIVATE kiln_common_headers kiln_device_abi kiln_backend kiln_cpu kiln_cuda kiln_hip kiln_opencl nlohmann_json::nlohmann_json Threads::Threads)
# The driver pushes a launch's code out of the processor's caches, so each call and jump that it is spared counts.
set_target_properties(kiln PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON LINKER_TYPE $<IF:$<CXX_COMPILER_ID:Clang>,LLD,DEFAULT>)
# Never unloaded, since threads run its code as they exit.
target_link_options(kiln PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-Bsymbolic-functions,-z,nodelete,-z,defs)
