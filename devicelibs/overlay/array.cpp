// An Array in a kernel is a plain view: the host's copy holds the memory until the kernel has run.
extern "C" {
void kiln_retain(void* /*allocation*/) {}
void kiln_release(void* /*allocation*/) {}
void kiln_element_access() {}
}
