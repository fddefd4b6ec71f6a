// For views that need each sample, in time order, and not only their sums.
#pragma once

#include <span>
#include <string_view>

#include "code/process/locator.h"
#include "model/profile/filter.h"
#include "model/profile/profile.h"
#include "perf/records/sample.h"
#include "sources/ingest/recording.h"

namespace scorch::ingest {

struct StackFrame {
  /// As the call chain has it: a return address in every frame but the first of its level.
  RuntimeAddress ip{};
  /// Inside the instruction that ran or called.
  CodeAddress address;
  CpuLevel level = CpuLevel::unknown;
};

/// Valid during the call that it is passed to.
struct ResolvedSample {
  /// A sample that reads its group comes once per member that advanced, with that member's event and period.
  EventId event{};
  uint64_t period = 0;
  const records::Sample& sample;
  records::RecordView record;
  std::string_view comm;
  /// Of `sample.ip`.
  CodeAddress address;
  /// Innermost first, with raw stacks unwound and deferred chains joined. Empty if the event has no stacks.
  std::span<const StackFrame> stack;
  records::StackEnd end = records::StackEnd::root;
  /// Has this sample's thread and time selected, for its other addresses: data, branches.
  process::Locator& locator;

  bool is_cut() const { return end != records::StackEnd::root; }
};

class SampleVisitor {
 public:
  virtual ~SampleVisitor() = default;
  /// False ends the stream.
  virtual bool on_sample(const ResolvedSample& sample) = 0;
  /// Every record that is not a sample, in its turn.
  virtual void on_record(records::RecordView /*record*/) {}
};

/// Calls `visitor` on this thread. Returns what was lost or damaged on the way.
Result<profile::Health> stream_samples(Recording& recording, const profile::Filter& filter, SampleVisitor& visitor);

}  // namespace scorch::ingest
