#pragma once

#include <optional>

#include "perf/records/sideband.h"
#include "views/script/line_buffer.h"
#include "views/script/script.h"

namespace scorch::script {

/// The columns that say who, where and when, with which every line of `script` starts.
class LineStart {
 public:
  struct Subject {
    records::RecordView record;
    std::string_view comm;
    records::SampleId id;
    /// The name then starts the line, so that readers can tell it from the indented frames.
    bool has_stack = false;
  };

  LineStart(const ScriptOptions& options, const std::optional<perfdata::ClockReference>& clock)
      : options_(options), clock_(clock) {}

  void write(LineBuffer& line, Fields fields, const Subject& subject);

 private:
  void write_fraction(LineBuffer& line, Nanoseconds time) const;
  void write_time_of_day(LineBuffer& line, Timestamp time) const;
  Nanoseconds since_origin(Timestamp time);

  const ScriptOptions& options_;
  std::optional<perfdata::ClockReference> clock_;
  Timestamp origin_ = 0;
};

/// "2026-12-25 11:29:33", in the local time zone.
std::string local_time_text(Nanoseconds since_1970);

}  // namespace scorch::script
