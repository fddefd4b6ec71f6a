// The log as text, one line for each record, whichever format it came in.
#pragma once

#include <vector>

#include "base/output.h"
#include "perf/records/event.h"
#include "sources/pmclog/log.h"

namespace scorch::pmcstat {

/// The counts of -E and -W are READ records: pid, tid, value, id. This tid stands for the whole process.
inline constexpr Pid whole_process = -1;

class TextLog final : public records::RecordSink {
 public:
  /// Samples from CPUs other than `cpus` are left out, unless it is empty.
  TextLog(Output& output, std::vector<int> cpus) : output_(output), cpus_(std::move(cpus)) {}

  void print(const pmclog::Entry& entry);

  /// For perf's records: `start`, `add` for each, `finish`.
  void start(const records::EventTable& events, const std::string& cpu_name);
  void add(records::RecordView record) override;
  void finish() { print({.kind = pmclog::Kind::close}); }

 private:
  void print_sample(const pmclog::Entry& entry);
  void add_sample(records::RecordView record, EventId event);
  void add_count(records::RecordView record, EventId event);

  Output& output_;
  std::vector<int> cpus_;
  records::EventTable events_;
};

}  // namespace scorch::pmcstat
