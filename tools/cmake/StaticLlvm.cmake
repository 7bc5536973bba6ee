# kiln_llvm: Clang, LLVM and lld as static archives. Debian's own CMake targets would link libLLVM.so,
# which is slow to start and absent from the machines that Kiln is deployed to.
set(used_targets AMDGPU NVPTX SPIRV X86)
llvm_map_components_to_libnames(
  llvm_libraries ${used_targets} Coverage Demangle DTLTO Extensions FrontendDriver FrontendHLSL FrontendOpenMP
  LTO Option Passes Plugins TextAPIBinaryReader WindowsDriver)

set(clang_libraries
    clangFrontendTool clangCodeGen clangFrontend clangDriver clangOptions clangSerialization clangParse clangSema
    clangAPINotes clangAnalysis clangAnalysisLifetimeSafety clangASTMatchers clangEdit clangAST clangLex clangBasic
    clangSupport clangRewriteFrontend clangRewrite clangExtractAPI clangInstallAPI clangIndex clangFormat
    clangToolingCore clangToolingInclusions clangCrossTU clangStaticAnalyzerFrontend clangStaticAnalyzerCheckers
    clangStaticAnalyzerCore lldELF lldCommon)
list(TRANSFORM clang_libraries REPLACE "(.+)" "${LLVM_LIBRARY_DIR}/lib\\1.a")

# lld registers every target that LLVM was built with. Empty definitions keep the unused ones out.
set(unused_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused_targets ${used_targets})
foreach(target ${unused_targets})
  foreach(part Target TargetInfo TargetMC AsmPrinter AsmParser)
    string(APPEND empty_initializers "void LLVMInitialize${target}${part}(void) {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT unused_targets.c CONTENT "${empty_initializers}")

add_library(kiln_llvm INTERFACE)
target_sources(kiln_llvm INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/unused_targets.c)
target_link_libraries(kiln_llvm INTERFACE ${clang_libraries} ${llvm_libraries})
target_link_options(kiln_llvm INTERFACE -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld LINKER:--gc-sections,--icf=all,--as-needed)

add_library(kiln_llvm_headers INTERFACE)
target_include_directories(kiln_llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
