// Prints the target and the kernel of each code object, as AMD's own library reads them.
#include <amd_comgr.h>

#include <fstream>
#include <iostream>
#include <span>
#include <sstream>

namespace {

void check(amd_comgr_status_t status) {
  if (status != AMD_COMGR_STATUS_SUCCESS)
    throw std::runtime_error("comgr refused it");
}

template <class Handle> std::string text_of(amd_comgr_status_t (*get)(Handle, std::size_t*, char*),
                                            Handle handle) {
  std::size_t size = 0;
  check(get(handle, &size, nullptr));
  std::string text(size, '\0');
  check(get(handle, &size, text.data()));
  return text.substr(0, text.find('\0'));
}

} // namespace

int main(int argc, char** argv) try {
  for (const char* path : std::span(argv, argc).subspan(1)) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    amd_comgr_data_t data{};
    check(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
    check(amd_comgr_set_data(data, bytes.view().size(), bytes.view().data()));
    amd_comgr_metadata_node_t node{};
    check(amd_comgr_get_data_metadata(data, &node));
    amd_comgr_metadata_node_t target_node{};
    check(amd_comgr_metadata_lookup(node, "amdhsa.target", &target_node));
    std::string target = text_of(amd_comgr_get_metadata_string, target_node);
    // This one is newer than comgr 6.3, which can read only its metadata and symbols.
    if (!target.ends_with("gfx950"))
      target = text_of(amd_comgr_get_data_isa_name, data);
    check(amd_comgr_metadata_lookup(node, "amdhsa.kernels", &node));
    check(amd_comgr_index_list_metadata(node, 0, &node));
    check(amd_comgr_metadata_lookup(node, ".symbol", &node));
    const std::string symbol = text_of(amd_comgr_get_metadata_string, node);
    amd_comgr_symbol_t descriptor{};
    check(amd_comgr_symbol_lookup(data, symbol.c_str(), &descriptor));
    std::cout << target << ' ' << symbol << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
