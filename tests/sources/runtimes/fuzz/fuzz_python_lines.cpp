// The input is the line table of a code object, which is read in each of its three formats.
#include "sources/runtimes/python/line_table.h"

namespace scorch {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const unsigned minor_version : {9U, 10U, 11U}) {
    const runtimes::python::LineTable table(minor_version, {data, size}, 100);
    for (int32_t position = -2; position < 512; position += 7) {
      table.line_at(position);
    }
  }
  return 0;
}

}  // namespace scorch
