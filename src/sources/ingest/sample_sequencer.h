#pragma once

#include <utility>

#include "base/hash_map.h"
#include "sources/ingest/parsed_sample.h"
#include "sources/ingest/time_order.h"

namespace scorch::ingest {

/// Takes records in time order, keeps the machine up to date, and hands on the samples. Used by one thread.
class SampleSequencer {
 public:
  explicit SampleSequencer(process::Machine& machine) : machine_(machine) {}

  /// Calls `visit(const ParsedSample&)` for a sample, or for each counter that it read and that has advanced. False
  /// as soon as `visit` is.
  template <class Visit>
  bool add(const OrderedRecord& item, Visit&& visit) {
    if (item.record.type() != records::RecordType::sample) {
      tally_.note(item.record, item.events);
      if (!machine_.apply(item.record, item.time)) ++tally_.malformed_records;
      return true;
    }
    if (!sample_.parse(item.record, item.events, tally_)) return true;
    sample_.deferred_chain = item.deferred_chain;
    if (sample_.fields.read.empty() || (sample_.attr->read_format & PERF_FORMAT_ID) == 0) return visit(sample_);

    const records::ReadValues values(sample_.attr->read_format, sample_.fields.read);
    for (size_t index = 0; index < values.size(); ++index) {
      if (select_member(values[index], item.events) && !visit(sample_)) return false;
    }
    return true;
  }

  Tally& tally() { return tally_; }

 private:
  bool select_member(const records::CounterValue& counter, const records::EventTable& events) {
    const std::optional<EventId> member = events.owner_of_id(counter.id);
    if (!member) return false;
    // An inherited counter has its parent's id, but counts for each thread apart.
    const Pid tid = sample_.attr->inherit != 0 ? sample_.fields.tid : 0;
    const uint64_t before = std::exchange(last_values_[{counter.id, tid}], counter.value);
    sample_.event = *member;
    sample_.period = counter.value >= before ? counter.value - before : counter.value;
    return sample_.period != 0;
  }

  process::Machine& machine_;
  ParsedSample sample_;
  HashMap<std::pair<uint64_t, Pid>, uint64_t> last_values_;
  Tally tally_;
};

}  // namespace scorch::ingest
