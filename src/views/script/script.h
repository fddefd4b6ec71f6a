// Every sample of a recording, in time order, as `perf script` prints it or as JSON lines.
#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "model/profile/filter.h"
#include "perf/records/record.h"
#include "sources/ingest/recording.h"
#include "views/script/fields.h"

namespace scorch::script {

/// What the times in the text are counted from.
enum class TimeOrigin : uint8_t { clock, first_sample, previous_sample };

struct ScriptOptions {
  bool json = false;
  /// For the text form only, as are `nanoseconds` and `time_origin`.
  FieldSelection fields;
  bool nanoseconds = false;
  TimeOrigin time_origin = TimeOrigin::clock;
  bool stacks = true;
  bool inlines = true;
  /// Inlined frames do not count.
  uint32_t max_stack = UINT32_MAX;
  /// The other records to show among the samples.
  std::vector<records::RecordType> shown_records;
};

/// Prints until the recording ends or `output` fails. Returns the warnings.
Result<std::vector<std::string>> write_script(ingest::Recording& recording, const profile::Filter& filter,
                                              const ScriptOptions& options, Output& output);

}  // namespace scorch::script
