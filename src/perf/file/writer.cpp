// A file is valid at every moment because bytes are only appended, and then made part of it by one write of the
// header. Until `finish` there are no feature sections, so what a reader needs goes first as records.
//
// Tracepoint formats cannot: perf refuses a file that lacks their section. They are stored ahead of the data, and each
// commit ends with a table that points to them. The table's entry for the reserved feature reads as a round marker
// that spans the table, which is what it becomes when the next commit takes it into the data.
#include "perf/file/writer.h"

#include <algorithm>
#include <cassert>
#include <set>

#include "perf/file/feature_sections.h"
#include "perf/file/header_records.h"
#include "perf/file/layout.h"
#include "perf/file/output_file.h"
#include "perf/file/record_encoder.h"
#include "perf/file/seal.h"
#include "perf/file/trailer.h"

namespace scorch::perfdata {
namespace {

void append_round_marker(uint16_t size, ByteBuffer& out) {
  ByteWriter(out).write(perf_event_header{.type = raw(records::RecordType::finished_round), .size = size});
}

/// Whether a reader of an unfinished file needs the section, and can have it as a record.
bool stands_in_as_record(Feature feature) {
  return (feature >= Feature::hostname && feature <= Feature::command_line) || feature == Feature::pmu_mappings ||
         feature == Feature::group_description || feature == Feature::clock_data ||
         feature == Feature::cpu_pmu_capabilities || feature == Feature::pmu_capabilities;
}

}  // namespace

struct Writer::State {
  State(FileDescriptor descriptor, records::EventTable event_table, const WriterOptions& options)
      : file(std::move(descriptor), options.pipe),
        events(std::move(event_table)),
        is_pipe(options.pipe),
        encoder(events, options.compression_level) {}

  Result<> start_pipe(const Features& features);
  void append_new_build_ids(const Features& features, ByteBuffer& out);
  Result<> send_last(ByteBuffer records);
  Result<> start_file(const Features& features);
  Result<> write_pending();
  void end_round();
  Result<> publish();
  Result<> write_header(SealedHeader next);
  Result<> write_sections(const Features& features);
  Result<> write_trailer(const Trailer& trailer);
  Result<> store_end_cause(EndCause cause);
  /// After a failure, goes back to the last success and remembers the error.
  Result<> settle(Result<> result);
  /// The same for a write of records, whose failure ends the recording.
  Result<> settle_records(Result<> result);

  OutputFile file;
  records::EventTable events;
  bool is_pipe;
  RecordEncoder encoder;

