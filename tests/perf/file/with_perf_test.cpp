// perf as the judge of what scorch writes, and as the maker of what it reads.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <filesystem>

#include "base/text.h"
#include "perf/file/foreign_file.h"
#include "perf/file/read_back.h"
#include "support/programs.h"

namespace scorch::test {
namespace {

using testing::HasSubstr;

class WithPerf : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_PROGRAM("perf"); }

  /// perf ends with status 0 even after a bad record, so its standard error counts too.
  std::string perf(Arguments arguments, const std::string& input) const {
    arguments.insert(arguments.begin(), "perf");
    if (!input.empty()) arguments.insert(arguments.end(), {"-i", input});
    const Finished done = run(arguments, {.folder = folder.path()});
    EXPECT_EQ(done.status, 0) << arguments[1];
    EXPECT_EQ(done.err, "") << arguments[1];
    return done.out;
  }

  std::vector<uint64_t> ips_by_perf(const std::string& input) const {
    const std::string text = perf({"script", "-G", "-F", "ip"}, input);
    std::vector<uint64_t> ips;
    for (const std::string_view line : split(trimmed(text), '\n')) {
      ips.push_back(parse_integer<uint64_t>(trimmed(line), 16).value());
    }
    return ips;
  }

  perfdata::Writer start_writing(const RecordingBuilder& builder, int level) const {
    FileDescriptor file = must(open_file(path, O_WRONLY | O_CREAT, 0600));
    return must(perfdata::Writer::create(std::move(file), builder.events(), builder.features, {level}));
  }

  /// Commits at each round. Gives the samples that were committed before the first failure.
  static size_t write_rounds(const RecordingBuilder& builder, perfdata::Writer& writer) {
    size_t added = 0;
    size_t committed = 0;
    for (const records::RecordView record : records::RecordRange(builder.records())) {
      if (record.type() != records::RecordType::finished_round) {
        writer.add(record);
        if (record.type() == records::RecordType::sample) ++added;
      } else if (writer.commit()) {
        committed = added;
      }
    }
    return committed;
  }

  ScratchFolder folder;
  std::string path = folder / "perf.data";
};

ByteBuffer one_tracepoint_format() {
  const std::string page =
      "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
      "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
      "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
      "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";
  const std::string format =
      "name: tick\nID: 5\nformat:\n"
      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
      "\tfield:short n;\toffset:2;\tsize:2;\tsigned:1;\n\nprint fmt: \"n=%d\", REC->n\n";
  Fields data(std::endian::native);
  data.text("\x17\x08\x44tracing0.6", 14).integer(std::endian::native == std::endian::big, 1).integer(8, 1).u32(4096);
  data.text("header_page", 12).u64(page.size()).text(page, page.size()).text("header_event", 13).u64(0).u32(0);
  data.u32(1).text("demo", 5).u32(1).u64(format.size()).text(format, format.size());
  return data.u32(0).u32(0).u64(0).bytes;
}

TEST_F(WithPerf, ItOpensEveryLayoutThatWeWrite) {
  RecordingBuilder builder = numbered_samples(9000, 8000);
  // Without one, perf warns that kernel addresses were hidden.
  builder.mmap({.level = CpuLevel::kernel,
                .pid = -1,
                .start = RuntimeAddress{0xffffffff81000000},
                .length = 0x1000,
                .page_offset = 0xffffffff81000000,
                .path = "[kernel.kallsyms]_text"});
  builder.features.build_ids = {{"/nowhere/app", BuildId(as_bytes("01234567"))}};
  builder.trailer = perfdata::Trailer{.names = ByteBuffer(100, 1)};
  for (const perfdata::WriterOptions options : {perfdata::WriterOptions{0, true}, {3, true}, {0, false}, {3, false}}) {
    EXPECT_EQ(ips_by_perf(builder.write(path, options)), ips_up_to(9000));
  }
  EXPECT_THAT(perf({"report", "--stdio", "--header", "-n", "-g", "none", "--no-children", "--sort", "comm"}, path),
              testing::AllOf(HasSubstr("hostname : synthetic"), testing::ContainsRegex("9000 +app")));
  EXPECT_THAT(perf({"buildid-list"}, path), testing::ContainsRegex("3031323334353637 +/nowhere/app"));
  EXPECT_THAT(perf({"diff", "--sort", "dso", path, path}, ""), testing::ContainsRegex("100.00% +\\+0.00% +app"));
}

TEST_F(WithPerf, ItReadsAcrossTheEndsOfFrames) {
  // Frames end right at a commit in one case, and within a round in the other.
  constexpr size_t count = 20'000;
  for (const size_t per_round : {size_t{4096}, size_t{5000}}) {
    for (const bool pipe : {false, true}) {
      EXPECT_EQ(ips_by_perf(numbered_samples(count, per_round).write(path, {.pipe = pipe})), ips_up_to(count));
    }
  }
}

