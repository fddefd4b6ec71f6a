#include "perf/file/header_reader.h"

#include <algorithm>

#include "base/text.h"
#include "perf/file/byte_order.h"
#include "perf/file/feature_sections.h"
#include "perf/file/simpleperf.h"
#include "perf/file/trailer.h"

namespace scorch::perfdata {
namespace {

std::vector<uint64_t> take_ids(ByteCursor cursor) {
  std::vector<uint64_t> ids(cursor.remaining() / 8);
  for (uint64_t& id : ids) {
    id = cursor.u64();
  }
  return ids;
}

}  // namespace

Result<> HeaderReader::read_seal(InputFile& file) {
  SCORCH_ASSIGN(SealCheck check, check_seal(file));
  seal_ = check.seal;
  warnings_ = std::move(check.warnings);
  return {};
}

Result<Section> HeaderReader::read_file(const InputFile& file, const Signature& signature) {
  SCORCH_ASSIGN(const FileHeader layout, read_file_header(file, signature));
  has_file_layout_ = true;
  SCORCH_TRY(read_events(file, layout));
  SCORCH_TRY(read_event_types(file, layout.event_types));
  if (layout.data.offset > file.size()) return fail("it ends before its first record: it is cut short or damaged");
  return read_sections(file, layout);
}

Result<> HeaderReader::read_events(const InputFile& file, const FileHeader& layout) {
  const bool swapped = header_.features.byte_swapped;
  const uint64_t entry_size = layout.attr_entry_size;
  if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(Section) || entry_size > longest_structure) {
    return fail("its header is damaged: it claims event attributes of {} bytes", entry_size);
  }
  if (!layout.attrs.lies_within(file.size())) return fail("its list of events is cut short or damaged");

  size_t events_without_ids = 0;
  for (uint64_t index = 0; index < layout.attrs.size / entry_size; ++index) {
    SCORCH_ASSIGN(const ByteBuffer entry, file.read({layout.attrs.offset + index * entry_size, entry_size}));
    ByteCursor cursor(entry, swapped);
    const perf_event_attr attr = decode_attr(cursor.bytes(entry_size - sizeof(Section)), swapped);
    Section id_section = take_section(cursor);
    if (!id_section.lies_within(file.size())) {
      ++events_without_ids;
      id_section = {};
    }
    // One more than the limit is enough to be refused.
    id_section.size = std::min<uint64_t>(id_section.size, (limits::event_ids + 1) * 8);
    SCORCH_ASSIGN(const ByteBuffer ids, file.read(id_section));
    SCORCH_TRY(events_.add(attr, take_ids(ByteCursor(ids, swapped))));
  }
  if (events_without_ids > 0 && events_.size() > 1) {
    warnings_.push_back(
        fmt::format("the ids of {} of the events are damaged, so their samples are lost", events_without_ids));
  }
  return {};
}

Result<> HeaderReader::read_event_types(const InputFile& file, Section section) {
  constexpr size_t name_size = 64;
  if (section.size > limits::events * (8 + name_size)) return {};
  SCORCH_ASSIGN(const ByteBuffer bytes, file.read(section));
  for (ByteCursor cursor(bytes, header_.features.byte_swapped); !cursor.at_end();) {
    const uint64_t config = cursor.u64();
    events_.name_by_config(config, text_before_nul(cursor.bytes(name_size)));
  }
  return {};
}

Result<Section> HeaderReader::read_sections(const InputFile& file, const FileHeader& layout) {
  const Section rest{layout.data.offset, file.size() - layout.data.offset};
  const auto read_to_the_end = [&](std::string warning) {
    warnings_.push_back(std::move(warning));
    expects_ragged_end_ = true;
    return rest;
  };
  if (layout.data.size > rest.size) {
    return read_to_the_end(fmt::format(
        "the file is cut short: {} of its {} bytes of records are missing, and so are the build ids and the "
        "description of the machine. Every whole record was used",
        with_separators(layout.data.size - rest.size), with_separators(layout.data.size)));
  }

  SCORCH_ASSIGN(const bool has_table, has_feature_table(file, layout, header_.features.byte_swapped));
  if (layout.data.size == 0 && !has_table) {
    return read_to_the_end(
        "the recording was never finished (its data size is 0): its recorder was stopped by force or still runs. It "
        "lacks build ids and the description of the machine, so the kernel has names only with --kallsyms or -k. Every "
        "whole record was used");
  }

  SCORCH_ASSIGN(const std::optional<uint64_t> end, read_features(file, layout));
  if (!end) {
    const uint64_t table_size = features_of(layout).size() * sizeof(Section);
    // Either the table is damaged or the data goes on. Looking for records there loses nothing.
    return rest.size - layout.data.size > table_size ? rest : layout.data;
  }
  SCORCH_TRY(add_simpleperf_code_offsets(file, layout.data, header_.features));
  lacks_final_sections_ = layout.has(reserved_feature) || header_.features.sections.empty();
  if (!lacks_final_sections_) SCORCH_TRY(read_tail(file, *end));
  return layout.data;
}

