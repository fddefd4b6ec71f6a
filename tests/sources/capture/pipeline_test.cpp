#include "sources/capture/pipeline.h"

#include <gmock/gmock.h>

#include "sources/capture/ring_records.h"

namespace scorch::capture {
namespace {

constexpr uint16_t blocks = PERF_RECORD_MISC_SWITCH_OUT;
constexpr uint16_t is_preempted = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
constexpr uint16_t resumes = 0;

struct Replay {
  explicit Replay(bool wall, bool may_sample_twice = false, const TimeWindow* window = nullptr)
      : opened(opened_events(StackMode::frame_pointer, wall)),
        delivered(delivered_events(opened, false, {})),
        ring(opened),
        pipeline({.opened = opened,
                  .delivered = delivered,
                  .transforms = transforms_for(delivered, window),
                  .may_sample_twice = may_sample_twice,
                  .window = window},
                 binaries, kept) {}

  void run(Timestamp end = 1000, uint64_t lost_by_counters = 0, uint64_t dropped = 0) {
    pipeline.add_round({.records = ring.take(), .dropped_samples = dropped});
    pipeline.finish(end, lost_by_counters);
  }

  /// "EVENT TID TIME PERIOD"
  std::vector<std::string> samples() const {
    std::vector<std::string> lines;
    for (const records::RecordView record : kept.of_type(records::RecordType::sample)) {
      const records::Event& event = delivered[delivered.owner_of(record).value_or(EventId{})];
      records::Sample sample;
      EXPECT_TRUE(parse_sample(event.attr, record, sample));
      lines.push_back(fmt::format("{} {} {} {}", event.name, sample.tid, sample.time, sample.period));
    }
    return lines;
  }

