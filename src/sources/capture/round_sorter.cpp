#include "sources/capture/round_sorter.h"

#include <algorithm>
#include <utility>

#include "sources/capture/ring_layout.h"

namespace scorch::capture {

ByteBuffer RoundSorter::add_round(ByteBuffer records, records::RecordSink& sink) {
  const Timestamp safe_until = latest_;
  for (const records::RecordView record : records::RecordRange(records)) {
    held_.push_back({ring_record_time(record), sequence_++, record.bytes().data()});
    latest_ = std::max(latest_, held_.back().time);
  }
  std::ranges::sort(held_);

  const auto first_kept = std::ranges::upper_bound(held_, safe_until, {}, &Entry::time);
  for (auto entry = held_.begin(); entry != first_kept; ++entry) {
    sink.add(records::RecordView(entry->record));
  }
  held_.erase(held_.begin(), first_kept);
  return std::exchange(last_round_, std::move(records));
}

}  // namespace scorch::capture
