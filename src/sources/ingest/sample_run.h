#pragma once

#include "perf/records/sample_shape.h"
#include "sources/ingest/parsed_sample.h"

namespace scorch::ingest {

/// A thread keeps its CPU for many samples in a row, which differ in little but address, time and period. This reads
/// only those, in a fraction of the time that a whole parse takes.
class SampleRun {
 public:
  /// `record` is what `sample` was parsed from.
  void start(records::RecordView record, const ParsedSample& sample) {
    if (sample.attr != attr_) {
      attr_ = sample.attr;
      shape_ = records::SampleShape::of(*attr_);
      if (shape_.ip_position == 0 || shape_.thread_position == 0 || shape_.time_position == 0) shape_ = {};
    }
    mark_ = shape_.matches(record) ? mark_of(record) : Mark();
  }
  void end() { mark_ = {}; }

  /// If `record` is a sample of the same event, thread and level, puts those three fields in `sample`. Its other
  /// fields are then out of date.
  bool follow(records::RecordView record, ParsedSample& sample) const {
    if (!shape_.matches(record) || mark_of(record) != mark_) return false;
    sample.fields.ip = RuntimeAddress{word_at(record, shape_.ip_position)};
    sample.fields.time = word_at(record, shape_.time_position);
    if (shape_.period_position != 0) sample.period = word_at(record, shape_.period_position);
    return true;
  }

 private:
  /// What all samples of a run share. No sample has the default.
  struct Mark {
    records::RecordType type{};
    uint32_t misc = 0;
    uint64_t thread = 0;
    uint64_t id = 0;
    bool operator==(const Mark&) const = default;
  };

  static uint64_t word_at(records::RecordView record, size_t position) {
    return load_unaligned<uint64_t>(record.bytes().data() + position);
  }

  Mark mark_of(records::RecordView record) const {
    return {record.type(), record.misc(), word_at(record, shape_.thread_position),
            shape_.id_position == 0 ? 0 : word_at(record, shape_.id_position)};
  }

  const perf_event_attr* attr_ = nullptr;
  records::SampleShape shape_;
  Mark mark_;
};

}  // namespace scorch::ingest
