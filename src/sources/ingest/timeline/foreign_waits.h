#pragma once

#include <map>

#include "sources/ingest/sample_resolver.h"
#include "sources/ingest/time_order.h"
#include "sources/ingest/timeline/timeline_builder.h"
#include "sources/waits/switch_tracker.h"

namespace scorch::ingest {

/// Works out waits from what perf records: switch records, and the scheduler's tracepoints. Samples of those and of
/// `context-switches` give the stacks. It takes all records in time order, after the machine has.
class ForeignWaits {
 public:
  static bool can_read(const records::EventTable& events);

  /// All must outlive it.
  ForeignWaits(Workspace& workspace, const perfdata::Header& header, TimelineBuilder& builder);

  void add_record(const OrderedRecord& item);
  void add_sample(const ParsedSample& sample);
  void finish() { tracker_.finish(now_); }

 private:
  enum class Role : uint8_t { none, leaving_stack, switch_trace, wake_trace };
  /// Where a tracepoint's fields are in its raw data.
  struct Source {
    Role role = Role::none;
    /// The thread that enters the CPU, or that is woken.
    size_t other_tid = 0;
    size_t previous_state = 0;
  };

  const Source& source_of(EventId event);
  Source describe(const records::Event& event) const;
  void move_to(Timestamp time);
  std::optional<waits::Thread> known_thread(const ParsedSample& sample, size_t offset) const;
  Words chain_of(const ParsedSample& sample);
  std::string_view kernel_function_at(uint64_t address) const;

  Workspace& workspace_;
  const perfdata::Header& header_;
  SampleResolver resolver_;
  records::Event layout_;
  waits::WaitJoiner joiner_;
  waits::SwitchTracker tracker_;
  std::map<EventId, Source> sources_;
  /// The process of each thread that the recording follows. A tracepoint also names others.
  HashMap<Pid, Pid> pids_;
  std::vector<uint64_t> chain_;
  Timestamp now_ = 0;
};

}  // namespace scorch::ingest
