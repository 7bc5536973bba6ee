file(GLOB tool_sources CONFIGURE_DEPENDS *.cpp)
add_executable(kiln_tool ${tool_sources})
add_executable(kiln::tool ALIAS kiln_tool)
target_link_libraries(kiln_tool PRIVATE kiln_compiler kiln_llvm kiln CLI11::CLI11)
# It saves a thirtieth of a compile.
target_link_libraries(kiln_tool PRIVATE mimalloc)
target_compile_definitions(kiln_tool PRIVATE KILN_VERSION="${PROJECT_VERSION}")
set_target_properties(kiln_tool PROPERTIES OUTPUT_NAME kiln)
# Relocating this much code would be most of the worker's start-up.
target_link_options(kiln_tool PRIVATE -no-pie)
# The disk cache knows the compiler by this.
target_link_options(kiln_tool PRIVATE LINKER:--build-id=sha1)
target_link_options(kiln_tool PRIVATE LINKER:--defsym=_ZN4llvm14CreateZ3SolverEv=kiln_no_z3
                    LINKER:--defsym=Z3_model_to_string=kiln_no_z3)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK kiln ${PROJECT_BINARY_DIR}/bin/kiln-c++ SYMBOLIC)
