#include "perf/records/command_line.h"

#include "perf/records/sideband.h"

namespace scorch::records {

std::optional<CommandLine> parse_command_line(RecordView record) {
  if (!is_command_line(record)) return std::nullopt;
  ByteCursor cursor(record.body());
  CommandLine line{.time = cursor.u64(), .pid = cursor.i32(), .text = std::string(cursor.c_string())};
  if (!cursor.ok()) return std::nullopt;
  return line;
}

void append_command_line(const CommandLine& line, ByteBuffer& out) {
  const size_t start = begin_record(RecordType::finished_init, command_line_misc, out);
  ByteWriter writer(out);
  writer.u64(line.time);
  writer.i32(line.pid);
  writer.c_string(line.text);
  end_record(start, out);
}

}  // namespace scorch::records
