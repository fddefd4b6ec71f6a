#include "perf/file/trailer.h"

#include <zstd.h>

#include <algorithm>

namespace scorch::perfdata {
namespace {

constexpr std::array<char, 8> trailer_magic{'S', 'C', 'O', 'R', 'C', 'H', 'T', 'R'};
constexpr uint32_t trailer_version = 1;

/// Stands before the compressed sections and again after them.
struct TrailerMark {
  std::array<char, 8> magic = trailer_magic;
  uint32_t version = trailer_version;
  uint32_t reserved = 0;
  uint64_t payload_size = 0;
};
static_assert(sizeof(TrailerMark) == 24);

/// These numbers are stored in recordings. Never change or reuse one. A reader skips sections that it does not know.
enum class TrailerSection : uint32_t { names = 1, notes = 2, metrics = 3 };

void put_trailer_section(TrailerSection type, Bytes contents, ByteWriter& writer) {
  writer.u32(raw(type));
  writer.u64(contents.size());
  writer.bytes(contents);
}

void write_places(std::span<const uint32_t> places, ByteWriter& writer) {
  writer.u32(static_cast<uint32_t>(places.size()));
  for (const uint32_t place : places) {
    writer.u32(place);
  }
}

std::vector<uint32_t> read_places(ByteCursor& cursor) {
  std::vector<uint32_t> places;
  for (uint32_t left = cursor.u32(); left > 0 && cursor.ok(); --left) {
    places.push_back(cursor.u32());
  }
  return places;
}

ByteBuffer encode_metrics(const records::Metrics& metrics) {
  ByteBuffer bytes;
  ByteWriter writer(bytes);
  writer.u8(metrics.take_turns ? 1 : 0);
  write_places(metrics.added_events, writer);
  writer.u32(static_cast<uint32_t>(metrics.list.size()));
  for (const records::Metric& metric : metrics.list) {
    for (const std::string& text : {metric.name, metric.pmu, metric.unit, metric.formula}) {
      writer.c_string(text);
    }
    writer.u32(static_cast<uint32_t>(metric.events.size()));
    for (const std::vector<uint32_t>& places : metric.events) {
      write_places(places, writer);
    }
  }
  return bytes;
}

Result<records::Metrics> decode_metrics(Bytes bytes) {
  ByteCursor cursor(bytes);
  records::Metrics metrics;
  metrics.take_turns = cursor.u8() != 0;
  metrics.added_events = read_places(cursor);
  for (uint32_t left = cursor.u32(); left > 0 && cursor.ok(); --left) {
    records::Metric& metric = metrics.list.emplace_back();
    for (std::string* text : {&metric.name, &metric.pmu, &metric.unit, &metric.formula}) {
      *text = cursor.c_string();
    }
    for (uint32_t events = cursor.u32(); events > 0 && cursor.ok(); --events) {
      metric.events.push_back(read_places(cursor));
    }
  }
  if (!cursor.ok()) return fail("is damaged (its metrics are cut short)");
  return metrics;
}

Result<Trailer> decode_trailer_payload(Bytes payload) {
  const unsigned long long size = ZSTD_getFrameContentSize(payload.data(), payload.size());
  if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) return fail("is damaged (no zstd frame)");
  if (size > std::min(limits::trailer_bytes, limits::expansion_allowance + payload.size() * 64)) {
    return fail("is damaged (it claims to expand to {} bytes)", size);
  }
  const auto sections = std::make_unique_for_overwrite<uint8_t[]>(size);
  const size_t status = ZSTD_decompress(sections.get(), size, payload.data(), payload.size());
  if (ZSTD_isError(status)) return fail("is damaged ({})", ZSTD_getErrorName(status));
  return decode_trailer_sections({sections.get(), status});
}

Result<std::optional<TrailerMark>> read_trailer_mark(const InputFile& file, uint64_t offset) {
  SCORCH_ASSIGN(const ByteBuffer bytes, file.read({offset, sizeof(TrailerMark)}));
  const auto mark = ByteCursor(bytes).read<TrailerMark>();
  if (bytes.size() < sizeof mark || mark.magic != trailer_magic) return std::nullopt;
  return mark;
}

Result<Trailer> read_trailer(const InputFile& file, const TrailerMark& mark, uint64_t start) {
  if (mark.version != trailer_version) {
    return fail("has version {}, which needs a newer scorch than this one", mark.version);
  }
  const Section payload{start + sizeof mark, mark.payload_size};
  if (!payload.lies_within(file.size())) return fail("is cut short");
  if (payload.size > limits::trailer_bytes) return fail("is larger than {} bytes, the limit", limits::trailer_bytes);
  SCORCH_ASSIGN(const ByteBuffer bytes, file.read(payload));
  return decode_trailer_payload(bytes);
}

}  // namespace

