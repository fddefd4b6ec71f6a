// The input is read as each of simpleperf's sections, and as its records.
#include "perf/file/input_file.h"
#include "perf/file/simpleperf.h"
#include "perf/file/simpleperf_records.h"

namespace scorch::perfdata {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const Bytes input(data, size);
  std::vector<SimpleperfFile> files;
  decode_simpleperf_files(simpleperf_files_feature, input, files);
  decode_simpleperf_files(simpleperf_files2_feature, input, files);

  EventCatalog events;
  [[maybe_unused]] Result<> outcome = events.add({}, {1});
  name_simpleperf_events(input, events);

  Features features;
  features.sections[simpleperf_files_feature].assign(input.begin(), input.end());
  outcome = add_simpleperf_code_offsets(InputFile(input), {size / 2, size - size / 2}, features);
  SimpleperfRecords own_records;
  for (const records::RecordView record : records::RecordRange(input)) {
    if (SimpleperfRecords::handles(record) && !own_records.add(record, features, events)) break;
  }
  return 0;
}

}  // namespace scorch::perfdata
