add_subdirectory(job)
include(../tools/cmake/StaticLlvm.cmake)

file(GLOB compiler_sources CONFIGURE_DEPENDS *.cpp frontend/*.cpp passes/*.cpp specialize/*.cpp targets/*.cpp)
add_library(kiln_compiler STATIC ${compiler_sources})
target_include_directories(kiln_compiler PUBLIC .)
target_compile_definitions(kiln_compiler PUBLIC KILN_GCC_DIRECTORY="${KILN_GCC_DIRECTORY}")
target_link_libraries(kiln_compiler PUBLIC kiln_job kiln_llvm_headers PRIVATE kiln_device_abi ${CMAKE_DL_LIBS})

# GCC sees a null pointer in Clang's own headers.
target_compile_options(kiln_compiler PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)

# Parsing these is most of the time that each file takes.
target_precompile_headers(
  kiln_compiler PRIVATE <fmt/format.h> <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h> <llvm/IR/Dominators.h>
  <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h> <llvm/Target/TargetMachine.h>
  <llvm/Transforms/Utils/BasicBlockUtils.h> <llvm/Transforms/Utils/Cloning.h>)

set(overlay ${PROJECT_BINARY_DIR}/devicelibs/overlay.bc)
set_source_files_properties(passes/overlay.cpp PROPERTIES COMPILE_DEFINITIONS KILN_OVERLAY="${overlay}"
                                                               OBJECT_DEPENDS ${overlay})
add_dependencies(kiln_compiler kiln_overlay)
