cmake_minimum_required(VERSION 4.4)
project(user CXX)
find_package(kiln REQUIRED)

add_executable(app from_source.cpp)
kiln_add_kernels(app SOURCES captured.cpp)
target_compile_options(app PRIVATE -Wall -Wextra -Werror)
target_link_libraries(app PRIVATE kiln::kiln)
