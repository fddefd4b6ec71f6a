// Reads the input as a recording and parses all that comes out. Seeds: tests/fixtures/reader.
#include <algorithm>
#include <cstdlib>

#include "perf/file/reader.h"
#include "perf/file/seal.h"
#include "perf/file/trailer.h"
#include "perf/records/sample.h"
#include "perf/records/sideband.h"

namespace scorch {
namespace {

using records::RecordType;
using records::RecordView;

void require(bool condition) {
  if (!condition) std::abort();
}

void parse_and_rebuild_sample(const perf_event_attr& attr, RecordView record) {
  records::Sample sample;
  if (!parse_sample(attr, record, sample)) return;
  const records::ReadValues values(attr.read_format, sample.read);
  for (size_t index = 0; index < values.size(); ++index) {
    values[index];
  }
  values.time_enabled();
  values.time_running();

  ByteBuffer rebuilt;
  append_sample(attr, sample, rebuilt);
  records::Sample again;
  require(rebuilt.empty() || (parse_sample(attr, RecordView(rebuilt.data()), again) && again.time == sample.time));
}

void parse_chunk(const records::Chunk& chunk) {
  size_t size = 0;
  size_t count = 0;
  for (const RecordView record : records::RecordRange(chunk.bytes)) {
    size += record.size();
    ++count;
    chunk.events.time_of(record);
    const std::optional<EventId> owner = chunk.events.owner_of(record);
    if (!owner) continue;
    const perf_event_attr& attr = chunk.events[*owner].attr;
    if (record.type() == RecordType::sample) {
      parse_and_rebuild_sample(attr, record);
      continue;
    }
    parse_sample_id(attr, record);
    parse_mmap(record);
    parse_comm(record);
    parse_task(record);
    parse_ksymbol(record);
    parse_lost(record);
  }
  require(size == chunk.bytes.size() && count == chunk.sample_count + chunk.other_records.size());
}

void read_as_recording(Bytes input) {
  Result<perfdata::Reader> reader = perfdata::Reader::from_bytes(input);
  if (!reader) return;
  for (auto chunk = reader->next_chunk(); chunk && *chunk; chunk = reader->next_chunk()) {
    parse_chunk(**chunk);
  }
  reader->warnings();
}

ByteBuffer with_valid_seal(Bytes input) {
  if (input.size() < sizeof(perfdata::SealedHeader)) return {};
  ByteBuffer file(input.begin(), input.end());
  auto start = load_unaligned<perfdata::SealedHeader>(file.data());
  if (start.seal.magic != perfdata::Seal::own_magic) return {};
  std::ranges::copy(start.encode(), file.begin());
  return file;
}

}  // namespace
}  // namespace scorch

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const scorch::Bytes input(data, size);
  scorch::read_as_recording(input);
  // Also alone, so that a damaged header does not shield the trailer.
  scorch::perfdata::find_trailer(scorch::perfdata::InputFile(input), 0);
  // A mutation never gets past a checksum, so what lies behind one needs an entrance of its own.
  scorch::read_as_recording(scorch::with_valid_seal(input));
  scorch::perfdata::decode_trailer_sections(input);
  return 0;
}