Result<std::optional<uint64_t>> HeaderReader::read_features(const InputFile& file, const FileHeader& layout) {
  const std::vector<Feature> features = features_of(layout);
  const Section table{layout.data.end(), features.size() * sizeof(Section)};
  SCORCH_ASSIGN(const ByteBuffer entries, file.read(table));
  ByteCursor cursor(entries, header_.features.byte_swapped);
  uint64_t end = table.end();
  // Sections do not overlap, so together they are no larger than the file.
  uint64_t allowance = file.size();
  bool found_any = features.empty();
  for (const Feature feature : features) {
    const Section section = take_section(cursor);
    if (feature == reserved_feature) continue;
    if (!cursor.ok() || section.offset < shortest_file_header || !section.lies_within(file.size()) ||
        section.size > std::min(allowance, limits::section_bytes)) {
      ++damaged_features_;
      continue;
    }
    found_any = true;
    allowance -= section.size;
    end = std::max(end, section.end());
    SCORCH_ASSIGN(ByteBuffer bytes, file.read(section));
    add_feature(feature, std::move(bytes));
  }
  return found_any ? std::optional(end) : std::nullopt;
}

Result<> HeaderReader::read_tail(const InputFile& file, uint64_t start) {
  uint64_t end = start;
  if (seal_) {
    if (seal_->trailer.size > 0) take_trailer(read_trailer_at(file, seal_->trailer.offset));
  } else {
    SCORCH_ASSIGN(std::optional<FoundTrailer> found, find_trailer(file, start));
    if (found) {
      take_trailer(std::move(found->contents));
      end = found->place.end();
    }
  }
  // Some writers pad the file to whole words.
  if (file.size() >= end + 8 && damaged_features_ == 0) stray_bytes_ = file.size() - end;
  return {};
}

void HeaderReader::take_trailer(Result<Trailer> trailer) {
  if (trailer) {
    header_.trailer = std::move(*trailer);
    return;
  }
  warnings_.push_back(fmt::format("the trailer with this recording's names {}. Names come from the binaries instead",
                                  trailer.error().message));
}

bool HeaderReader::add_notes(Bytes body) {
  ByteCursor cursor(body);
  const Bytes sections = cursor.bytes(cursor.u64());
  if (!cursor.ok()) return false;
  Result<Trailer> trailer = decode_trailer_sections(sections);
  if (trailer && !header_.trailer) header_.trailer = Trailer{.notes = std::move(trailer->notes)};
  return trailer.has_value();
}

EndCause HeaderReader::end_cause() const {
  if (seal_) return seal_->end_cause;
  return header_.trailer ? header_.trailer->notes.end_cause : EndCause::unknown;
}

void HeaderReader::add_feature(Feature feature, ByteBuffer section) {
  if (raw(feature) >= FileHeader::feature_bits) {
    ++unknown_features_;
    return;
  }
  // A finished file's table has the final word over the records that stood in for it.
  if (header_.features.sections.contains(feature)) return;
  if (!is_known(feature)) ++unknown_features_;
  if (!decode_feature(feature, std::move(section), header_.features, events_)) ++damaged_features_;
}

Result<bool> HeaderReader::add_attr_record(Bytes body) {
  const uint32_t size = std::max<uint32_t>(decode_attr(body, false).size, PERF_ATTR_SIZE_VER0);
  // A file lists all its events in its header, so there this is another record with a damaged type.
  if (has_file_layout_ || size > body.size()) return false;
  SCORCH_TRY(events_.add(decode_attr(body.first(size), false), take_ids(ByteCursor(body.subspan(size)))));
  return true;
}

Result<bool> HeaderReader::add_record(records::RecordView record) {
  using records::RecordType;
  if (record.type() == RecordType::header_attr) return add_attr_record(record.body());
  if (record.type() == RecordType::header_build_id) {
    std::optional<BuildIdEntry> entry = decode_build_id(record.bytes(), false);
    if (entry && header_.features.build_ids.size() < limits::build_ids) {
      header_.features.build_ids.push_back(std::move(*entry));
    }
    return entry.has_value();
  }

  ByteCursor cursor(record.body());
  const uint64_t key = cursor.u64();
  if (!cursor.ok()) return false;
  if (record.type() == RecordType::header_event_type) events_.name_by_config(key, text_before_nul(cursor.rest()));
  if (record.type() == RecordType::event_update && key == event_update_name) {
    const uint64_t id = cursor.u64();
    events_.name_by_id(id, text_before_nul(cursor.rest()));
  }
  // An empty record with a number past the writer's own ends the features.
  if (record.type() == RecordType::header_feature &&
      (!cursor.at_end() || key == raw(Feature::branch_stack) || key == raw(Feature::stat))) {
    const Feature feature{static_cast<uint32_t>(std::min<uint64_t>(key, UINT32_MAX))};
    add_feature(feature, ByteBuffer(cursor.rest().begin(), cursor.rest().end()));
  }
  return cursor.ok();
}

std::vector<std::string> HeaderReader::warnings() const {
  std::vector<std::string> warnings = warnings_;
  if (is_unfinished() && !early_end_warning(end_cause())) {
    warnings.emplace_back(
        "the recording was never finished: its recorder was stopped by force, ran out of space or still runs. The "
        "last samples may be missing, and names come from the binaries where the file is read");
  }
  if (damaged_features_ > 0) {
    warnings.push_back(fmt::format(
        "{} of the header's sections are cut off or damaged, so event names, build ids or the description of the "
        "machine may be missing",
        damaged_features_));
  }
  if (stray_bytes_ > 0) {
    warnings.push_back(
        fmt::format("{} stray bytes after the end of the recording were ignored", with_separators(stray_bytes_)));
  }
  return warnings;
}

}  // namespace scorch::perfdata
