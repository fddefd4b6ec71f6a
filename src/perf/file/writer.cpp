// A file is valid at every moment because bytes are only appended, and then made part of it by one write of the
// header. Until `finish` there are no feature sections, so what a reader needs goes first as records.
//
// Tracepoint formats cannot: perf refuses a file that lacks their section. They are stored ahead of the data, and each
// commit ends with a table that points to them. The table's entry for the reserved feature reads as a round marker
// that spans the table, which is what it becomes when the next commit takes it into the data.
#include "perf/file/writer.h"

#include <cassert>
#include <set>

#include "perf/file/compressor.h"
#include "perf/file/feature_sections.h"
#include "perf/file/header_records.h"
#include "perf/file/layout.h"
#include "perf/file/output_file.h"
#include "perf/file/trailer.h"

namespace scorch::perfdata {
namespace {

template <class T>
Bytes bytes_of(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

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
      : file(std::move(descriptor), options.pipe), events(std::move(event_table)), is_pipe(options.pipe) {
    if (options.compression_level != 0) compressor.emplace(options.compression_level);
  }

  Result<> start_pipe(const Features& features);
  Result<> send_new_build_ids(const Features& features);
  Result<> start_file(const Features& features);
  Result<> write_pending();
  Result<> publish();
  Result<> write_sections(const Features& features);
  /// After a failure, goes back to the last success and remembers the error.
  Result<> settle(Result<> result);

  OutputFile file;
  records::EventTable events;
  bool is_pipe;
  std::optional<Compressor> compressor;

  FileHeader header;
  /// Follows the data after each commit; empty without tracepoint formats.
  ByteBuffer interim_table;
  std::set<std::pair<std::string, BuildId>> sent_build_ids;
  ByteBuffer pending;
  ByteBuffer compressed;
  bool round_is_open = false;
  uint64_t valid_size = 0;
  bool has_sections = false;
  std::optional<Error> failure;
};

Result<> Writer::State::start_pipe(const Features& features) {
  ByteBuffer start;
  ByteWriter(start).u64(file_magic);
  ByteWriter(start).u64(pipe_header_size);
  SCORCH_TRY(append_attr_records(events, start));
  for (const auto& [feature, section] : encode_features(features, events)) {
    if (feature != Feature::tracing_data && feature != Feature::build_id)
      append_feature_record(feature, section, start);
  }
  if (compressor) append_feature_record(Feature::compressed, compressor->feature_section(), start);
  append_end_of_features(start);
  if (!features.tracing_data.empty()) append_tracing_data_record(features.tracing_data, start);
  append_event_name_records(events, start);
  SCORCH_TRY(file.append(start));
  return send_new_build_ids(features);
}

Result<> Writer::State::send_new_build_ids(const Features& features) {
  ByteBuffer out;
  for (const BuildIdEntry& entry : features.build_ids) {
    if (sent_build_ids.emplace(entry.path, entry.build_id).second) append_build_id(entry, out);
  }
  return file.append(out);
}

Result<> Writer::State::start_file(const Features& features) {
  ByteBuffer start(sizeof header);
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

  header.data.offset = start.size();
  if (compressor) append_feature_record(Feature::compressed, compressor->feature_section(), start);
  append_event_name_records(events, start);
  for (const auto& [feature, section] : encode_features(features, events)) {
    if (stands_in_as_record(feature)) append_feature_record(feature, section, start);
  }
  // perf takes a data size of 0 for a failed recording.
  if (start.size() == header.data.offset) append_round_marker(records::RecordView::header_size, start);
  header.data.size = start.size() - header.data.offset;
  writer.bytes(interim_table);
  writer.patch(0, header);
  file.cut_to(0);
  return file.append(start);
}

Result<> Writer::State::write_pending() {
  if (compressor) {
    compressed.clear();
    SCORCH_TRY(compressor->compress(pending, compressed));
  }
  SCORCH_TRY(file.append(compressor ? compressed : pending));
  pending.clear();
  return {};
}

Result<> Writer::State::publish() {
  if (interim_table.empty()) append_round_marker(records::RecordView::header_size, pending);
  SCORCH_TRY(write_pending());
  if (is_pipe) return {};
  FileHeader next = header;
  next.data.size = file.size() - header.data.offset;
  SCORCH_TRY(file.append(interim_table));
  SCORCH_TRY(file.overwrite(0, bytes_of(next)));
  header = next;
  return {};
}

Result<> Writer::State::write_sections(const Features& features) {
  std::map<Feature, ByteBuffer> sections = encode_features(features, events);
  if (compressor) sections[Feature::compressed] = compressor->feature_section();
  FileHeader next = header;
  next.features = {};
  next.data.size = file.size() - header.data.offset;

  ByteBuffer out;
  ByteWriter writer(out);
  Section place{file.size() + sections.size() * sizeof(Section), 0};
  for (const auto& [feature, section] : sections) {
    next.set(feature);
    place = {place.end(), section.size()};
    writer.write(place);
  }
  for (const auto& [feature, section] : sections) {
    writer.bytes(section);
  }
  SCORCH_TRY(file.append(out));
  SCORCH_TRY(file.overwrite(0, bytes_of(next)));
  has_sections = true;
  return {};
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
  const Bytes bytes = record.bytes();
  state.pending.insert(state.pending.end(), bytes.begin(), bytes.end());
  state.round_is_open = true;
  // Leaves room for one more record and a round marker.
  if (state.pending.size() < Compressor::max_input_size - 2 * records::RecordView::max_size) return;
  if (Result<> written = state.write_pending(); !written) state.settle(std::move(written));
}

Result<> Writer::commit() {
  State& state = *state_;
  if (state.failure) return Failure(*state.failure);
  if (!std::exchange(state.round_is_open, false)) return {};
  return state.settle(state.publish());
}

Result<> Writer::finish(const Features& features) {
  State& state = *state_;
  if (state.is_pipe) {
    SCORCH_TRY(commit());
    return state.settle(state.send_new_build_ids(features));
  }
  // Where the last records found no room, the sections still may.
  const Result<> committed = commit();
  const Result<> written = state.settle(state.write_sections(features));
  return committed ? written : committed;
}

Result<> Writer::append_trailer(const Trailer& trailer) {
  State& state = *state_;
  if (state.is_pipe) return fail("a recording in a pipe has no room for names. Write it to a file");
  assert(state.has_sections || state.failure);
  if (!state.has_sections) return Failure(*state.failure);
  SCORCH_ASSIGN(const ByteBuffer bytes, encode_trailer(trailer));
  return state.settle(state.file.append(bytes));
}

uint64_t Writer::bytes_written() const {
  return state_->file.size();
}

}  // namespace scorch::perfdata