  /// As the file has it.
  SealedHeader sealed;
  /// Follows the data after each commit; empty without tracepoint formats.
  ByteBuffer interim_table;
  std::set<std::pair<std::string, BuildId>> sent_build_ids;
  /// What `finish` wrote after the records, and the places of the sections in it.
  ByteBuffer tail;
  std::vector<Section> places;
  bool round_is_open = false;
  uint64_t valid_size = 0;
  bool has_sections = false;
  std::optional<Error> failure;
};

Result<> Writer::State::start_pipe(const Features& features) {
  ByteBuffer start;
  ByteWriter(start).u64(file_magic);
  ByteWriter(start).u64(pipe_header_size);
  SCORCH_TRY(file.append(start));
  start.clear();
  SCORCH_TRY(append_attr_records(events, start));
  for (const auto& [feature, section] : encode_features(features, events)) {
    if (feature != Feature::tracing_data && feature != Feature::build_id)
      append_feature_record(feature, section, start);
  }
  if (const auto section = encoder.compression_section()) append_feature_record(Feature::compressed, *section, start);
  if (!features.tracing_data.empty()) append_tracing_data_record(features.tracing_data, start);
  append_event_name_records(events, start);
  append_new_build_ids(features, start);
  encoder.append_checkpoint(start, OwnRecord::first_checkpoint);
  return file.append(start);
}

void Writer::State::append_new_build_ids(const Features& features, ByteBuffer& out) {
  for (const BuildIdEntry& entry : features.build_ids) {
    if (sent_build_ids.emplace(entry.path, entry.build_id).second) append_build_id(entry, out);
  }
}

Result<> Writer::State::send_last(ByteBuffer records) {
  encoder.append_checkpoint(records, OwnRecord::last_checkpoint);
  return settle(file.append(records));
}

Result<> Writer::State::start_file(const Features& features) {
  FileHeader& header = sealed.header;
  ByteBuffer start(sizeof sealed);
  ByteWriter writer(start);
  header.attr_entry_size = written_attr_size + sizeof(Section);
  header.attrs = {start.size(), events.size() * header.attr_entry_size};
  Section ids{header.attrs.end(), 0};
  for (const records::Event& event : events.all()) {
    ids = {ids.end(), event.ids.size() * 8};
    append_attr(event.attr, start);
    writer.write(ids);
  }
  for (const records::Event& event : events.all()) {
    writer.bytes(Words(event.ids).bytes());
  }

  if (!features.tracing_data.empty()) {
    header.set(reserved_feature);
    header.set(Feature::tracing_data);
    append_round_marker(2 * sizeof(Section), interim_table);
    ByteWriter(interim_table).u64(0);
    ByteWriter(interim_table).write(Section{start.size(), features.tracing_data.size()});
    writer.bytes(features.tracing_data);
    writer.zeros((8 - start.size() % 8) % 8);
  }

  sealed.seal.events = checksum_of(Bytes(start).subspan(sizeof sealed));
  // The checkpoint also keeps the data size above 0, which perf takes for a failed recording.
  ByteBuffer records;
  if (const auto section = encoder.compression_section()) append_feature_record(Feature::compressed, *section, records);
  append_event_name_records(events, records);
  for (const auto& [feature, section] : encode_features(features, events)) {
    if (stands_in_as_record(feature)) append_feature_record(feature, section, records);
  }
  encoder.append_checkpoint(records);
  header.data = {start.size(), records.size()};
  writer.bytes(records);
  writer.bytes(interim_table);
  encoder.note_written(interim_table);
  sealed.seal.tail_size = interim_table.size();
  sealed.seal.tail = checksum_of(interim_table);
  std::ranges::copy(sealed.encode(), start.begin());
  file.cut_to(0);
  return file.append(start);
}

Result<> Writer::State::write_pending() {
  SCORCH_ASSIGN(const Bytes batch, encoder.take_batch());
  return file.append(batch);
}

Result<> Writer::State::write_header(SealedHeader next) {
  SCORCH_TRY(file.overwrite(0, next.encode()));
  sealed = next;
  return {};
}

Result<> Writer::State::publish() {
  SCORCH_TRY(write_pending());
  if (is_pipe) return {};
  SealedHeader next = sealed;
  next.header.data.size = file.size() - next.header.data.offset;
  SCORCH_TRY(file.append(interim_table));
  encoder.note_written(interim_table);
  return write_header(next);
}

void Writer::State::end_round() {
  if (!std::exchange(round_is_open, false) || !interim_table.empty()) return;
  ByteBuffer marker;
  append_round_marker(records::RecordView::header_size, marker);
  encoder.add(records::RecordView(marker.data()));
}

Result<> Writer::State::write_sections(const Features& features) {
  std::map<Feature, ByteBuffer> sections = encode_features(features, events);
  if (auto section = encoder.compression_section()) sections[Feature::compressed] = std::move(*section);
  SealedHeader next = sealed;
  next.header.features = {};
  next.header.data.size = file.size() - next.header.data.offset;

  ByteWriter writer(tail);
  Section place{file.size() + sections.size() * sizeof(Section), 0};
  for (const auto& [feature, section] : sections) {
    next.header.set(feature);
    place = {place.end(), section.size()};
    places.push_back(place);
    writer.write(place);
  }
  for (const auto& [feature, section] : sections) {
    writer.bytes(section);
  }
  next.seal.tail_size = tail.size();
  next.seal.tail = checksum_of(tail);
  SCORCH_TRY(file.append(tail));
  SCORCH_TRY(write_header(next));
  has_sections = true;
  return {};
}

// Perfetto refuses bytes after the last section, and perf warns of a section that it does not know. Both accept a gap
// between sections, so the smallest section moves behind the trailer.
Result<> Writer::State::write_trailer(const Trailer& trailer) {
  SCORCH_ASSIGN(ByteBuffer added, encode_trailer(trailer));
  SealedHeader next = sealed;
  next.seal.trailer = {file.size(), added.size()};

  const uint64_t tail_offset = next.header.data.end();
  const auto smallest =
      std::ranges::min_element(places, {}, [](Section place) { return place.size == 0 ? UINT64_MAX : place.size; });
  const size_t entry_offset = (smallest - places.begin()) * sizeof(Section);
  ByteWriter(added).bytes(Bytes(tail).subspan(smallest->offset - tail_offset, smallest->size));
  ByteWriter(tail).patch(entry_offset, Section{next.seal.trailer.end(), smallest->size});
  next.seal.tail_size = tail.size() + added.size();
  next.seal.tail = checksum_of(added, checksum_of(tail));

  SCORCH_TRY(file.append(added));
  SCORCH_TRY(file.overwrite(tail_offset + entry_offset, Bytes(tail).subspan(entry_offset, sizeof(Section))));
  return write_header(next);
}

Result<> Writer::State::store_end_cause(EndCause cause) {
  if (is_pipe || sealed.seal.end_cause != EndCause::unknown) return {};
  SealedHeader next = sealed;
  next.seal.end_cause = cause;
  return write_header(next);
}

Result<> Writer::State::settle_records(Result<> result) {
  if (settle(result)) return {};
  // If this fails too, the file reads as one that was never finished.
  [[maybe_unused]] const Result<> stored = store_end_cause(end_cause_of_write_error(result.error().system_code));
  return result;
}

Result<> Writer::State::settle(Result<> result) {
  if (result) {
    valid_size = file.size();
  } else {
    file.cut_to(valid_size);
    if (!failure) failure = result.error();
  }
  return result;
}

Writer::Writer(std::unique_ptr<State> state) : state_(std::move(state)) {}
Writer::Writer(Writer&&) noexcept = default;
Writer& Writer::operator=(Writer&&) noexcept = default;
Writer::~Writer() = default;

Result<Writer> Writer::create(FileDescriptor file, const records::EventTable& events, const Features& features,
                              const WriterOptions& options) {
  auto state = std::make_unique<State>(std::move(file), events, options);
  SCORCH_TRY(state->settle(options.pipe ? state->start_pipe(features) : state->start_file(features)));
  return Writer(std::move(state));
}

void Writer::add(records::RecordView record) {
  State& state = *state_;
  if (state.failure) return;
  assert(!state.has_sections);
  if (state.encoder.needs_new_batch(record)) {
    if (Result<> written = state.write_pending(); !written) {
      state.settle_records(std::move(written));
      return;
    }
  }
  state.encoder.add(record);
  state.round_is_open = true;
}

Result<> Writer::commit() {
  State& state = *state_;
  if (state.failure) return Failure(*state.failure);
  if (!state.round_is_open) return {};
  state.end_round();
  return state.settle_records(state.publish());
}

Result<> Writer::finish(const Features& features) {
  State& state = *state_;
  if (!state.failure) {
    state.end_round();
    state.encoder.end_frame();
    state.settle_records(state.publish());
  }
  const Result<> committed = state.failure ? Result<>(Failure(*state.failure)) : Result<>();
  if (state.is_pipe) {
    SCORCH_TRY(committed);
    ByteBuffer build_ids;
    state.append_new_build_ids(features, build_ids);
    return state.send_last(std::move(build_ids));
  }
  // Where the last records found no room, the sections still may.
  const Result<> written = state.settle(state.write_sections(features));
  return committed ? written : committed;
}

Result<> Writer::append_trailer(const Trailer& trailer) {
  State& state = *state_;
  if (state.is_pipe) {
    const ByteBuffer sections = encode_trailer_sections(trailer);
    if (!trailer.names.empty() || sections.size() > records::RecordView::max_size / 2) {
      return fail("a recording in a pipe has no room for names. Write it to a file");
    }
    if (state.failure) return Failure(*state.failure);
    ByteBuffer body;
    ByteWriter(body).u64(sections.size());
    ByteWriter(body).bytes(sections);
    ByteBuffer record;
    append_own_record(OwnRecord::notes, body, record);
    return state.send_last(std::move(record));
  }
  assert(state.has_sections || state.failure);
  SCORCH_TRY(state.store_end_cause(trailer.notes.end_cause));
  if (!state.has_sections) return Failure(*state.failure);
  return state.settle(state.write_trailer(trailer));
}

uint64_t Writer::bytes_written() const {
  return state_->file.size();
}

}  // namespace scorch::perfdata
