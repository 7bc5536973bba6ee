// The part of `std::string` that only the compiled library has.
#include <string>

template void std::string::_M_replace_cold(char*, std::size_t, const char*, std::size_t, std::size_t);
