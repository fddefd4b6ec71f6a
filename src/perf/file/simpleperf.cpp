#include "perf/file/simpleperf.h"

#include <algorithm>
#include <map>
#include <protozero/pbf_reader.hpp>

#include "base/text.h"
#include "perf/file/event_catalog.h"
#include "perf/file/input_file.h"

namespace scorch::perfdata {
namespace {

constexpr uint32_t number_field(uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::varint);
}

constexpr uint32_t bytes_field(uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::length_delimited);
}

std::string_view text_of_field(protozero::pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

SimpleperfFile::Symbol decode_symbol_message(protozero::pbf_reader message) {
  SimpleperfFile::Symbol symbol;
  while (message.next()) {
    if (message.tag_and_type() == number_field(1)) {
      symbol.address = message.get_uint64();
    } else if (message.tag_and_type() == number_field(2)) {
      symbol.size = message.get_uint32();
    } else if (message.tag_and_type() == bytes_field(3)) {
      symbol.name = text_of_field(message);
    } else {
      message.skip();
    }
  }
  return symbol;
}

/// The message `FileFeature` of simpleperf's record_file.proto.
std::optional<SimpleperfFile> decode_file_message(Bytes entry) try {
  SimpleperfFile file;
  for (protozero::pbf_reader message(as_text(entry).data(), entry.size()); message.next();) {
    switch (message.tag_and_type()) {
      case bytes_field(1):
        file.path = text_of_field(message);
        break;
      case number_field(2):
        file.kind = SimpleperfFile::Kind{message.get_uint32()};
        break;
      case number_field(3):
        file.code_address = message.get_uint64();
        break;
      case bytes_field(4):
        file.symbols.push_back(decode_symbol_message(message.get_message()));
        break;
      case bytes_field(6):    // What only an ELF file has.
      case bytes_field(7): {  // What only a kernel module has.
        protozero::pbf_reader details = message.get_message();
        file.code_offset = details.next(1, protozero::pbf_wire_type::varint) ? details.get_uint64() : 0;
        break;
      }
      default:
        message.skip();
    }
  }
  // simpleperf writes this for a file that it could not open.
  if (file.code_offset == UINT64_MAX) file.code_offset.reset();
  return file;
} catch (const protozero::exception&) {
  return std::nullopt;
}

std::optional<SimpleperfFile> decode_file_entry(Bytes entry) {
  ByteCursor cursor(entry);
  SimpleperfFile file{
      .path = cursor.c_string(), .kind = SimpleperfFile::Kind{cursor.u32()}, .code_address = cursor.u64()};
  for (uint32_t count = cursor.u32(); count > 0 && cursor.ok(); --count) {
    file.symbols.push_back({.address = cursor.u64(), .size = cursor.u32(), .name = cursor.c_string()});
  }
  if (file.kind != SimpleperfFile::Kind::dex && !cursor.at_end()) file.code_offset = cursor.u64();
  if (file.code_offset == UINT64_MAX) file.code_offset.reset();
  return cursor.ok() ? std::optional(std::move(file)) : std::nullopt;
}

/// By path: the file offset of the first mapping, once one has been found.
using MappedOffsets = std::map<std::string_view, std::optional<uint64_t>>;

void note_mapped_offset(records::RecordView record, MappedOffsets& offsets) {
  const bool is_long = record.type() == records::RecordType::mmap2;
  if (!is_long && record.type() != records::RecordType::mmap) return;
  ByteCursor cursor(record.body());
  cursor.skip(24);  // The pid, the tid, the address and the size.
  const uint64_t offset = cursor.u64();
  if (is_long) cursor.skip(32);  // The inode, the protection and the flags.
  const auto found = offsets.find(cursor.c_string());
  const bool is_code = (record.misc() & PERF_RECORD_MISC_MMAP_DATA) == 0;
  if (found != offsets.end() && !found->second && is_code) found->second = offset;
}

Result<> find_mapped_offsets(const InputFile& file, Section data, MappedOffsets& offsets) {
  constexpr uint64_t window_size = 1 << 20;
  for (uint64_t done = 0; done < data.size;) {
    SCORCH_ASSIGN(const ByteBuffer window, file.read({data.offset + done, std::min(window_size, data.size - done)}));
    const uint64_t before = done;
    for (const records::RecordView record : records::RecordRange(window)) {
      note_mapped_offset(record, offsets);
      done += record.size();
    }
    if (done == before) break;
  }
  return {};
}

}  // namespace

bool decode_simpleperf_files(Feature feature, Bytes section, std::vector<SimpleperfFile>& files) {
  for (ByteCursor cursor(section); !cursor.at_end();) {
    const Bytes entry = cursor.bytes(cursor.u32());
    auto file = feature == simpleperf_files2_feature ? decode_file_message(entry) : decode_file_entry(entry);
    if (!cursor.ok() || !file) return false;
    if (!file->symbols.empty()) files.push_back(std::move(*file));
  }
  return true;
}

std::string_view simpleperf_meta_value(Bytes section, std::string_view key) {
  for (ByteCursor cursor(section); !cursor.at_end();) {
    const bool is_wanted = cursor.c_string() == key;
    const std::string_view value = cursor.c_string();
    if (is_wanted) return value;
  }
  return {};
}

void name_simpleperf_events(Bytes section, EventCatalog& events) {
  std::vector<std::string_view> lines = split(simpleperf_meta_value(section, "event_type_info"), '\n');
  lines.resize(std::min<size_t>(lines.size(), limits::events));
  for (const std::string_view line : lines) {
    // Each line is "NAME,TYPE,CONFIG".
    const std::vector<std::string_view> fields = split(line, ',');
    if (fields.size() != 3) continue;
    const auto type = parse_integer<uint32_t>(fields[1]);
    const auto config = parse_integer<uint64_t>(fields[2]);
    if (type && config) events.name_by_type(*type, *config, fields[0]);
  }
}

Result<> add_simpleperf_code_offsets(const InputFile& file, Section data, Features& features) {
  const auto section = features.sections.find(simpleperf_files_feature);
  if (section == features.sections.end()) return {};
  std::vector<Bytes> entries;
  MappedOffsets offsets;
  for (ByteCursor cursor(section->second); !cursor.at_end();) {
    const auto listed = decode_file_entry(entries.emplace_back(cursor.bytes(cursor.u32())));
    if (listed && listed->kind == SimpleperfFile::Kind::elf && !listed->code_offset && !listed->symbols.empty()) {
      offsets[listed->path];
    }
  }
  if (offsets.empty()) return {};
  SCORCH_TRY(find_mapped_offsets(file, data, offsets));

  ByteBuffer completed;
  ByteWriter writer(completed);
  for (const Bytes entry : entries) {
    const auto found = offsets.find(text_before_nul(entry));
    const std::optional<uint64_t> offset = found != offsets.end() ? found->second : std::nullopt;
    writer.u32(static_cast<uint32_t>(entry.size() + (offset ? sizeof *offset : 0)));
    writer.bytes(entry);
    if (offset) writer.u64(*offset);
  }
  section->second = std::move(completed);
  return {};
}

}  // namespace scorch::perfdata
