#include "perf/file/tracing_data.h"

#include <fmt/format.h>

#include <bit>

#include "base/text.h"

namespace scorch::perfdata {
namespace {

void read_trace_formats(ByteCursor& cursor, std::string_view system, TracingData& data) {
  for (uint32_t left = cursor.u32(); left != 0 && cursor.ok(); --left) {
    const Bytes text = cursor.bytes(cursor.u64());
    if (!text.empty()) data.formats.push_back({system, as_text(text)});
  }
}

/// Lines such as: 0xffffffff82a1b2c3 : "Start context switch"
void read_kernel_strings(std::string_view text, TracingData& data) {
  constexpr std::string_view separator = " : ";
  for (const std::string_view line : split(text, '\n')) {
    const size_t position = line.find(separator);
    if (position == std::string_view::npos) continue;
    const auto address = parse_integer<uint64_t>(line.substr(0, position), 16);
    const std::string_view quoted = text_before_nul(as_bytes(line.substr(position + separator.size())));
    // libtraceevent looks at the last three characters without checking that they exist.
    if (address && quoted.size() >= 4) data.strings.push_back({*address, quoted});
  }
}

}  // namespace

std::vector<records::TraceField> TracingData::fields(uint64_t id) const {
  const std::string id_line = fmt::format("\nID: {}\n", id);
  for (const Format& format : formats) {
    if (format.text.find(id_line) != std::string_view::npos) return records::parse_trace_fields(format.text);
  }
  return {};
}

std::optional<size_t> TracingData::field_offset(uint64_t id, std::string_view field) const {
  for (const records::TraceField& candidate : fields(id)) {
    if (candidate.name == field) return candidate.offset;
  }
  return std::nullopt;
}

TracingData parse_tracing_data(Bytes bytes) {
  constexpr std::string_view magic = "\x17\x08\x44tracing";
  TracingData data;
  ByteCursor start(bytes);
  if (as_text(start.bytes(magic.size())) != magic) return data;
  start.c_string();  // The version.
  data.big_endian = start.u8() != 0;
  data.long_size = start.u8() == 4 ? 4 : 8;

  ByteCursor cursor(start.rest(), data.big_endian != (std::endian::native == std::endian::big));
  cursor.u32();  // The page size.
  for (const std::string_view name : {"header_page", "header_event"}) {
    if (cursor.c_string() != name) return data;
    cursor.skip(cursor.u64());
  }
  read_trace_formats(cursor, "ftrace", data);
  for (uint32_t left = cursor.u32(); left != 0 && cursor.ok(); --left) {
    const std::string_view system = cursor.c_string();
    read_trace_formats(cursor, system, data);
  }
  cursor.skip(cursor.u32());  // kallsyms, which perf leaves empty.
  read_kernel_strings(as_text(cursor.bytes(cursor.u32())), data);
  data.complete = cursor.ok();
  return data;
}

}  // namespace scorch::perfdata
