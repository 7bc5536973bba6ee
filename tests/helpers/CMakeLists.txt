add_executable(answer answer.cpp)
target_link_libraries(answer PRIVATE kiln::kiln)

add_executable(read-with-comgr read_with_comgr.cpp)
target_link_libraries(read-with-comgr PRIVATE amd_comgr)

add_library(faulty_disk MODULE faulty_disk.cpp)
set_target_properties(faulty_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln)

add_executable(forks forks.cpp)
target_link_libraries(forks PRIVATE kiln::kiln)

# The runtime has to be instrumented too, so this builds it again.
set(runtime_parts kiln kiln_cpu kiln_gpu kiln_cuda kiln_hip kiln_opencl kiln_job)
add_library(kiln_instrumented OBJECT)
foreach(part ${runtime_parts})
  get_target_property(folder ${part} SOURCE_DIR)
  get_target_property(sources ${part} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
  target_sources(kiln_instrumented PRIVATE ${sources})
  target_include_directories(kiln_instrumented PUBLIC $<TARGET_PROPERTY:${part},INCLUDE_DIRECTORIES>)
endforeach()
target_link_libraries(kiln_instrumented PUBLIC fmt::fmt TBB::tbb xxhash)
target_compile_options(kiln_instrumented PUBLIC -fsanitize=thread -O1 -g1)
target_link_options(kiln_instrumented PUBLIC -fsanitize=thread)
set_target_properties(kiln_instrumented PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_executable(races races.cpp)
target_link_libraries(races PRIVATE kiln_instrumented)

add_executable(soak EXCLUDE_FROM_ALL soak.cpp)
target_link_libraries(soak PRIVATE kiln::kiln)
