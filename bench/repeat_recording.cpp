// Makes a long recording from a short one, as if the same processes had gone on doing the same: its samples and
// mappings are played again and again at later times. So the distinct stacks stay as they were.
//
//   repeat_recording IN OUT TIMES plain|zstd|pipe
//
// IN has one event, with times and without ids or CPUs, as `perf record -g COMMAND` gives.
#include <fcntl.h>

#include "base/text.h"
#include "perf/file/reader.h"
#include "perf/file/writer.h"

namespace scorch {
namespace {

using records::RecordType;
using records::RecordView;

Result<> play(const std::string& path, Nanoseconds delay, perfdata::Writer& writer) {
  constexpr size_t time_in_a_sample = RecordView::header_size + 16;
  SCORCH_ASSIGN(perfdata::Reader reader, perfdata::Reader::open(path));
  ByteBuffer copy;
  for (;;) {
    SCORCH_ASSIGN(const std::optional<records::Chunk> chunk, reader.next_chunk());
    if (!chunk) return {};
    for (const RecordView record : records::RecordRange(chunk->bytes)) {
      if (record.type() == RecordType::finished_round) SCORCH_TRY(writer.commit());
      const Timestamp time = record.from_kernel() ? chunk->events.time_of(record).value_or(0) : 0;
      const bool repeats = time != 0 && record.type() != RecordType::comm && record.type() != RecordType::fork;
      if (!record.from_kernel() || record.type() == RecordType::exit || (delay > 0 && !repeats)) continue;
      copy.assign(record.bytes().begin(), record.bytes().end());
      store_unaligned(copy.data() + (record.type() == RecordType::sample ? time_in_a_sample : copy.size() - 8),
                      time + delay);
      writer.add(RecordView(copy.data()));
    }
  }
}

Result<> repeat(const std::vector<std::string>& arguments) {
  if (arguments.size() != 4) return fail("usage: repeat_recording IN OUT TIMES plain|zstd|pipe");
  const std::string& layout = arguments[3];
  SCORCH_ASSIGN(const perfdata::Reader reader, perfdata::Reader::open(arguments[0]));
  const perfdata::Header& header = reader.header();
  const Nanoseconds length = header.features.last_sample_time - header.features.first_sample_time + 1'000'000'000;

  SCORCH_ASSIGN(FileDescriptor file, open_file(arguments[1], O_RDWR | O_CREAT | O_TRUNC, 0600));
  SCORCH_ASSIGN(perfdata::Writer writer,
                perfdata::Writer::create(std::move(file), header.events, header.features,
                                         {.compression_level = layout == "zstd" ? 1 : 0, .pipe = layout == "pipe"}));
  for (unsigned turn = 0; turn < parse_integer<unsigned>(arguments[2]).value_or(1); ++turn) {
    SCORCH_TRY(play(arguments[0], turn * length, writer));
  }
  return writer.finish(header.features);
}

}  // namespace
}  // namespace scorch

int main(int argc, char** argv) {
  const scorch::Result<> done = scorch::repeat({argv + 1, argv + argc});
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 1;
}
