#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "perf/file/read_back.h"
#include "perf/file/sample_scout.h"
#include "support/paths.h"

namespace scorch::test {
namespace {

using perfdata::Reader;
using records::RecordType;

struct ReadChunks {
  /// Each chunk's offset, size, number of samples and other records.
  std::vector<std::tuple<uint64_t, size_t, uint32_t, std::vector<uint32_t>>> chunks;
  std::vector<std::string> warnings;
  /// The chunks that start with samples which a scout had found.
  size_t scouted_chunks = 0;
  std::vector<std::shared_ptr<perfdata::SampleScout>> scouts;
};

/// Reads as the counting does: in batches, with the scout's tasks beside the reading.
ReadChunks chunks_of(Result<Reader> opened, bool with_scouts) {
  constexpr size_t batch_bytes = 200 << 10;
  Reader reader = must(std::move(opened));
  ReadChunks result;
  for (bool at_end = false; !at_end;) {
    const auto scout = with_scouts ? reader.scout_ahead(batch_bytes) : nullptr;
    std::jthread helper([&] {
      for (size_t task = 0; scout && task < scout->task_count(); ++task) {
        scout->run(task);
      }
    });
    for (const uint64_t goal = reader.bytes_read() + batch_bytes; !at_end && reader.bytes_read() < goal;) {
      const auto chunk = must(reader.next_chunk());
      at_end = !chunk;
      if (!chunk) break;
      const uint64_t offset = raw(chunk->file_offset);
      result.chunks.emplace_back(offset, chunk->bytes.size(), chunk->sample_count, chunk->other_records);
      result.scouted_chunks +=
          std::ranges::count_if(result.scouts, [&](auto& each) { return each->samples_at(offset); });
    }
    if (scout) result.scouts.push_back(scout);
  }
  result.warnings = reader.warnings();
  return result;
}

void expect_same_chunks(const ReadChunks& scouted, const ReadChunks& plain) {
  EXPECT_EQ(scouted.chunks, plain.chunks);
  EXPECT_EQ(scouted.warnings, plain.warnings);
}

TEST(Scouts, FindMostChunksOfAMappedFileAndChangeNone) {
  const ScratchFolder folder;
  const std::string path = numbered_samples(50'000, 5000).write(folder / "perf.data");
  const ReadChunks scouted = chunks_of(Reader::open(path), true);
  expect_same_chunks(scouted, chunks_of(Reader::open(path), false));
  EXPECT_GT(scouted.scouted_chunks, scouted.chunks.size() * 3 / 4);
}

TEST(Scouts, AreNotMisledBySamplesInsideSamples) {
  const ByteBuffer small = numbered_samples(1).bytes();
  const Words decoy(records::RecordView(small.data() + offsets_of(RecordType::sample, small).front()).bytes());
  std::vector<uint64_t> chain;
  while (chain.size() < 20 * decoy.size()) {
    chain.push_back(decoy[chain.size() % decoy.size()]);
  }
  constexpr uint32_t count = 1000;
  RecordingBuilder builder;
  for (uint32_t index = 0; index < count; ++index) {
    builder.sample(7, chain);
  }
  const ByteBuffer file = builder.bytes();
  const ReadChunks scouted = chunks_of(Reader::from_bytes(file), true);
  expect_same_chunks(scouted, chunks_of(Reader::from_bytes(file), false));
  uint32_t samples = 0;
  for (const auto& chunk : scouted.chunks) {
    samples += std::get<2>(chunk);
  }
  EXPECT_EQ(samples, count);

  const std::vector<size_t> starts = offsets_of(RecordType::sample, file);
  size_t wrong_guesses = 0;
  for (size_t offset = starts.front(); offset < file.size(); offset += 8) {
    if (std::ranges::binary_search(starts, offset)) continue;
    wrong_guesses += std::ranges::count_if(scouted.scouts, [&](auto& scout) { return scout->samples_at(offset); });
  }
  EXPECT_GT(wrong_guesses, 0U);
}

/// A header that is wiped after the scout has passed it would be damage to a reader that looked at it again.
TEST(Scouts, SpareTheReaderTheirSamples) {
  constexpr size_t count = 12'000;
  ByteBuffer file = without_seal(numbered_samples(count, count).bytes());
  const std::vector<size_t> starts = offsets_of(RecordType::sample, file);
  Reader reader = must(Reader::from_bytes(file));
  const auto scout = reader.scout_ahead(file.size() / 4);
  ASSERT_NE(scout, nullptr);
  for (size_t task = 0; task < scout->task_count(); ++task) {
    scout->run(task);
  }
  reader.scout_ahead(file.size() / 4);
  store_unaligned<uint64_t>(file.data() + *std::ranges::lower_bound(starts, scout->end() - perfdata::chunk_size / 2),
                            0);

  size_t samples = 0;
  while (const auto chunk = must(reader.next_chunk())) {
    samples += chunk->sample_count;
  }
  EXPECT_EQ(samples, count);
  EXPECT_EQ(reader.skipped().damaged_bytes, 0U);
}

/// While a stream has one event, every sample is taken for its. A second one shows that a sample is too short.
TEST(Scouts, AreNotBelievedAfterAStreamDeclaresAnotherEvent) {
  constexpr size_t count = 6000;
  RecordingBuilder builder({RecordingBuilder::event("first"),
                            RecordingBuilder::event("second", RecordingBuilder::default_fields | PERF_SAMPLE_WEIGHT)});
  for (size_t index = 0; index < count; ++index) {
    builder.sample({.id = builder.events()[static_cast<EventId>(index == count - 500)].ids.front()});
  }
  ByteBuffer file = builder.bytes({.compression_level = 0, .pipe = true});
  const auto second_event = file.begin() + static_cast<ptrdiff_t>(offsets_of(RecordType::header_attr, file).at(1));
  std::rotate(second_event, second_event + records::RecordView(&*second_event).size(),
              file.begin() + static_cast<ptrdiff_t>(offsets_of(RecordType::sample, file).at(1000)));

  const ReadChunks plain = chunks_of(Reader::from_bytes(file), false);
  ASSERT_FALSE(plain.warnings.empty());
  expect_same_chunks(chunks_of(Reader::from_bytes(file), true), plain);
}

TEST(Scouts, ChangeNothingInADamagedFile) {
  const ByteBuffer sound = without_seal(numbered_samples(12'000).bytes());
  const std::vector<size_t> samples = offsets_of(RecordType::sample, sound);
  std::mt19937 random(1);
  for (int round = 0; round < 8; ++round) {
    SCOPED_TRACE(round);
    ByteBuffer file = sound;
    for (int place = 0; place < 40; ++place) {
      file[samples[random() % samples.size()] + random() % 8] = static_cast<uint8_t>(random());
    }
    if (round % 2 == 1) file.insert(file.begin() + static_cast<ptrdiff_t>(samples[6000]), round, 'x');
    const ReadChunks plain = chunks_of(Reader::from_bytes(file), false);
    ASSERT_FALSE(plain.warnings.empty());
    expect_same_chunks(chunks_of(Reader::from_bytes(file), true), plain);
  }
}

}  // namespace
}  // namespace scorch::test