  records::EventTable opened;
  records::EventTable delivered;
  RingRecords ring;
  store::BinaryStore binaries;
  KeptRecords kept;
  Pipeline pipeline;
};

TEST(Pipeline, OneEventNeedsNoIds) {
  Replay replay(false);
  replay.ring.sample(30, 7).comm(20, 7, "app");
  replay.run();
  const perf_event_attr& attr = replay.delivered[EventId{}].attr;
  EXPECT_EQ(attr.sample_type & PERF_SAMPLE_IDENTIFIER, 0U);
  EXPECT_THAT(replay.samples(), testing::ElementsAre("cpu-clock 7 30 1"));

  const records::RecordView first(replay.kept.bytes.data());
  EXPECT_EQ(parse_comm(first).value_or(records::Comm{}).name, "app");
  EXPECT_EQ(replay.delivered.time_of(first), 20U);
}

TEST(Pipeline, AWaitLastsUntilTheThreadRunsAgain) {
  Replay replay(true);
  replay.ring.sample(100, 7, off_cpu_id).context_switch(101, 7, blocks).sample(150, 8).context_switch(400, 7, resumes);
  replay.run();
  EXPECT_THAT(replay.samples(), testing::ElementsAre("cpu-clock 8 150 1", "off-cpu 7 400 299", "runnable 7 1000 0"));
  EXPECT_TRUE(replay.kept.of_type(records::RecordType::context_switch).empty());
}

TEST(Pipeline, KeepsOnlyWhatFallsInsideItsWindow) {
  TimeWindow window;
  window.open(100, 200);
  window.close(900);
  Replay replay(true, false, &window);
  replay.ring.sample(50, 8).sample(150, 8).sample(200, 7, off_cpu_id).context_switch(201, 7, blocks);
  replay.ring.sample(350, 8).context_switch(400, 7, resumes);
  replay.run(window.end());
  EXPECT_THAT(replay.samples(), testing::ElementsAre("cpu-clock 8 150 1", "off-cpu 7 300 99"));
}

TEST(Pipeline, ALossCountsAsFarAsItFallsInsideTheWindow) {
  constexpr Nanoseconds second = 1'000'000'000;
  TimeWindow window;
  window.open(second, 2 * second);
  const auto lost_if_disabled_at = [&](Timestamp time) {
    Replay replay(false, false, &window);
    replay.ring.sample(2 * second, 8);
    replay.run(time, 40);
    return replay.pipeline.stats().lost_in_kernel;
  };
  // The ring was full from its last sample on, and the window closed a quarter of the way through that time.
  EXPECT_EQ(lost_if_disabled_at(6 * second), 10U);
  EXPECT_EQ(lost_if_disabled_at(3 * second + 1000), 40U);
}

TEST(Pipeline, APreemptedThreadIsRunnable) {
  Replay replay(true);
  replay.ring.sample(100, 7, off_cpu_id).context_switch(101, 7, is_preempted).context_switch(400, 7, resumes);
  replay.run();
  // The last sample only tells how long the thread ran at its end.
  EXPECT_THAT(replay.samples(), testing::ElementsAre("runnable 7 400 299", "runnable 7 1000 0"));
}

TEST(Pipeline, AWaitThatIsOpenAtTheEndCounts) {
  Replay replay(true);
  replay.ring.sample(100, 7, off_cpu_id).context_switch(101, 7, blocks);
  replay.run(1000);
  EXPECT_THAT(replay.samples(), testing::ElementsAre("off-cpu 7 1000 899"));
}

TEST(Pipeline, TheLastSwitchOfAThreadAndIdlenessAreNoWaits) {
  Replay replay(true);
  replay.ring.exit(90, 7).sample(100, 7, off_cpu_id).context_switch(101, 7, blocks).sample(200, 0, off_cpu_id);
  replay.run();
  EXPECT_THAT(replay.samples(), testing::IsEmpty());
}

TEST(Pipeline, CountsEachKindOfLossOnce) {
  Replay replay(false);
  // Of 12 that the kernel lost it had room to report 5. The drain dropped 3.
  replay.ring.lost(10, 5, clock_id).lost(11, 3, clock_id).lost(12, 2, sideband_id);
  replay.run(1000, 12, 3);
  EXPECT_EQ(replay.pipeline.stats().lost_in_kernel, 12U);
  EXPECT_EQ(replay.pipeline.stats().dropped, 3U);
  EXPECT_EQ(replay.pipeline.stats().lost_sideband, 2U);

  uint64_t stated = 0;
  for (const records::RecordView record : replay.kept.of_type(records::RecordType::lost)) {
    stated += parse_lost(record).value_or(0);
  }
  EXPECT_EQ(stated, 17U);
}

TEST(Pipeline, PeriodsThatALateTimerAddedToASampleAreNotLost) {
  constexpr uint64_t usual_period = 1'000'000'000 / default_frequency;
  Replay replay(false);
  replay.ring.sample(10, 7, clock_id, {}, usual_period).sample(20, 7, clock_id, {}, 3 * usual_period);
  replay.run(1000, 5);
  EXPECT_EQ(replay.pipeline.stats().lost_in_kernel, 3U);
}

TEST(Pipeline, AThreadWithTwoDescriptorsCountsOnce) {
  Replay replay(false, true);
  replay.ring.sample(1, 7).sample(2, 7, second_clock_id).sample(3, 8, second_clock_id).sample(4, 7);
  replay.run();
  EXPECT_THAT(replay.samples(), testing::ElementsAre("cpu-clock 7 1 1", "cpu-clock 8 3 1", "cpu-clock 7 4 1"));
}

TEST(Pipeline, RestatesWhatIsAliveAsItIsNow) {
  constexpr Pid absent_pid = 0x7ffffff0;
  Replay replay(false);
  replay.ring.comm(1, absent_pid, "app").mmap(2, absent_pid, 0x1000, 0x3000, "/absent/a");
  replay.ring.mmap(3, absent_pid, 0x2000, 0x1000, "/absent/b").comm(4, absent_pid + 1, "gone").exit(5, absent_pid + 1);
  replay.run();

  KeptRecords restated;
  replay.pipeline.restate(restated);
  std::vector<std::string> lines;
  for (const records::RecordView record : restated.of_type(records::RecordType::comm)) {
    lines.emplace_back(parse_comm(record).value_or(records::Comm{}).name);
  }
  for (const records::RecordView record : restated.of_type(records::RecordType::mmap2)) {
    const records::Mmap mmap = parse_mmap(record).value_or(records::Mmap{});
    lines.push_back(fmt::format("{:x}+{:x} {}@{:x}", raw(mmap.start), mmap.length, mmap.path, mmap.page_offset));
  }
  EXPECT_THAT(
      lines, testing::ElementsAre("app", "1000+1000 /absent/a@0", "2000+1000 /absent/b@0", "3000+1000 /absent/a@2000"));
}

}  // namespace
}  // namespace scorch::capture