ByteBuffer encode_trailer_sections(const Trailer& trailer) {
  ByteBuffer notes;
  ByteWriter notes_writer(notes);
  notes_writer.u64(trailer.notes.target_cpu_time);
  notes_writer.u64(trailer.notes.shortened_stacks);
  notes_writer.u32(trailer.notes.stack_size);
  notes_writer.u8(raw(trailer.notes.end_cause));
  notes_writer.u32(static_cast<uint32_t>(trailer.notes.advice.size()));
  for (const std::string& sentence : trailer.notes.advice) {
    notes_writer.c_string(sentence);
  }
  notes_writer.u8(trailer.notes.used_bpf ? 1 : 0);

  ByteBuffer sections;
  ByteWriter writer(sections);
  put_trailer_section(TrailerSection::notes, notes, writer);
  if (!trailer.notes.metrics.list.empty()) {
    put_trailer_section(TrailerSection::metrics, encode_metrics(trailer.notes.metrics), writer);
  }
  put_trailer_section(TrailerSection::names, trailer.names, writer);
  return sections;
}

Result<Trailer> decode_trailer_sections(Bytes sections) {
  Trailer trailer;
  for (ByteCursor cursor(sections); !cursor.at_end();) {
    const TrailerSection type{cursor.u32()};
    const Bytes contents = cursor.bytes(cursor.u64());
    if (!cursor.ok()) return fail("is damaged (a section is cut short)");
    if (type == TrailerSection::names) trailer.names.assign(contents.begin(), contents.end());
    if (type == TrailerSection::metrics) {
      SCORCH_ASSIGN(trailer.notes.metrics, decode_metrics(contents));
    }
    if (type == TrailerSection::notes) {
      // Fields are only ever added, and those that an older file lacks read as zero.
      ByteCursor notes(contents);
      trailer.notes = {.target_cpu_time = notes.u64(), .shortened_stacks = notes.u64(), .stack_size = notes.u32()};
      trailer.notes.end_cause = EndCause{notes.u8()};
      for (uint32_t left = notes.u32(); left > 0; --left) {
        const std::string_view sentence = notes.c_string();
        if (!notes.ok()) break;
        trailer.notes.advice.emplace_back(sentence);
      }
      trailer.notes.used_bpf = notes.u8() != 0;
    }
  }
  return trailer;
}

Result<ByteBuffer> encode_trailer(const Trailer& trailer) {
  const ByteBuffer sections = encode_trailer_sections(trailer);
  if (sections.size() > limits::trailer_bytes) return fail("the names take more than 1 GB, the limit of a trailer");

  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> encoder(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!encoder) return fail("out of memory while compressing the names");
  // Level 7 takes more than twice as long, for a recording that is smaller by half a percent.
  ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_compressionLevel, 3);
  ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_checksumFlag, 1);
  const size_t room = ZSTD_compressBound(sections.size());
  ByteBuffer out(sizeof(TrailerMark) + room);
  const size_t size =
      ZSTD_compress2(encoder.get(), out.data() + sizeof(TrailerMark), room, sections.data(), sections.size());
  if (ZSTD_isError(size)) return fail("cannot compress the names: {}", ZSTD_getErrorName(size));

  const TrailerMark mark{.payload_size = size};
  out.resize(sizeof mark + size);
  ByteWriter writer(out);
  writer.patch(0, mark);
  writer.write(mark);
  return out;
}

Result<Trailer> read_trailer_at(const InputFile& file, uint64_t start) {
  SCORCH_ASSIGN(const auto mark, read_trailer_mark(file, start));
  if (!mark) return fail("is cut short or damaged");
  return read_trailer(file, *mark, start);
}

Result<std::optional<FoundTrailer>> find_trailer(const InputFile& file, uint64_t expected_start) {
  constexpr uint64_t marks_size = 2 * sizeof(TrailerMark);
  if (expected_start >= file.size()) return std::nullopt;
  const uint64_t room = file.size() - expected_start;

  if (room >= marks_size) {
    SCORCH_ASSIGN(const auto footer, read_trailer_mark(file, file.size() - sizeof(TrailerMark)));
    if (footer && footer->payload_size <= room - marks_size) {
      const uint64_t size = footer->payload_size + marks_size;
      const uint64_t start = file.size() - size;
      return FoundTrailer{{start, size}, read_trailer(file, *footer, start)};
    }
  }
  SCORCH_ASSIGN(const auto head, read_trailer_mark(file, expected_start));
  if (!head) return std::nullopt;
  const uint64_t size = std::min(std::min(head->payload_size, room) + marks_size, room);
  return FoundTrailer{{expected_start, size}, read_trailer(file, *head, expected_start)};
}

}  // namespace scorch::perfdata
