#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "perf/file/reader.h"
#include "perf/file/seal.h"
#include "perf/records/sample.h"
#include "support/recording_builder.h"
#include "support/results.h"

namespace scorch::test {

/// All that a reader gave.
struct ReadBack {
  perfdata::Header header;
  /// Without round markers.
  ByteBuffer records;
  /// Of the samples, in order.
  std::vector<uint64_t> ips;
  size_t rounds = 0;
  std::vector<std::string> warnings;
  perfdata::SkippedCounts skipped;
};

/// Throws if the reader fails, or if a chunk's index disagrees with its bytes.
inline ReadBack read_back(Result<perfdata::Reader> opened) {
  perfdata::Reader reader = must(std::move(opened));
  ReadBack all;
  while (const auto chunk = must(reader.next_chunk())) {
    std::vector<uint32_t> others;
    uint32_t samples = 0;
    for (const records::RecordView record : records::RecordRange(chunk->bytes)) {
      if (record.type() == records::RecordType::sample) {
        ++samples;
        records::Sample sample;
        const auto owner = chunk->events.owner_of(record);
        if (owner && parse_sample(chunk->events[*owner].attr, record, sample)) all.ips.push_back(raw(sample.ip));
      } else {
        others.push_back(static_cast<uint32_t>(record.bytes().data() - chunk->bytes.data()));
      }
      if (record.type() == records::RecordType::finished_round) {
        ++all.rounds;
      } else {
        ByteWriter(all.records).bytes(record.bytes());
      }
    }
    if (samples != chunk->sample_count || others != chunk->other_records) throw std::runtime_error("wrong chunk index");
  }
  all.header = reader.header();
  all.warnings = reader.warnings();
  all.skipped = reader.skipped();
  return all;
}

inline ReadBack read_back(Bytes bytes) {
  return read_back(perfdata::Reader::from_bytes(bytes));
}

inline ReadBack read_back_file(const std::string& path) {
  return read_back(perfdata::Reader::open(path));
}

/// The message with which reading fails, or "no error".
inline std::string reading_error(Result<perfdata::Reader> reader) {
  if (!reader) return reader.error().message;
  for (;;) {
    const auto chunk = reader->next_chunk();
    if (!chunk || !*chunk) return error_of(chunk);
  }
}

inline constexpr uint64_t first_ip = 0x400000;

/// One process, whose samples have the addresses `ips_up_to(count)` and stacks of several depths.
inline RecordingBuilder numbered_samples(size_t count, size_t per_round = 100) {
  RecordingBuilder builder;
  builder.comm(7, "app").mmap(7, first_ip, 0x1000000, "/nowhere/app");
  for (size_t index = 0; index < count; ++index) {
    std::vector<uint64_t> stack(1 + index % 5, first_ip + 0x10);
    stack[0] = first_ip + index;
    builder.sample(7, stack);
    if (index % per_round == per_round - 1) builder.round();
  }
  return builder;
}

inline std::vector<uint64_t> ips_up_to(size_t count) {
  std::vector<uint64_t> ips(count);
  for (size_t index = 0; index < count; ++index) {
    ips[index] = first_ip + index;
  }
  return ips;
}

/// Wipes the seal, which leaves a file as perf or format version 1 has it: nothing in it is checked or repaired.
inline ByteBuffer without_seal(ByteBuffer file) {
  std::fill(file.begin() + sizeof(perfdata::FileHeader), file.begin() + sizeof(perfdata::SealedHeader), 0);
  return file;
}

/// Where the records of one type start in an uncompressed file, or the compressed records in a compressed one.
inline std::vector<size_t> offsets_of(records::RecordType type, Bytes file) {
  std::vector<size_t> offsets;
  read_back(perfdata::Reader::from_bytes(file, [&](const perfdata::SeenRecord& seen) {
    if (seen.record.type() == type) offsets.push_back(raw(seen.offset));
  }));
  return offsets;
}

}  // namespace scorch::test
