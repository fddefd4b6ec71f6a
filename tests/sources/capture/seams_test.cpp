// A second source of samples and a second transform, each beside the real one's place in the pipeline.
#include <gmock/gmock.h>

#include "sources/capture/drain.h"
#include "sources/capture/pipeline.h"
#include "sources/capture/ring_records.h"

namespace scorch::capture {
namespace {

class PreparedSource final : public SampleSource {
 public:
  explicit PreparedSource(ByteBuffer records) : records_(std::move(records)) {}

  std::vector<int> descriptors() const override { return {}; }
  void drain(records::RecordSink& sink) override {
    for (const records::RecordView record : records::RecordRange(records_)) {
      sink.add(record);
    }
    records_.clear();
  }

 private:
  ByteBuffer records_;
};

/// Gives one sample for each thread, with the sum of its periods, and keeps thread names out of the recording.
class SumByThread final : public Transform {
 public:
  void add_sample(EventId /*event*/, const records::Sample& sample, SampleSink& /*next*/) override {
    sums_[sample.tid] += sample.period;
  }
  bool take_record(EventId /*event*/, records::RecordView record, SampleSink& /*next*/) override {
    return record.type() == records::RecordType::comm;
  }
  void flush(Timestamp now, SampleSink& next) override {
    for (const auto& [tid, sum] : std::exchange(sums_, {})) {
      next.add_sample(EventId{}, {.tid = tid, .time = now, .id = clock_id, .period = sum});
    }
  }

 private:
  std::map<Pid, uint64_t> sums_;
};

class Seams : public testing::Test {
 protected:
  /// "TID TIME PERIOD", all of the first event.
  std::vector<std::string> samples() const {
    std::vector<std::string> lines;
    for (const records::RecordView record : kept_.of_type(records::RecordType::sample)) {
      records::Sample sample;
      EXPECT_TRUE(parse_sample(delivered_[EventId{}].attr, record, sample));
      lines.push_back(fmt::format("{} {} {}", sample.tid, sample.time, sample.period));
    }
    return lines;
  }

  records::EventTable opened_ = opened_events(StackMode::frame_pointer, true);
  records::EventTable delivered_ = delivered_events(opened_, false, {});
  RingRecords ring_{opened_};
  store::BinaryStore binaries_;
  KeptRecords kept_;
};

TEST_F(Seams, TheRecordsOfAllSourcesAreMergedByTime) {
  PreparedSource first(ring_.sample(10, 7).sample(30, 7).take());
  PreparedSource second(ring_.sample(40, 8).sample(20, 8).take());
  PreparedSource sideband(ring_.comm(5, 7, "app").take());
  RoundQueue queue;
  Drain drain({.samples = {&first, &second}, .sideband = &sideband}, opened_, queue, 0);
  ASSERT_TRUE(drain.start(0));
  drain.stop();

  Pipeline pipeline({.opened = opened_, .delivered = delivered_}, binaries_, kept_);
  while (std::optional<Round> round = queue.pop()) {
    pipeline.add_round(std::move(*round));
  }
  pipeline.finish(1000, 0);
  ASSERT_THAT(samples(), testing::ElementsAre("7 10 1", "8 20 1", "7 30 1", "8 40 1"));
  EXPECT_EQ(records::RecordView(kept_.bytes.data()).type(), records::RecordType::comm);
}

TEST_F(Seams, LanesThatAreReadSideBySideAreMergedByTime) {
  PreparedSource first(ring_.sample(10, 7).sample(50, 7).take());
  PreparedSource second(ring_.sample(20, 8).lost(25, 2, sideband_id).sample(60, 8).take());
  PreparedSource third(ring_.comm(5, 9, "app").sample(30, 9).sample(40, 9).take());
  RoundQueue queue;
  Drain drain({.samples = {&first}, .further_lanes = {&second, &third}}, opened_, queue, 0);
  ASSERT_TRUE(drain.start(0));
  drain.stop();

  Pipeline pipeline({.opened = opened_, .delivered = delivered_}, binaries_, kept_);
  while (std::optional<Round> round = queue.pop()) {
    pipeline.add_round(std::move(*round));
  }
  pipeline.finish(1000, 2);
  EXPECT_THAT(samples(), testing::ElementsAre("7 10 1", "8 20 1", "9 30 1", "9 40 1", "7 50 1", "8 60 1"));
  EXPECT_EQ(records::RecordView(kept_.bytes.data()).type(), records::RecordType::comm);
  EXPECT_EQ(pipeline.stats().lost_in_kernel, 2U);
}

TEST_F(Seams, ALossInASharedRingIsOfSamplesWhicheverEventReportsIt) {
  PreparedSource shared(ring_.sample(10, 7).lost(20, 5, sideband_id).comm(20, 7, "app").take());
  RoundQueue queue;
  Drain drain({.samples = {&shared}}, opened_, queue, 0);
  ASSERT_TRUE(drain.start(0));
  drain.stop();

  Pipeline pipeline({.opened = opened_, .delivered = delivered_}, binaries_, kept_);
  while (std::optional<Round> round = queue.pop()) {
    pipeline.add_round(std::move(*round));
  }
  pipeline.finish(1000, 5);
  EXPECT_EQ(pipeline.stats().lost_in_kernel, 5U);
  EXPECT_EQ(pipeline.stats().lost_sideband, 0U);
  EXPECT_THAT(kept_.of_type(records::RecordType::comm), testing::SizeIs(1));
}

TEST_F(Seams, ATransformGetsWhatTheOneBeforeItPassesOn) {
  Transforms transforms = transforms_for(delivered_);
  transforms.push_back(std::make_unique<SumByThread>());
  Pipeline pipeline({.opened = opened_, .delivered = delivered_, .transforms = std::move(transforms)}, binaries_,
                    kept_);

  // Thread 7 waits for 300 ns, and again for the last 100. Thread 8 has two samples of the clock.
  ring_.comm(5, 7, "app").context_switch(100, 7, PERF_RECORD_MISC_SWITCH_OUT).context_switch(400, 7, 0);
  ring_.context_switch(900, 7, PERF_RECORD_MISC_SWITCH_OUT);
  ring_.sample(200, 8).sample(300, 8).exit(950, 8);
  pipeline.add_round({.records = ring_.take()});
  pipeline.finish(1000, 0);

  EXPECT_THAT(samples(), testing::ElementsAre("7 1000 400", "8 1000 2"));
  EXPECT_EQ(pipeline.stats().samples, 2U);
  EXPECT_THAT(kept_.of_type(records::RecordType::comm), testing::IsEmpty());
  EXPECT_THAT(kept_.of_type(records::RecordType::exit), testing::SizeIs(1));
}

}  // namespace
}  // namespace scorch::capture
