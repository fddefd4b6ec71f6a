#include <gmock/gmock.h>
#include <sys/socket.h>

#include <thread>

#include "perf/file/read_back.h"
#include "support/paths.h"
#include "support/seeded_property.h"

namespace scorch::test {
namespace {

using perfdata::Feature;
using records::RecordType;
using testing::ElementsAre;
using testing::IsEmpty;

ByteBuffer without_rounds(Bytes records) {
  ByteBuffer kept;
  for (const records::RecordView record : records::RecordRange(records)) {
    if (record.type() != RecordType::finished_round) ByteWriter(kept).bytes(record.bytes());
  }
  return kept;
}

RecordingBuilder any_recording() {
  std::vector<records::Event> events;
  for (int count = any_between(1, 4); count > 0; --count) {
    const uint64_t fields = any_between<uint64_t>(0, PERF_SAMPLE_WEIGHT_STRUCT) & ~uint64_t{PERF_SAMPLE_READ};
    events.push_back(RecordingBuilder::event(fmt::format("event{}", count), fields | PERF_SAMPLE_IDENTIFIER));
  }
  RecordingBuilder builder(events);
  for (int count = any_between(0, 60); count > 0; --count) {
    builder.use_event(any_between<size_t>(0, events.size()));
    const int kind = any_between(0, 10);
    if (kind == 0) builder.round();
    if (kind == 1) builder.mmap(7, 0x1000, 0x1000, std::string(any_between<size_t>(0, 5000), 'p'));
    if (kind == 2) builder.fork(7, count).exec(count, "child").exit(count).lost(3);
    if (kind > 2) builder.sample(7, std::vector<uint64_t>(any_between<size_t>(1, kind == 3 ? 9000 : 20), count));
  }
  return builder;
}

TEST(RoundTrip, AnyRecordsComeBackInAnyLayout) {
  check_seeded(80, [] {
    const RecordingBuilder builder = any_recording();
    const ReadBack all = read_back(builder.bytes({any_between(0, 3), any_between(0, 2) == 1}));
    RC_ASSERT(all.warnings == std::vector<std::string>());
    RC_ASSERT(bool(all.records == without_rounds(builder.records())));
    RC_ASSERT(all.header.events.size() == builder.events().size());
    RC_ASSERT(all.header.events.all().back().name == "event1");
  });
}

TEST(RoundTrip, FeaturesComeBackFromAFileAndFromAPipe) {
  RecordingBuilder builder = numbered_samples(1);
  builder.features = {.hostname = "12345678",
                      .os_release = "6.1",
                      .version = "v",
                      .machine = "aarch64",
                      .cpus_available = 8,
                      .cpus_online = 6,
                      .cpu_description = "fast",
                      .cpu_id = "id",
                      .total_memory_kb = 9,
                      .command_line = {"a", "", "b c"},
                      .build_ids = {{"/bin/app", BuildId(as_bytes("short id")), CpuLevel::kernel}},
                      .pmu_names = {{4, "cpu"}},
                      .pmu_capabilities = {{"cpu", {{"a", "1"}}}, {"ibs", {{"b", "2"}}}},
                      .groups = {{"group", 0, 1}},
                      .clock = perfdata::ClockReference{1, 2, 3},
                      .first_sample_time = 4,
                      .last_sample_time = 5,
                      .tracing_data = ByteBuffer(70'000, 1),
                      .sections = {{Feature::cache, ByteBuffer(8, 2)}, {Feature::auxtrace, ByteBuffer(8)}}};
  const perfdata::Features& given = builder.features;
  for (const bool pipe : {false, true}) {
    const perfdata::Features read = read_back(builder.bytes({.pipe = pipe})).header.features;
    const auto simple = [](const perfdata::Features& of) {
      return std::tie(of.hostname, of.os_release, of.version, of.machine, of.cpus_available, of.cpus_online,
                      of.cpu_description, of.cpu_id, of.total_memory_kb, of.command_line, of.pmu_names,
                      of.pmu_capabilities, of.first_sample_time, of.last_sample_time, of.tracing_data);
    };
    EXPECT_TRUE(simple(read) == simple(given));
    ASSERT_EQ(read.build_ids.size(), 1U);
    EXPECT_EQ(read.build_ids[0].build_id, given.build_ids[0].build_id);
    EXPECT_EQ(read.build_ids[0].level, CpuLevel::kernel);
    EXPECT_EQ(read.groups.at(0).members, 1U);
    EXPECT_EQ(read.clock.value().clock_time, 3U);
    EXPECT_EQ(read.sections.at(Feature::cache), ByteBuffer(8, 2));
    EXPECT_FALSE(read.sections.contains(Feature::auxtrace)) << "its offsets are those of another file";
  }
}

TEST(RoundTrip, ChunksOfALargeFileOutliveTheirReader) {
  const ScratchFolder folder;
  const RecordingBuilder builder = numbered_samples(60'000);
  for (const int level : {0, 1}) {
    std::vector<records::Chunk> chunks;
    {
      perfdata::Reader reader = must(perfdata::Reader::open(builder.write(folder / "large", {level})));
      while (auto chunk = must(reader.next_chunk())) {
        chunks.push_back(std::move(*chunk));
      }
    }
    ByteBuffer joined;
    for (const records::Chunk& chunk : chunks) {
      EXPECT_LE(chunk.bytes.size(), 320U << 10);
      ByteWriter(joined).bytes(chunk.bytes);
    }
    EXPECT_TRUE(joined == ByteBuffer(builder.records().begin(), builder.records().end()));
  }
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
    out = FileDescriptor(ends[0]);
    in = FileDescriptor(ends[1]);
  }
  std::string path() const { return fmt::format("/proc/self/fd/{}", out.get()); }

  FileDescriptor out;
  FileDescriptor in;
};

TEST(RoundTrip, EveryLayoutArrivesThroughAPipeInOddPieces) {
  for (const perfdata::WriterOptions options : {perfdata::WriterOptions{0, true}, {1, true}, {1, false}}) {
    const ByteBuffer bytes = numbered_samples(15'000).bytes(options);
    Pipe pipe;
    const std::jthread sender([&bytes, in = std::move(pipe.in)] {
      for (size_t at = 0; at < bytes.size(); at += 1013) {
        must(write_all(in.get(), Bytes(bytes).subspan(at, std::min<size_t>(1013, bytes.size() - at))));
      }
    });
    const ReadBack all = read_back_file(pipe.path());
    EXPECT_EQ(all.ips, ips_up_to(15'000));
    EXPECT_THAT(all.warnings, IsEmpty());
  }
}

TEST(RoundTrip, APipeGivesSamplesBeforeItEnds) {
  const RecordingBuilder builder = numbered_samples(3);
  Pipe pipe;
  perfdata::Writer writer = must(perfdata::Writer::create(std::move(pipe.in), builder.events(), {}, {.pipe = true}));
  for (const records::RecordView record : records::RecordRange(builder.records())) {
    writer.add(record);
  }
  must(writer.commit());
  perfdata::Reader reader = must(perfdata::Reader::open(pipe.path()));
  EXPECT_FALSE(reader.can_reopen());
  EXPECT_EQ(must(reader.next_chunk()).value().sample_count, 3U);
}

TEST(RoundTrip, AClosedSocketIsAnErrorAndNoSignal) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  const RecordingBuilder builder = numbered_samples(1);
  perfdata::Writer writer =
      must(perfdata::Writer::create(FileDescriptor(ends[0]), builder.events(), {}, {.pipe = true}));
  close(ends[1]);
  writer.add(*records::RecordRange(builder.records()).begin());
  EXPECT_THAT(error_of(writer.commit()), testing::HasSubstr("Broken pipe"));
}

TEST(RoundTrip, ADirectoryGivesItsPartsInOrderWithoutRounds) {
  const ScratchFolder folder;
  RecordingBuilder().comm(7, "app").round().write(folder / "data");
  folder.write("data.10", as_text(RecordingBuilder().sample(7, {2}).records()));
  folder.write("data.2", std::string(as_text(RecordingBuilder().sample(7, {1}).records())) + "torn");
  folder.write("data.3", "");
  const ReadBack all = read_back_file(folder.path());
  EXPECT_THAT(all.ips, ElementsAre(1, 2));
  EXPECT_EQ(all.rounds, 0U);
  EXPECT_THAT(all.warnings, ElementsAre(testing::StartsWith("data.2: skipped the last 4 bytes")));
}

}  // namespace
}  // namespace scorch::test
