#include "perf/records/stale_end.h"

#include <gtest/gtest.h>

#include "perf/records/event.h"
#include "perf/records/sideband.h"

namespace scorch::records {
namespace {

perf_event_attr listening_attr() {
  perf_event_attr attr{};
  attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER;
  attr.sample_id_all = 1;
  attr.ksymbol = 1;
  return attr;
}

TEST(StaleEnd, TheTrailerIsFoundFromTheFront) {
  const perf_event_attr attr = listening_attr();
  const EventTable events({{attr, "first", {1}}, {attr, "second", {2}}});
  const std::vector<std::pair<RecordType, ByteBuffer>> bodies = {
      {RecordType::ksymbol, ByteBuffer(17)},
      {RecordType::bpf_event, ByteBuffer(16, 1)},
      {RecordType::text_poke, {0, 0, 0, 0, 0, 0, 0, 0, 5, 0, 2, 0, 1, 2, 3, 4, 5, 6, 7}}};
  for (const auto& [type, body] : bodies) {
    for (const size_t stale_bytes : {0, 8, 24, 72}) {
      ByteBuffer bytes;
      begin_record(type, 0, bytes);
      ByteWriter(bytes).bytes(body);
      end_record(0, attr, {.pid = 7, .time = 1234, .id = 2}, bytes);
      bytes.resize(bytes.size() + stale_bytes, 0x11);
      end_record(0, bytes);

      const RecordView record(bytes.data());
      EXPECT_EQ(events.time_of(record), 1234U);
      EXPECT_EQ(events.owner_of(record), EventId{1});
      EXPECT_EQ(parse_sample_id(attr, record).value_or(SampleId{}).pid, 7);
    }
  }
}

TEST(StaleEnd, ATimeThatNoClockShowsIsNone) {
  const EventTable events({{listening_attr(), "only", {1}}});
  ByteBuffer bytes;
  append_comm(listening_attr(), {.name = "app"}, {.time = 0xffffffff81000000}, bytes);
  EXPECT_EQ(events.time_of(RecordView(bytes.data())), std::nullopt);
}

TEST(LeakedBuildIdFlag, LeavesTheInodeReadable) {
  // Of tmpfs, a SCSI disk, a virtual disk and NVMe.
  for (const uint32_t major : {0, 8, 254, 259}) {
    const Inode inode{.major = major, .minor = 17, .number = 123456, .generation = 99};
    ByteBuffer bytes;
    append_mmap({}, {.inode = inode, .path = "/bin/app"}, {}, bytes);
    ByteWriter(bytes).patch(offsetof(perf_event_header, misc), uint16_t{PERF_RECORD_MISC_MMAP_BUILD_ID});
    const Mmap mmap = parse_mmap(RecordView(bytes.data())).value_or(Mmap{});
    EXPECT_EQ(mmap.inode, inode) << major;
    EXPECT_TRUE(mmap.build_id.empty()) << major;
  }

  ByteBuffer bytes;
  const BuildId short_id(as_bytes("8 bytes."));
  append_mmap({}, {.build_id = short_id, .path = "/bin/app"}, {}, bytes);
  EXPECT_EQ(parse_mmap(RecordView(bytes.data())).value_or(Mmap{}).build_id.hex(), short_id.hex());
}

}  // namespace
}  // namespace scorch::records
