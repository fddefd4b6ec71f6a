#include <gmock/gmock.h>

#include "perf/file/foreign_file.h"
#include "perf/file/read_back.h"

namespace scorch::test {
namespace {

using records::RecordView;

std::vector<uint64_t> listed(Words words) {
  std::vector<uint64_t> list;
  for (size_t index = 0; index < words.size(); ++index) {
    list.push_back(words[index]);
  }
  return list;
}

void expect_foreign_sample(const perf_event_attr& attr, RecordView record) {
  using testing::ElementsAre;
  records::Sample sample;
  ASSERT_TRUE(parse_sample(attr, record, sample));
  EXPECT_EQ(std::tuple(raw(sample.ip), sample.pid, sample.tid, sample.time, sample.address, sample.stream_id,
                       sample.cpu, sample.period),
            std::tuple(0x401234U, 7, 8, 5000U, 0xdead0000U, 23U, 3, 999U));
  const records::ReadValues values(attr.read_format, sample.read);
  ASSERT_EQ(values.size(), 2U);
  EXPECT_EQ(std::tuple(values[1].value, values[1].id, values[1].lost), std::tuple(200U, 22U, 2U));
  EXPECT_EQ(values.time_running(), 11U);
  EXPECT_THAT(listed(sample.callchain), ElementsAre(PERF_CONTEXT_USER, 0x401234));
  EXPECT_EQ(as_text(sample.raw), "raw!");
  const auto branch = load_unaligned<perf_branch_entry>(sample.branches.bytes().data());
  EXPECT_TRUE(branch.to == 0x402000 && !branch.mispred && branch.predicted && branch.cycles == 300 && branch.type == 5);
  EXPECT_THAT(listed(sample.user_registers.values), ElementsAre(0x11, 0x22));
  EXPECT_THAT(listed(sample.interrupt_registers.values), ElementsAre(0x33));
  EXPECT_EQ(as_text(sample.user_stack), "stack me");
  EXPECT_THAT((std::vector{sample.weight, sample.data_source, sample.transaction, sample.physical_address,
                           sample.cgroup, sample.data_page_size, sample.code_page_size}),
              ElementsAre(31, 32, 33, 34, 35, 4096, 8192));
  EXPECT_EQ(as_text(sample.aux), "aux data");
}

void expect_foreign_contents(Bytes file) {
  const ReadBack all = read_back(file);
  EXPECT_THAT(all.warnings, testing::IsEmpty());
  EXPECT_EQ(all.header.features.hostname, "abroad");
  ASSERT_EQ(all.header.features.build_ids.size(), 1U);
  EXPECT_EQ(all.header.features.build_ids[0].path, "/bin/app");
  EXPECT_EQ(as_text(all.header.features.build_ids[0].build_id.bytes()), "12345678");
  ASSERT_EQ(all.header.events.size(), 2U);
  const records::Event& event = all.header.events.all()[1];
  EXPECT_EQ(event.name, "instructions:uhpp");
  EXPECT_EQ(event.attr.sample_max_stack, 127);
  ASSERT_EQ(all.records, ForeignFile{.order = std::endian::native}.records().bytes);

  auto next = records::RecordRange(all.records).begin();
  const records::Mmap mmap = parse_mmap(*next).value();
  EXPECT_EQ(std::tuple(mmap.path, mmap.page_offset, mmap.inode.major, mmap.protection),
            std::tuple("/bin/app", 0x1000U, 254U, 5U));
  EXPECT_EQ(parse_sample_id(event.attr, *next).value().cpu, 2U);
  ++next;
  EXPECT_EQ(parse_comm(*next).value().name, "app");
  ++next;
  EXPECT_EQ(parse_task(*next).value().parent_tid, 8);
  ++next;
  EXPECT_EQ(all.header.events.owner_of(*next), EventId{1});
  expect_foreign_sample(event.attr, *next);
}

TEST(Foreign, EveryByteOrderWordSizeAttributeSizeAndMagicReadsTheSame) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    for (const ForeignFile& file : {ForeignFile{order, 128, 8}, ForeignFile{order, 112, 4}, ForeignFile{order, 256, 8},
                                    ForeignFile{order, 128, 8, true}}) {
      SCOPED_TRACE(fmt::format("big {}, attr {}, word {}", order == std::endian::big, file.attr_size, file.word_size));
      expect_foreign_contents(file.file());
      expect_foreign_contents(file.pipe());
    }
  }
}

TEST(Foreign, AuxDataAndUnknownRecordsAndFeaturesAreSkippedAndCounted) {
  const ForeignFile file;
  Fields pipe = file.fields();
  pipe.bytes = file.pipe();
  pipe.record(71, 0, file.fields().words({24, 0, 0, 0, 0})).text("trace", 24);
  pipe.record(200, 0, file.fields().u64(1)).record(30, 0, file.fields().u64(1));
  pipe.record(80, 0, file.fields().words({99, 1})).add(file.records());
  const ReadBack all = read_back(pipe.bytes);
  EXPECT_EQ(all.ips.size(), 2U);
  EXPECT_EQ(all.skipped.aux_bytes, 24U);
  EXPECT_EQ(all.skipped.unknown_records, 2U);
  EXPECT_EQ(all.skipped.unknown_features, 1U);
  EXPECT_EQ(all.skipped.damaged_places, 0U);
  EXPECT_THAT(offsets_of(records::RecordType::auxtrace, pipe.bytes), testing::ElementsAre(file.pipe().size()));
}

TEST(Foreign, NamesMayComeBeforeTheirEventsOrByConfig) {
  const ForeignFile file;
  Fields pipe = file.magic().u64(16);
  pipe.record(80, 0, file.fields().u64(12).u32(1).u32(128).add(file.attr(1)).u32(1).u32(8).text("early", 8).u64(22));
  pipe.record(64, 0, file.attr(0).u64(21)).record(64, 0, file.attr(1).u64(22));
  pipe.record(65, 0, file.fields().u64(0).text("typed", 8));
  const ReadBack all = read_back(pipe.bytes);
  EXPECT_EQ(all.header.events.all().at(0).name, "typed");
  EXPECT_EQ(all.header.events.all().at(1).name, "early");
}

}  // namespace
}  // namespace scorch::test
