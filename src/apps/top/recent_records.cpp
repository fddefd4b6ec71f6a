#include "apps/top/recent_records.h"

#include <utility>

namespace scorch::top {
namespace {

constexpr std::chrono::seconds generation_time{30};
constexpr size_t generation_bytes = size_t{16} << 20;

struct RecordCollector final : records::RecordSink {
  void add(records::RecordView record) override { ByteWriter(bytes).bytes(record.bytes()); }
  ByteBuffer bytes;
};

}  // namespace

void RecentRecords::add(records::RecordView record) {
  const std::lock_guard lock(mutex_);
  ByteWriter(newer_.records).bytes(record.bytes());
}

void RecentRecords::age(Clock::time_point now, const Synthesize& synthesize) {
  if (now - begun_ < generation_time && newer_.records.size() < generation_bytes) return;
  begun_ = now;
  RecordCollector state;
  synthesize(state);

  const std::lock_guard lock(mutex_);
  std::swap(older_, newer_);
  newer_.beginning = std::move(state.bytes);
  newer_.records.clear();
}

ByteBuffer RecentRecords::replay() const {
  const std::lock_guard lock(mutex_);
  ByteBuffer all;
  for (const ByteBuffer* part : {&older_.beginning, &older_.records, &newer_.records}) {
    all.insert(all.end(), part->begin(), part->end());
  }
  return all;
}

}  // namespace scorch::top
