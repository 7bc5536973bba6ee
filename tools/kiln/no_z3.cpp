// Clang's static analyser can use Z3. The linker sends its calls here, which keeps that library out.
#include <llvm/Support/ErrorHandling.h>

extern "C" [[noreturn]] void kiln_no_z3() { llvm::report_fatal_error("kiln-c++ is built without Z3", false); }
