#pragma once

#include "base/hash_map.h"
#include "perf/records/chunk.h"
#include "perf/records/heap.h"
#include "sources/ingest/counts.h"
#include "sources/ingest/deriver.h"
#include "sources/ingest/field_reader.h"
#include "sources/ingest/function_grid.h"
#include "sources/ingest/heap_events.h"
#include "sources/ingest/sample_matcher.h"
#include "sources/ingest/stack_tree.h"
#include "sources/ingest/timeline/wait_events.h"
#include "sources/ingest/weight_table.h"

namespace scorch::ingest {

struct CountingPlan {
  const perfdata::Header& header;
  profile::Detail detail;
  SampleMatcher matcher;
  /// For packing names: keeps no stacks, and also gathers addresses that no entry refers to, such as those of branches.
  bool addresses_only = false;
  /// Set if waits are counted from a timeline.
  std::optional<WaitEvents> waits;
  /// Set if the heap in use is worked out. Its events follow those that `waits` makes.
  std::optional<HeapEvents> heap;
  /// The fields of tracepoints to keep apart. See `FieldReader`.
  std::span<const std::string> fields;

  /// Also of an event that `waits` makes.
  std::string_view event_name(EventId event) const {
    const size_t recorded = header.events.size();
    return raw(event) < recorded ? header.events[event].name : waits->made[raw(event) - recorded].name;
  }
};

/// Counts samples by their distinct stacks, in private tables. Each worker has its own. A sample like one that it has
/// seen allocates nothing.
class alignas(64) SampleCounter {
 public:
  /// Both must outlive it.
  SampleCounter(Workspace& workspace, const CountingPlan& plan)
      : workspace_(workspace),
        plan_(plan),
        resolver_(workspace),
        code_matcher_(plan.matcher, workspace),
        grid_(workspace, plan.detail),
        tree_(!plan.addresses_only) {}

  void add(const ParsedSample& sample, const records::EventTable& events);
  /// Its samples, and none of its other records.
  void add(const records::Chunk& chunk);

  /// For whoever counts later. It asks no filter.
  Place place_of(const ParsedSample& sample);
  /// The context of `place` now has its event, and may have attributes and measures from the two methods below.
  void add(const Place& place, profile::Weight weight, Timestamp time);
  void add_hidden(EventId event, profile::Weight weight) { counts_of(event).filtered_out += weight; }
  profile::AttributeSets& attributes() { return counts_.attributes; }
  profile::History& history() { return counts_.history; }
  profile::MeasuresId measured(const profile::Measures& measures) {
    return static_cast<profile::MeasuresId>(counts_.measures(measures));
  }

  const Tally& tally() const { return tally_; }
  bool saw_the_kernel() const { return saw_the_kernel_; }
  Counts take() &&;

 private:
  EventCounts& counts_of(EventId event);
  CodeAddress leaf_of(const ParsedSample& sample);
  unwind::CallChain chain_of(const ParsedSample& sample);
  void count(profile::Weight weight, CodeAddress leaf, profile::StackId callers, uint32_t context);
  void count_derived(const ParsedSample& sample, const DerivedSample& itself, SampleContext context);
  void count_waiting();
  SampleContext context_of(const ParsedSample& sample);
  uint32_t number_of(const SampleContext& context);
  uint32_t intern(const SampleContext& context);
  Timestamp rounded_time(Timestamp time);
  void gather_side_addresses(const records::Sample& sample);
  void gather_waker(const ParsedSample& sample);
  void gather_variable(RuntimeAddress address);

  Workspace& workspace_;
  const CountingPlan& plan_;
  SampleResolver resolver_;
  CodeMatcher code_matcher_;
  FunctionGrid grid_;
  StackTree tree_;
  WeightTable weights_;
  std::array<CountedStack, WeightTable::batch_size> waiting_;
  size_t waiting_count_ = 0;
  HashMap<SampleContext, uint32_t> context_ids_;
  /// Those of the last samples outside and inside the kernel, which take turns all the time.
  struct RecentContext {
    /// No event has this id.
    SampleContext context{.event = EventId{UINT32_MAX}};
    uint32_t id = 0;
  };
  std::array<RecentContext, 2> recent_contexts_;
  uint32_t last_context_ = 0;
  Timestamp latest_context_time_ = 0;
  /// These two are made at the first sample, by which time a pipe has delivered its header.
  std::unique_ptr<Deriver> deriver_;
  std::optional<FieldReader> field_reader_;
  std::vector<DerivedSample> derived_;

  Counts counts_;
  Tally tally_;
  bool saw_the_kernel_ = false;
};

}  // namespace scorch::ingest