TEST_F(WithPerf, AnUnfinishedFileHoldsWhatWasCommitted) {
  RecordingBuilder builder({RecordingBuilder::event("off-cpu")});
  builder.sample(7, {1}).round().sample(7, {2}).round();
  // Enough to reach the disk before any commit.
  for (int index = 0; index < 20; ++index) {
    builder.sample(7, std::vector<uint64_t>(4000, 3));
  }
  for (const int level : {0, 3}) {
    perfdata::Writer writer = start_writing(builder, level);
    write_rounds(builder, writer);
    EXPECT_THAT(ips_by_perf(path), testing::ElementsAre(1, 2));
    EXPECT_THAT(perf({"script", "-G", "-F", "event"}, path), HasSubstr("off-cpu"));

    const ReadBack all = read_back_file(path);
    EXPECT_THAT(all.ips, testing::ElementsAre(1, 2));
    EXPECT_EQ(all.header.events.all().at(0).name, "off-cpu");
    EXPECT_EQ(all.header.features.hostname, "synthetic");
    EXPECT_THAT(all.warnings, testing::ElementsAre(HasSubstr("never finished")));
  }
}

TEST_F(WithPerf, TracepointsAreDecodedBeforeAndAfterTheFileIsFinished) {
  records::Event tick = RecordingBuilder::event("", RecordingBuilder::default_fields | PERF_SAMPLE_RAW);
  tick.attr.type = PERF_TYPE_TRACEPOINT;
  tick.attr.config = 5;
  RecordingBuilder builder({tick});
  builder.features.tracing_data = one_tracepoint_format();
  for (const uint8_t value : ByteBuffer{41, 42, 43}) {
    builder.sample({.level = CpuLevel::user, .pid = 7, .tid = 7, .cpu = 0, .raw = ByteBuffer{5, 0, value, 0}}).round();
  }
  const auto expect_ticks = [&](size_t warnings) {
    EXPECT_THAT(perf({"script", "-G", "-F", "trace:trace"}, path), testing::ContainsRegex("n=41.*n=42.*n=43"));
    const ReadBack all = read_back_file(path);
    EXPECT_EQ(all.ips.size(), 3U);
    EXPECT_EQ(all.header.events.all().at(0).name, "demo:tick");
    EXPECT_EQ(all.warnings.size(), warnings);
  };
  perfdata::Writer writer = start_writing(builder, 3);
  write_rounds(builder, writer);
  expect_ticks(1);
  must(writer.finish(builder.features));
  expect_ticks(0);
}

TEST_F(WithPerf, ASizeLimitLeavesAValidFile) {
  const RecordingBuilder builder = numbered_samples(5000);
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small{.rlim_cur = 8000, .rlim_max = usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  perfdata::Writer writer = start_writing(builder, 3);
  const size_t committed = write_rounds(builder, writer);
  const Result<> finished = writer.finish(builder.features);
  setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_THAT(error_of(finished), HasSubstr("File too large"));
  EXPECT_GT(committed, 0U);
  EXPECT_EQ(ips_by_perf(path), ips_up_to(committed));
  const ReadBack all = read_back_file(path);
  EXPECT_EQ(all.ips, ips_up_to(committed));
  EXPECT_THAT(all.warnings, testing::ElementsAre(testing::ContainsRegex("stopped.*file size limit")));
}

TEST_F(WithPerf, EventsWithNoNameAreSpelledAlike) {
  std::vector<records::Event> events;
  for (const uint32_t type : {PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW}) {
    for (unsigned variant = 0; variant < 16; ++variant) {
      perf_event_attr& attr = events.emplace_back(RecordingBuilder::event("")).attr;
      attr.type = type;
      attr.config = type == PERF_TYPE_HW_CACHE ? (variant % 7) | ((variant % 2) << 16) : variant % 10;
      attr.exclude_kernel = (variant & 1) != 0;
      attr.exclude_guest = (variant & 2) != 0;
      attr.exclude_host = (variant & 4) != 0;
      attr.precise_ip = (variant & 8) != 0 ? 2 : 0;
    }
  }
  perfdata::Writer unfinished = start_writing(RecordingBuilder(events), 0);
  const std::string names = perf({"evlist"}, path);
  const std::vector<std::string_view> lines = split(trimmed(names), '\n');
  ASSERT_EQ(lines.size(), events.size());
  for (size_t index = 0; index < events.size(); ++index) {
    EXPECT_EQ(records::default_event_name(events[index].attr), lines[index]);
  }
}

TEST_F(WithPerf, WeReadItsCompressedFilesAndDirectories) {
  SKIP_WITHOUT_SAMPLING();
  for (const Arguments& flags : {Arguments{"-z", "--call-graph", "dwarf"}, Arguments{"--threads", "-z"}}) {
    std::filesystem::remove_all(path);
    Arguments command{"perf", "record", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "5000", "-o", path};
    command.insert(command.end(), flags.begin(), flags.end());
    command.insert(command.end(), {"--", "sh", "-c", "n=0; while [ $n -lt 30000 ]; do n=$((n + 1)); done"});
    output_of(command, {.folder = folder.path()});

    const std::string listed = output_of({"perf", "script", "-G", "-F", "tid", "-i", path}, {.folder = folder.path()});
    const ReadBack all = read_back_file(path);
    EXPECT_THAT(all.warnings, testing::IsEmpty());
    EXPECT_GT(all.ips.size(), 0U);
    EXPECT_EQ(all.ips.size(), static_cast<size_t>(std::ranges::count(listed, '\n')));
  }
}

}  // namespace
}  // namespace scorch::test
