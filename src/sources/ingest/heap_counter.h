// `heap-peak` and `heap-live`, which follow from the samples of `alloc` and the releases of their blocks.
#pragma once

#include <map>
#include <set>

#include "sources/ingest/sample_counter.h"
#include "sources/ingest/time_order.h"

namespace scorch::ingest {

/// Stands beside a `SampleCounter` for a plan that has `heap`, and counts through it at the end. It takes the kernel's
/// records in time order, and releases in any.
class HeapCounter {
 public:
  /// All must outlive it.
  HeapCounter(Workspace& workspace, const CountingPlan& plan, SampleCounter& counter);

  void add_record(const OrderedRecord& item);
  void add_sample(const ParsedSample& sample);
  void finish() &&;

 private:
  using TimeRange = profile::Filter::TimeRange;
  static constexpr Timestamp never = UINT64_MAX;

  struct Block {
    Place place;
    uint64_t address = 0;
    uint64_t size = 0;
    uint64_t weight = 0;
    /// Indexes `program_ends_`.
    size_t program = 0;
    Timestamp allocated_at = 0;
    Timestamp freed_at = never;
    profile::Filter::Verdict verdict{};
  };
  /// A process, from its fork or an exec to the next exec or its end.
  struct Program {
    size_t index = 0;
    std::set<Pid> threads;
  };
  struct ProgramEnd {
    Timestamp time = never;
    /// A program that execs has not leaked what it leaves behind.
    bool is_exec = false;
  };
  struct Change {
    Timestamp time = 0;
    /// -1 for a release, 1 for an allocation, and 0 for the start of a range.
    int sign = 0;
    const Block* block = nullptr;
  };

  Program& program_of(Pid pid);
  void end_program(Pid pid, ProgramEnd end);
  void match_releases();
  Timestamp gone_at(const Block& block) const;
  std::vector<Change> list_changes(std::span<const TimeRange> ranges) const;
  void note_levels(std::span<const Change> changes);
  static Timestamp time_of_peak(std::span<const Change> changes, std::span<const TimeRange> ranges);
  void count(EventId event, const Block& block);

  Workspace& workspace_;
  const CountingPlan& plan_;
  SampleCounter& counter_;
  /// The plan's, without its events and times.
  profile::Filter filter_;
  std::vector<Block> blocks_;
  std::vector<records::HeapRelease> releases_;
  std::map<Pid, Program> programs_;
  std::vector<ProgramEnd> program_ends_;
  /// Of the last sample or release.
  Timestamp last_change_at_ = 0;
};

}  // namespace scorch::ingest
