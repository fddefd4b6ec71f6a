#include "perf/file/splitter.h"

#include <algorithm>

#include "perf/file/layout.h"
#include "perf/records/command_line.h"

namespace scorch::perfdata {

using records::RecordType;
using records::RecordView;

Result<Splitter::Piece> Splitter::next() {
  // This spares the cache miss for the chunk's first record.
  if (!lost_ && scouted_samples_at(0) != nullptr) {
    damage_.bytes_at_end = 0;
    return take_chunk(std::nullopt);
  }
  SCORCH_ASSIGN(const std::optional<RecordView> record, seek_sound_record());
  if (!record) {
    if (damage_end_ == source_.offset() && !source_.may_resume()) damage_.bytes_at_end = place_size_;
    return Piece();
  }
  damage_.bytes_at_end = 0;
  if (belongs_in_chunk(*record)) return take_chunk(record);
  const LoneRecord lone{*record, source_.offset()};
  source_.consume(std::min<size_t>(record->size(), source_.available().size()));
  return lone;
}

Result<std::optional<RecordView>> Splitter::seek_sound_record() {
  for (;;) {
    SCORCH_TRY(search());
    if (lost_) return std::nullopt;
    SCORCH_TRY(source_.fill(RecordView::header_size));
    if (source_.available().empty()) return std::nullopt;

    const bool has_header = source_.available().size() >= RecordView::header_size;
    const size_t size = has_header ? check_.stated_size(source_.available()) : RecordView::header_size;
    SCORCH_TRY(source_.fill(size));
    const bool is_whole = source_.available().size() >= size;
    if (!is_whole && source_.may_resume()) return std::nullopt;

    Verdict verdict{.damaged_bytes = 1, .next_is_known = false};
    if (size != 0 && is_whole) {
      if (const RecordView record = check_.native(source_.available()); check_.is_exact(record)) return record;
      // A writer that pauses right after a record vouches for its size, and must not hold up a live view.
      const bool is_paused = source_.available().size() == size && source_.would_wait();
      if (!is_paused) SCORCH_TRY(source_.fill(size + RecordView::header_size));
      const RecordView record = check_.native(source_.available());
      verdict = check_.judge(record, source_.available());
      if (verdict.is_sound()) return record;
    }
    discard(verdict.damaged_bytes);
    lost_ = !verdict.next_is_known;
  }
}

Result<> Splitter::search() {
  constexpr size_t step = ByteSource::max_lookahead / 4;
  while (lost_) {
    SCORCH_TRY(source_.fill(ByteSource::max_lookahead));
    const Bytes ahead = source_.available();
    if (ahead.empty() || (ahead.size() < ByteSource::max_lookahead && source_.may_resume())) break;
    const std::optional<size_t> found = check_.find_records(ahead, step);
    discard(found.value_or(std::min(step, ahead.size())));
    lost_ = !found;
  }
  return {};
}

void Splitter::discard(size_t size) {
  note_damage(source_.offset(), size);
  source_.consume(size);
}

void Splitter::note_damage(uint64_t offset, uint64_t size) {
  if (size == 0) return;
  if (damage_.places == 0) damage_.first_offset = offset;
  if (damage_end_ != offset) {
    ++damage_.places;
    place_size_ = 0;
  }
  damage_.bytes += size;
  place_size_ += size;
  damage_end_ = offset + size;
}

bool Splitter::belongs_in_chunk(RecordView record) {
  const RecordType type = record.type();
  switch (type) {
    case RecordType::header_attr:
    case RecordType::header_event_type:
    case RecordType::header_tracing_data:
    case RecordType::header_build_id:
    case RecordType::header_feature:
    case RecordType::auxtrace_info:
    case RecordType::auxtrace:
    case RecordType::compressed:
    case RecordType::compressed2:
      return false;
    case RecordType::finished_init:
      // The bodies of these records are not brought into this machine's byte order.
      return (records::is_command_line(record) || records::is_runtime_code(record) ||
              records::is_heap_release(record)) &&
             !options_.swapped;
    case RecordType::event_update:
      // The header takes in only names. Whoever reads counts also needs their units, scales and CPUs.
      return ByteCursor(record.body()).u64() != event_update_name && check_.has_only_counts();
    case RecordType::finished_round:
      return options_.keeps_rounds;
    default:
      return is_known(type);
  }
}

/// Nothing also where it takes more bytes to tell.
std::optional<RecordView> Splitter::sound_record_at(Bytes ahead) {
  if (ahead.size() < RecordView::header_size) return std::nullopt;
  const size_t size = check_.stated_size(ahead);
  if (size == 0 || size > ahead.size()) return std::nullopt;
  const RecordView record = check_.native(ahead);
  if (!belongs_in_chunk(record)) return std::nullopt;
  if (check_.is_exact(record)) return record;
  if (ahead.size() >= size + RecordView::header_size && check_.judge(record, ahead).is_sound()) return record;
  return std::nullopt;
}

std::shared_ptr<SampleScout> Splitter::scout_ahead(size_t distance) {
  if (busy_scout_) scouts_.push_back(std::exchange(busy_scout_, nullptr));
  std::erase_if(scouts_, [&](const auto& scout) { return scout->end() <= source_.offset(); });
  WholeSource whole = source_.whole();
  // Parts start just after a chunk's border, where the splitter is sure to ask.
  const auto after_border = [&](uint64_t offset) { return offset + bytes_to_chunk_border(offset) + offset % 8; };
  const uint64_t start = scouts_.empty() ? after_border(source_.offset() + distance) : scouts_.back()->end();
  const uint64_t end = std::min<uint64_t>(after_border(source_.offset() + 2 * distance), whole.bytes.size());
  if (options_.swapped || start >= end) return nullptr;
  check_.refresh();
  busy_scout_ = std::make_shared<SampleScout>(check_, std::move(whole), Section{start, end - start});
  return busy_scout_;
}

const ExactSamples* Splitter::scouted_samples_at(size_t position) {
  for (const auto& scout : scouts_) {
    const ExactSamples* samples = scout->samples_at(source_.offset() + position);
    if (samples == nullptr || position + samples->bytes > source_.available().size()) continue;
    check_.refresh();
    if (scout->check().knows_the_events_of(check_)) return samples;
  }
  return nullptr;
}

/// `first` is the record at the start, unless that is one of the samples which a scout has found.
records::Chunk Splitter::take_chunk(std::optional<RecordView> first) {
  const Bytes available = source_.available();
  const size_t stop = std::min(available.size(), bytes_to_chunk_border(source_.offset()));
  check_.refresh();

  records::Chunk chunk{.file_offset = FileOffset{source_.offset()}};
  ByteBuffer swapped_records;
  size_t size = 0;
  std::optional<RecordView> record = first;
  do {
    if (record) {
      if (record->type() == RecordType::sample) {
        ++chunk.sample_count;
      } else {
        chunk.other_records.push_back(static_cast<uint32_t>(size));
      }
      if (options_.swapped) ByteWriter(swapped_records).bytes(record->bytes());
      size += std::min<size_t>(record->size(), available.size() - size);
    }
    if (size < stop && !options_.swapped) {
      const ExactSamples* scouted = scouted_samples_at(size);
      const ExactSamples samples = scouted ? *scouted : hop_over_samples(available.subspan(size), stop - size, check_);
      chunk.sample_count += samples.count;
      size += samples.bytes;
    }
    record = size < stop ? sound_record_at(available.subspan(size)) : std::nullopt;
  } while (record);

  if (options_.swapped) {
    auto copy = std::make_shared<const ByteBuffer>(std::move(swapped_records));
    chunk.bytes = *copy;
    chunk.owner = std::move(copy);
  } else {
    chunk.bytes = available.first(size);
    chunk.owner = source_.keep(chunk.bytes);
  }
  source_.consume(size);
  return chunk;
}

Result<ByteBuffer> Splitter::read_payload(uint64_t size) {
  ByteBuffer payload;
  while (payload.size() < size) {
    SCORCH_TRY(source_.fill(1));
    const Bytes part = source_.available().first(std::min<uint64_t>(source_.available().size(), size - payload.size()));
    if (part.empty()) break;
    ByteWriter(payload).bytes(part);
    source_.consume(part.size());
  }
  if (payload.size() < size) note_damage(source_.offset() - payload.size(), payload.size());
  return payload;
}

Result<uint64_t> Splitter::skip_payload(uint64_t size) {
  const uint64_t start = source_.offset();
  if (const auto end = source_.end_offset(); end && size > std::max(*end, start) - start) {
    // The size may be what is damaged, with records still to come.
    lost_ = true;
    return 0;
  }
  SCORCH_ASSIGN(const uint64_t skipped, source_.skip(size));
  if (skipped < size) note_damage(start, skipped);
  return skipped;
}

}  // namespace scorch::perfdata
