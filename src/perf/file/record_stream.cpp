#include "perf/file/record_stream.h"

#include "base/text.h"

namespace scorch::perfdata {

using records::RecordType;
using records::RecordView;

RecordStream::RecordStream(std::unique_ptr<ByteSource> source, HeaderReader& header, const RecordObserver& observer,
                           Splitter::Options options, StreamVerifier::Mode verification)
    : source_(std::move(source)),
      header_(header),
      observer_(observer),
      options_(options),
      outer_(*source_, header.events(), options),
      verifier_(verification) {}

Result<std::optional<records::Chunk>> RecordStream::next_chunk() {
  for (;;) {
    SCORCH_TRY(header_.events().check_effort());
    SCORCH_ASSIGN(Splitter::Piece piece, next_piece());
    if (auto* chunk = std::get_if<records::Chunk>(&piece)) {
      complete(*chunk);
      return std::move(*chunk);
    }
    const auto* lone = std::get_if<LoneRecord>(&piece);
    has_ended_ = lone == nullptr;
    if (has_ended_) return std::nullopt;
    SCORCH_TRY(use_up(*lone));
  }
}

std::shared_ptr<SampleScout> RecordStream::scout_ahead(size_t distance) {
  // Scouts would search compressed data and hardware traces in vain.
  return unpacked_ || skipped_.aux_records > 0 ? nullptr : outer_.scout_ahead(distance);
}

Result<Splitter::Piece> RecordStream::next_piece() {
  for (;;) {
    if (is_unpacking_) {
      SCORCH_ASSIGN(Splitter::Piece piece, unpacked_->splitter.next());
      if (!std::holds_alternative<std::monostate>(piece)) return piece;
      is_unpacking_ = false;
    }
    if (postponed_) return *std::exchange(postponed_, std::nullopt);

    const uint64_t damaged_before = outer_.damage().bytes;
    SCORCH_ASSIGN(Splitter::Piece piece, outer_.next());
    if (!unpacked_ || !unpacked_->source.may_resume()) return piece;
    if (std::holds_alternative<std::monostate>(piece)) {
      // The checkpoint of the last batch is cut off, of which a warning tells. Its whole records are still of use.
      if (verifier_.is_holding()) unpacked_->source.feed(verifier_.release());
      unpacked_->source.close();
    } else if (!verifier_.is_on() && outer_.damage().bytes - damaged_before > RecordView::header_size) {
      // More than a round marker is gone. With a payload missing, zstd would go on and give wrong bytes.
      unpacked_->source.break_off("a compressed record is missing");
    } else {
      return piece;
    }
    postponed_ = std::move(piece);
    is_unpacking_ = true;
  }
}

void RecordStream::complete(records::Chunk& chunk) {
  chunk.events = header_.events().table();
  chunk.was_compressed = is_unpacking_;
  if (is_unpacking_) chunk.file_offset = FileOffset{compressed_record_offset_};
  samples_read_ += chunk.sample_count;
  if (!is_unpacking_) {
    if (chunk.sample_count > 0) verifier_.note_data();
    verifier_.add_plain(chunk.bytes);
  }
  if (!observer_) return;
  for (const RecordView record : records::RecordRange(chunk.bytes)) {
    const uint64_t within = is_unpacking_ ? 0 : record.bytes().data() - chunk.bytes.data();
    observer_(
        {.record = record, .offset = FileOffset{raw(chunk.file_offset) + within}, .was_compressed = is_unpacking_});
  }
}

Result<> RecordStream::use_up(const LoneRecord& lone) {
  if (observer_) {
    observer_({.record = lone.record,
               .offset = FileOffset{is_unpacking_ ? compressed_record_offset_ : lone.offset},
               .was_compressed = is_unpacking_,
               .payload_size = payload_size(lone.record)});
  }
  Splitter& splitter = current_splitter();
  const size_t size = lone.record.size();
  SCORCH_ASSIGN(const bool is_sound, interpret(lone));
  if (!is_sound) splitter.note_damage(lone.offset, size);
  return {};
}

Result<bool> RecordStream::interpret(const LoneRecord& lone) {
  const uint64_t following = payload_size(lone.record);
  const RecordType type = lone.record.type();
  if (type == RecordType::finished_init) return is_unpacking_ || take_own_record(lone.record);
  if (type == RecordType::compressed || type == RecordType::compressed2) return !is_unpacking_ && unpack(lone);
  if (!is_unpacking_) verifier_.add_plain(lone.record.bytes());
  if (SimpleperfRecords::handles(lone.record)) return header_.add_simpleperf_record(lone.record);
  switch (type) {
    case RecordType::auxtrace: {
      SCORCH_ASSIGN(const uint64_t skipped, current_splitter().skip_payload(following));
      ++skipped_.aux_records;
      skipped_.aux_bytes += skipped;
      return true;
    }
    case RecordType::header_tracing_data: {
      if (following > limits::section_bytes) return false;
      SCORCH_ASSIGN(ByteBuffer formats, current_splitter().read_payload(following));
      verifier_.add_plain(formats);
      if (formats.size() == following) header_.add_feature(Feature::tracing_data, std::move(formats));
      return true;
    }
    case RecordType::auxtrace_info:
    case RecordType::finished_round:
      return true;
    default:
      if (is_known(lone.record.type())) return header_.add_record(lone.record);
      ++skipped_.unknown_records;
      return true;
  }
}

bool RecordStream::unpack(const LoneRecord& lone) {
  verifier_.note_data();
  if (!unpacked_) unpacked_ = std::make_unique<Unpacked>(header_.events(), options_, verifier_.is_on());
  ByteCursor cursor(lone.record.body());
  const Bytes payload = lone.record.type() == RecordType::compressed2 ? cursor.bytes(cursor.u64()) : cursor.rest();
  if (!cursor.ok()) unpacked_->source.break_off("a compressed record is damaged");
  compressed_record_offset_ = lone.offset;
  if (verifier_.is_on()) {
    verifier_.hold(payload);
  } else {
    is_unpacking_ = unpacked_->source.feed(payload);
  }
  return cursor.ok();
}

bool RecordStream::take_own_record(RecordView record) {
  const OwnRecord kind{record.misc()};
  if (!is_checkpoint(kind)) {
    verifier_.add_plain(record.bytes());
    return kind != OwnRecord::notes || options_.swapped || header_.add_notes(record.body());
  }
  has_last_checkpoint_ = kind == OwnRecord::last_checkpoint;
  const bool is_intact = verifier_.verify(kind, ByteCursor(record.body()).read<Checkpoint>());
  if (!verifier_.is_on() || !unpacked_) return true;
  if (verifier_.is_holding()) is_unpacking_ = unpacked_->source.feed(verifier_.release());
  if (!is_intact) unpacked_->source.break_off("its checksum does not match");
  return true;
}

void RecordStream::count_skipped(SkippedCounts& counts) const {
  counts.unknown_records += skipped_.unknown_records;
  counts.aux_records += skipped_.aux_records;
  counts.aux_bytes += skipped_.aux_bytes;
  counts.damaged_places += outer_.damage().places;
  counts.damaged_bytes += outer_.damage().bytes;
  if (!unpacked_) return;
  counts.damaged_places += unpacked_->splitter.damage().places + (unpacked_->source.fault().empty() ? 0 : 1);
  counts.damaged_bytes += unpacked_->splitter.damage().bytes + unpacked_->source.lost_bytes();
}

void RecordStream::add_verifier_warnings(std::vector<std::string>& warnings) const {
  if (const uint64_t bytes = verifier_.repaired_bytes(); bytes > 0) {
    warnings.push_back(fmt::format("{} damaged byte(s) in the compressed data were repaired", with_separators(bytes)));
  }
  // Bytes that were lost fail their checkpoint too, and have a warning of their own.
  const bool has_broken_frame = unpacked_ && !unpacked_->source.fault().empty();
  if (const uint64_t batches = verifier_.changed_plain_batches();
      batches > outer_.damage().places && !has_broken_frame) {
    warnings.push_back(fmt::format(
        "records do not match their checksums in {} of the file's batches: they are damaged, or a tool has rewritten "
        "them. They were used, so some names and numbers may be wrong",
        with_separators(batches)));
  }
  if (has_last_checkpoint_ && !verifier_.is_on() && !header_.has_file_layout() && !options_.swapped) {
    warnings.emplace_back("the first checksum is damaged, so all records were used unchecked");
  }
  if (!has_ended_ || !verifier_.is_on()) return;
  if (header_.has_file_layout() && verifier_.has_unchecked_data() && !header_.expects_ragged_end()) {
    warnings.emplace_back("the checksum of the last records is damaged, so they were used unchecked");
  }
  if (!header_.has_file_layout() && !has_last_checkpoint_) {
    warnings.emplace_back(
        "the recording was never finished: its recorder was stopped by force, or the stream was cut. The last samples "
        "may be missing");
  }
}

std::vector<std::string> RecordStream::damage_warnings() const {
  std::vector<std::string> warnings;
  const Damage& damage = outer_.damage();
  if (const uint64_t within = damage.bytes - damage.bytes_at_end; within > 0) {
    const uint64_t places = damage.places - (damage.bytes_at_end > 0 ? 1 : 0);
    warnings.push_back(
        fmt::format("skipped {} damaged bytes {} offset {:#x}. The records there are lost", with_separators(within),
                    places == 1 ? "at" : fmt::format("in {} places, the first at", places), damage.first_offset));
  }
  if (damage.bytes_at_end > 0 && !header_.expects_ragged_end()) {
    warnings.push_back(fmt::format(
        "skipped the last {} bytes, which are no whole record: the recording is cut short or followed by stray text",
        with_separators(damage.bytes_at_end)));
  }
  add_verifier_warnings(warnings);
  if (!unpacked_) return warnings;

  if (const Decompressor& source = unpacked_->source; !source.fault().empty()) {
    const uint64_t written = verifier_.samples_written();
    const std::string loss = written > samples_read_
                                 ? fmt::format("{} of {} samples are missing", with_separators(written - samples_read_),
                                               with_separators(written))
                                 : fmt::format("Skipped {} compressed bytes, which depend on the damaged ones",
                                               with_separators(source.lost_bytes()));
    warnings.push_back(
        fmt::format("the compressed data is damaged ({}). {}. Code that was loaded and threads that began in the lost "
                    "part may have no names or wrong ones",
                    source.fault(), loss));
  }
  if (const uint64_t bytes = unpacked_->splitter.damage().bytes; bytes > 0) {
    warnings.push_back(
        fmt::format("skipped {} bytes of the decompressed data, which are no whole records", with_separators(bytes)));
  }
  return warnings;
}

}  // namespace scorch::perfdata
