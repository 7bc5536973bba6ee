add_executable(answer answer.cpp)
target_link_libraries(answer PRIVATE kiln::kiln)

add_executable(read-with-comgr read_with_comgr.cpp)
target_link_libraries(read-with-comgr PRIVATE amd_comgr)

add_library(faulty_disk MODULE faulty_disk.cpp)
set_target_properties(faulty_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/share/kiln)
