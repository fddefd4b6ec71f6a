#include "perf/records/runtime_code.h"

#include "perf/records/sideband.h"

namespace scorch::records {

std::optional<RuntimeCode> parse_runtime_code(RecordView record) {
  if (!is_runtime_code(record)) return std::nullopt;
  ByteCursor cursor(record.body());
  RuntimeCode code;
  code.number = cursor.u32();
  code.first_line = cursor.u32();
  code.line = cursor.u32();
  code.runtime = Runtime{cursor.u8()};
  code.function = cursor.c_string();
  code.file = cursor.c_string();
  return cursor.ok() && code.number < most_runtime_codes ? std::optional(code) : std::nullopt;
}

void append_runtime_code(const RuntimeCode& code, ByteBuffer& out) {
  const size_t start = begin_record(RecordType::finished_init, runtime_code_misc, out);
  ByteWriter writer(out);
  writer.u32(code.number);
  writer.u32(code.first_line);
  writer.u32(code.line);
  writer.u8(raw(code.runtime));
  for (const std::string_view text : {code.function, code.file}) {
    writer.c_string(text_before_nul(as_bytes(text.substr(0, longest_runtime_text))));
  }
  end_record(start, out);
}

}  // namespace scorch::records
