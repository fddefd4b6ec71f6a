// The addresses that are noted while recording, beside those that a reader finds in the file.
#include "sources/recorder/address_log.h"

#include <gtest/gtest.h>

#include "perf/kernel/event_parser.h"
#include "sources/ingest/load_profile.h"
#include "sources/ingest/time_order.h"
#include "sources/recorder/recorder.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::recorder {
namespace {

class NotedAddresses : public testing::Test {
 protected:
  /// Records every page fault of a shell that starts two programs.
  void record(uint64_t sample_fields = 0) {
    RecorderOptions options{.destination = {.path = path_}};
    options.capture.target.command = {"sh", "-c", "ls / | sort >/dev/null"};
    options.capture.events = {{.spec = test::must(kernel::parse_events("page-faults")).at(0)}};
    options.capture.period = 1;
    options.capture.stack_size = 4096;
    options.capture.sample_fields = sample_fields;
    test::must(test::must(Recorder::prepare(options))->record());
  }
  ingest::Recording open() const { return test::must(ingest::Recording::open({.path = path_})); }

  /// With `repeats_mappings`, the file's mappings come once more after its samples.
  std::optional<ByteBuffer> noted_names(bool repeats_mappings = false) const {
    ingest::Recording recording = open();
    AddressLog log(recording.header().events);
    ByteBuffer mappings;
    test::must(ingest::read_in_time_order(recording, [&](const ingest::OrderedRecord& next) {
      log.add(next.record);
      if (repeats_mappings && next.record.type() == records::RecordType::mmap2)
        ByteWriter(mappings).bytes(next.record.bytes());
      return true;
    }));
    for (const records::RecordView record : records::RecordRange(mappings)) {
      log.add(record);
    }
    return log.names(recording);
  }

  test::ScratchFolder folder_;
  std::string path_ = folder_ / "perf.data";
};

TEST_F(NotedAddresses, AreThoseThatAReaderFindsUnlessAMappingCameLate) {
  SKIP_WITHOUT_SAMPLING();
  record();
  ingest::Recording recording = open();
  const ByteBuffer by_reading = test::must(ingest::collect_names(recording));
  EXPECT_GT(by_reading.size(), 1000U);
  EXPECT_TRUE(noted_names() == by_reading);
  EXPECT_FALSE(noted_names(true));
}

TEST_F(NotedAddresses, AreLeftToAReaderWhereSamplesHaveDataAddresses) {
  SKIP_WITHOUT_SAMPLING();
  record(PERF_SAMPLE_ADDR);
  EXPECT_FALSE(noted_names());
}

}  // namespace
}  // namespace scorch::recorder
