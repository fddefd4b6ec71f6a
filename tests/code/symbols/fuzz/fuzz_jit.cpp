// The input is read as a perf map and as a jitdump file, first half of it and then all, as a file that grows.
#include "code/symbols/jitdump.h"
#include "code/symbols/perf_map.h"

namespace scorch {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  symbols::PerfMap map;
  symbols::Jitdump dump;
  for (const Bytes bytes : {Bytes(data, size / 2), Bytes(data, size)}) {
    map.read(as_text(bytes));
    map.find(0x1000);
    map.other_names(0x1000);
    [[maybe_unused]] const Result<> outcome = dump.read(bytes);
    for (uint32_t generation = 1; const auto* code = dump.code(generation); ++generation) {
      dump.generation_at(code->symbol.start, code->time);
      dump.only_generation_at(code->symbol.start);
      dump.instructions_of(*code);
      dump.line_at(*code, code->symbol.start + 1);
    }
  }
  return 0;
}

}  // namespace scorch
