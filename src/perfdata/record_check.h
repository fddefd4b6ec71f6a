// Telling records from damage. The format has no checksums, so the evidence is that a record's fields add up to its
// size, and that sizes lead from one likely header to the next.
#pragma once

#include <optional>
#include <vector>

#include "perfdata/event_catalog.h"
#include "records/record.h"

namespace scorch::perfdata {

/// The size of a sample of the common kind: fixed fields, and perhaps a call chain. Checking it takes one load.
struct SampleShape {
  /// With an empty chain. 0 for samples of other kinds, which no size matches.
  size_t least_size = 0;
  /// Where the chain's length lies; 0 without a chain.
  size_t chain_position = 0;
  bool operator==(const SampleShape&) const = default;

  bool matches(records::RecordView sample) const {
    const size_t size = sample.size();
    if (least_size == 0 || size < least_size) return false;
    const uint64_t frames = chain_position == 0 ? 0 : load<uint64_t>(sample.bytes().data() + chain_position);
    return size % 8 == 0 && frames == (size - least_size) / 8;
  }
};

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

  /// What all samples look like, if they are of one common kind and need no swapping.
  SampleShape shared_shape();

 private:
  void refresh();
  std::optional<size_t> natural_size(records::RecordView record);
  std::optional<size_t> natural_sample_size(records::RecordView record) const;
  bool is_likely_header(Bytes ahead) const;
  bool starts_records(Bytes ahead);

  EventCatalog& catalog_;
  bool swapped_;
  uint64_t revision_ = 0;
  records::EventTable events_;
  std::vector<SampleShape> shapes_;
  SampleShape shared_shape_;
  ByteBuffer swapped_copy_;
};

/// The bytes that follow an AUXTRACE or TRACING_DATA record outside its size. 0 for other records.
uint64_t payload_size(records::RecordView record);

}  // namespace scorch::perfdata
