// The input is read as a file of `perf stat record`, and printed.
#include "sources/counting/recorded_counts.h"
#include "views/counters/stat_writers.h"

namespace scorch {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const bool as_json : {false, true}) {
    Result<perfdata::Reader> reader = perfdata::Reader::from_bytes(Bytes(data, size));
    if (!reader) return 0;
    Output output;
    const auto writer = as_json ? counters::json_stat_writer(output) : counters::text_stat_writer(output, "input");
    [[maybe_unused]] const auto warnings = counting::write_recorded_counts(*reader, *writer);
  }
  return 0;
}

}  // namespace scorch
