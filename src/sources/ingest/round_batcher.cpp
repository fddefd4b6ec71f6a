#include "sources/ingest/round_batcher.h"

#include <algorithm>

namespace scorch::ingest {

Result<> RoundBatcher::read(size_t bytes) {
  for (const size_t goal = held_bytes_ + bytes; !at_end_ && held_bytes_ < goal;) {
    SCORCH_ASSIGN(std::optional<records::Chunk> chunk, source_.next_chunk());
    at_end_ = !chunk;
    if (chunk) take_in(std::move(*chunk));
  }
  return {};
}

void RoundBatcher::take_in(records::Chunk chunk) {
  const Timestamp horizon = settled_;
  for (const uint32_t offset : chunk.other_records) {
    const records::RecordView record(chunk.bytes.data() + offset);
    // A mapped file can change after its reader has checked it.
    if (record.size() < records::RecordView::header_size || record.size() > chunk.bytes.size() - offset) continue;

    if (record.type() == records::RecordType::finished_round) {
      ++round_;
      settled_ = std::exchange(latest_of_last_round_, latest_);
    } else if (process::Machine::tracks(record.type())) {
      const Timestamp time = chunk.events.time_of(record).value_or(0);
      latest_ = std::max(latest_, time);
      tally_.note(record, chunk.events);
      changes_.push_back({time, ByteBuffer(record.bytes().begin(), record.bytes().end())});
    } else {
      tally_.note(record, chunk.events);
    }
  }
  ++read_count_;
  held_bytes_ += chunk.bytes.size();
  held_.push_back({std::move(chunk), round_, horizon});
}

void RoundBatcher::apply_changes(process::Machine& machine, Timestamp latest) {
  std::ranges::stable_sort(changes_, {}, &Change::time);
  const auto end = std::ranges::upper_bound(changes_, latest, {}, &Change::time);
  for (const Change& change : std::span(changes_.begin(), end)) {
    if (!machine.apply(records::RecordView(change.record.data()), change.time)) ++tally_.malformed_records;
  }
  changes_.erase(changes_.begin(), end);
}

std::vector<records::Chunk> RoundBatcher::release_rounds_before(uint64_t round) {
  std::vector<records::Chunk> ready;
  for (; !held_.empty() && held_.front().last_round < round; held_.pop_front()) {
    records::Chunk& chunk = held_.front().chunk;
    held_bytes_ -= chunk.bytes.size();
    ++released_count_;
    if (chunk.sample_count > 0) ready.push_back(std::move(chunk));
  }
  return ready;
}

std::vector<records::Chunk> RoundBatcher::release(process::Machine& machine) {
  if (at_end_) return release_all(machine);
  if (held_.empty() || held_.front().last_round + 2 >= round_) return {};
  machine.forget_before(held_.front().horizon);
  apply_changes(machine, settled_);
  return release_rounds_before(round_ - 2);
}

std::vector<records::Chunk> RoundBatcher::release_all(process::Machine& machine) {
  apply_changes(machine, UINT64_MAX);
  return release_rounds_before(UINT64_MAX);
}

Result<RoundBatcher::ChunkRange> RoundBatcher::apply_to_end(process::Machine& machine,
                                                            const std::function<Result<>()>& read_on) {
  const size_t first = released_count_;
  do {
    release_rounds_before(UINT64_MAX);
    SCORCH_TRY(read_on());
  } while (!at_end_);
  apply_changes(machine, UINT64_MAX);
  return ChunkRange{first, read_count_};
}

}  // namespace scorch::ingest
