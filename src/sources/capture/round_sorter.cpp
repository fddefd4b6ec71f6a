#include "sources/capture/round_sorter.h"

#include <algorithm>
#include <utility>

#include "sources/capture/ring_layout.h"

namespace scorch::capture {

std::span<const records::RecordView> RoundSorter::add_round(std::vector<ByteBuffer> buffers) {
  const Timestamp safe_until = latest_;
  for (const ByteBuffer& buffer : buffers) {
    for (const records::RecordView record : records::RecordRange(buffer)) {
      held_.push_back({ring_record_time(record), sequence_++, record.bytes().data()});
      latest_ = std::max(latest_, held_.back().time);
    }
  }
  std::ranges::sort(held_);

  const auto first_kept = std::ranges::upper_bound(held_, safe_until, {}, &Entry::time);
  released_.clear();
  for (auto entry = held_.begin(); entry != first_kept; ++entry) {
    released_.emplace_back(entry->record);
  }
  held_.erase(held_.begin(), first_kept);
  spent_ = std::exchange(last_round_, std::move(buffers));
  return released_;
}

}  // namespace scorch::capture
