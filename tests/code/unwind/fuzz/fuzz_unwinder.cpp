// Takes registers, a stack and a binary with its unwind tables from the input.
#include <cstdlib>

#include "code/unwind/flat_process.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!scorch::unwind::FlatSample::from_bytes({data, size}).walks_soundly()) std::abort();
  return 0;
}
