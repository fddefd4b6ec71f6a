// Telling records from damage. A record has no checksum, so the evidence is that a record's fields add up to its
// size, and that sizes lead from one likely header to the next.
#pragma once

#include <optional>
#include <vector>

#include "perf/file/event_catalog.h"
#include "perf/records/sample_shape.h"

namespace scorch::perfdata {

struct Verdict {
  /// 0 for a sound record.
  size_t damaged_bytes = 0;
  /// Whether a record is known to start after them.
  bool next_is_known = true;

  bool is_sound() const { return damaged_bytes == 0; }
};

/// In each function `ahead` starts at the place in question and is in the file's byte order.
class RecordCheck {
 public:
  RecordCheck(EventCatalog& events, bool swapped) : catalog_(events), swapped_(swapped) {}

  /// The size that a header states, or 0 if it cannot be a header. `ahead` has at least 8 bytes.
  size_t stated_size(Bytes ahead) const;
  /// The whole record at the start of `ahead` in this machine's byte order. Valid until the next call.
  records::RecordView native(Bytes ahead);

  /// Whether the record's own fields prove its size.
  bool is_exact(records::RecordView record);
  /// For a record that is not exact. `ahead` reaches past the next header, unless the bytes end before.
  Verdict judge(records::RecordView record, Bytes ahead);
  /// The first position below `limit` at which records start again.
  std::optional<size_t> find_records(Bytes ahead, size_t limit);

  /// Whether the recording is one of `perf stat record`.
  bool has_only_counts();

  /// Takes in the events that the catalog has gained. The functions below go by those known at the last call, and so
  /// any thread may use them on a copy.
  void refresh();
  bool knows_the_events_of(const RecordCheck& other) const { return revision_ == other.revision_; }
  /// What all samples look like, if they are of one common kind and need no swapping.
  records::SampleShape shared_shape() const { return shared_shape_; }
  bool is_exact_sample(records::RecordView sample) const { return natural_sample_size(sample) == sample.size(); }

 private:
  std::optional<size_t> natural_size(records::RecordView record);
  std::optional<size_t> natural_sample_size(records::RecordView record) const;
  bool is_likely_header(Bytes ahead) const;
  bool starts_records(Bytes ahead);

  EventCatalog& catalog_;
  bool swapped_;
  uint64_t revision_ = 0;
  records::EventTable events_;
  std::vector<records::SampleShape> shapes_;
  records::SampleShape shared_shape_;
  ByteBuffer swapped_copy_;
};

/// The bytes that follow an AUXTRACE or TRACING_DATA record outside its size. 0 for other records.
uint64_t payload_size(records::RecordView record);

}  // namespace scorch::perfdata
