#include "sources/recorder/recent_records.h"

#include <utility>

#include "perf/file/decompressor.h"
#include "sources/recorder/recording_file.h"

namespace scorch::recorder {
namespace {

/// With the record that passes it, a part is still within what the compressor takes.
constexpr size_t part_size = 256 << 10;
/// zstd's fastest ordinary level. Most records are dropped without ever being written.
constexpr int level_in_memory = 1;
/// A generation also ends at this share of the memory, so that dropping one never loses most of what is kept.
constexpr uint64_t least_generations_when_full = 8;

struct RecordCollector final : records::RecordSink {
  void add(records::RecordView record) override {
    if (parts.empty() || parts.back().size() >= part_size) parts.emplace_back();
    ByteWriter(parts.back()).bytes(record.bytes());
  }
  std::vector<ByteBuffer> parts;
};

}  // namespace

Result<> Stretch::replay(records::RecordSink& sink, const std::function<Result<>()>& end_round) const {
  for (const std::shared_ptr<const PackedRecords>& part : parts) {
    SCORCH_ASSIGN(const ByteBuffer plain, perfdata::decompress_frame(part->frame, part->plain_size));
    for (const records::RecordView record : records::RecordRange(plain)) {
      sink.add(record);
    }
    if (part->ends_round) SCORCH_TRY(end_round());
  }
  return {};
}

Result<> Stretch::write_to(RecordingFile& file) const {
  return replay(file, [&file] { return file.commit(); });
}

RecentRecords::RecentRecords(const RecentLimits& limits, Clock::time_point now)
    : limits_(limits), compressor_(level_in_memory) {
  generations_.push_back({.begun = now});
}

void RecentRecords::add(records::RecordView record) {
  const std::lock_guard lock(mutex_);
  if (open_.size() >= part_size) pack_open_records(false);
  ByteWriter(open_).bytes(record.bytes());
}

uint64_t RecentRecords::pack(ByteBuffer& plain, bool ends_round, Parts& parts) {
  if (plain.empty()) return 0;
  // If zstd fails, which takes a lack of memory, the frame is empty and `Stretch::replay` reports that.
  const Bytes frame = compressor_.compress(plain, true).value_or(Bytes());
  parts.push_back(std::make_shared<const PackedRecords>(
      PackedRecords{ByteBuffer(frame.begin(), frame.end()), plain.size(), ends_round}));
  plain.clear();
  const uint64_t size = frame.size() + sizeof(PackedRecords);
  bytes_ += size;
  return size;
}

void RecentRecords::pack_open_records(bool ends_round) {
  Generation& newest = generations_.back();
  newest.record_bytes += pack(open_, ends_round, newest.records);
}

void RecentRecords::age(Clock::time_point now, const Restate& restate) {
  std::unique_lock lock(mutex_);
  pack_open_records(true);
  const Generation& newest = generations_.back();
  const bool is_full = newest.record_bytes > limits_.most_bytes / least_generations_when_full;
  if (now - newest.begun < limits_.step && !is_full) return;

  lock.unlock();
  RecordCollector state;
  restate(state);
  lock.lock();

  pack_open_records(true);
  Generation next{.begun = now};
  for (ByteBuffer& part : state.parts) {
    next.beginning_bytes += pack(part, false, next.beginning);
  }
  generations_.push_back(std::move(next));
}

void RecentRecords::drop_before_stretch(Clock::time_point end) {
  const std::lock_guard lock(mutex_);
  while (generations_.size() > 1) {
    const bool is_needed = generations_[1].begun > end - limits_.length;
    // The newest generation may have only just begun, so the one before it stays even if it does not fit.
    if (is_needed && (bytes_ <= limits_.most_bytes || generations_.size() == 2)) break;
    bytes_ -= generations_.front().beginning_bytes + generations_.front().record_bytes;
    generations_.pop_front();
    has_dropped_ = true;
    last_drop_was_early_ = is_needed;
  }
}

void RecentRecords::keep_binaries(std::shared_ptr<store::BinaryStore> binaries) {
  const std::lock_guard lock(mutex_);
  generations_.back().binaries.push_back(std::move(binaries));
}

Stretch RecentRecords::stretch(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  pack_open_records(false);
  const Generation& oldest = generations_.front();
  Stretch stretch{.parts = oldest.beginning,
                  .length = std::chrono::duration_cast<std::chrono::milliseconds>(now - oldest.begun),
                  .is_whole_run = !has_dropped_};
  stretch.is_cut_short = last_drop_was_early_ && stretch.length < limits_.length;
  for (const Generation& generation : generations_) {
    stretch.parts.insert(stretch.parts.end(), generation.records.begin(), generation.records.end());
    stretch.binaries.insert(stretch.binaries.end(), generation.binaries.begin(), generation.binaries.end());
  }
  return stretch;
}

}  // namespace scorch::recorder
