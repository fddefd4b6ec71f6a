// What a real recording says about its events and its stacks.
#include <gmock/gmock.h>

#include "perf/kernel/event_parser.h"
#include "sources/ingest/sample_stream.h"
#include "sources/recorder/recorder.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::recorder {
namespace {

using records::EventKind;

class ReadBack : public testing::Test, public ingest::SampleVisitor {
 protected:
  /// Records every hit of `event` in a scene, and reads the samples back.
  ingest::Recording record(std::string_view event, const std::string& scene, const std::string& count) {
    options_.destination.path = folder_ / "perf.data";
    options_.capture.target.command = {test::build_workload(folder_, "record_scenes.c", {"-pthread"}), scene, count};
    options_.capture.events = {{.spec = test::must(kernel::parse_events(event)).at(0)}};
    options_.capture.period = 1;
    test::must(test::must(Recorder::prepare(options_))->record());
    ingest::Recording recording = test::must(ingest::Recording::open({.path = options_.destination.path}));
    test::must(stream_samples(recording, {}, *this));
    return recording;
  }

  bool on_sample(const ingest::ResolvedSample& sample) override {
    periods_[sample.event] += sample.period;
    ++ends_[sample.end];
    return true;
  }

  test::ScratchFolder folder_;
  RecorderOptions options_;
  std::map<EventId, uint64_t> periods_;
  std::map<records::StackEnd, uint64_t> ends_;
};

TEST_F(ReadBack, AnEventThatIsNamedLikeBlockedTimeStillCountsOccurrences) {
  SKIP_WITHOUT_SAMPLING();
  // With a copy of the stack in each sample, a burst of faults could overflow the ring.
  options_.capture.stacks = capture::StackMode::none;
  const ingest::Recording recording = record("page-faults/name=off-cpu/u", "faults", "1000");
  EXPECT_EQ(recording.header().events[EventId{}].kind(), EventKind::occurrences);
  // Starting the program takes some faults too.
  EXPECT_THAT(periods_[EventId{}], testing::AllOf(testing::Ge(1000U), testing::Lt(2000U)));
}

TEST_F(ReadBack, BlockedTimeIsToldFromSwitchesOfTheSameName) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  options_.capture.wall = true;
  const ingest::Recording recording = record("context-switches/name=off-cpu/", "waits", "50");
  EXPECT_EQ(recording.header().events[EventId{0}].kind(), EventKind::occurrences);
  EXPECT_EQ(recording.header().events[EventId{1}].kind(), EventKind::blocked_time);
  EXPECT_THAT(periods_[EventId{0}], testing::AllOf(testing::Ge(1U), testing::Lt(100'000U)));
  EXPECT_GE(periods_[EventId{1}], 49'000'000U);

  // Earlier versions wrote the same attributes, without a stored kind.
  std::vector<records::Event> unmarked = recording.header().events.all();
  for (records::Event& event : unmarked) {
    event.attr.sig_data = 0;
  }
  EXPECT_EQ(unmarked[0].kind(), EventKind::occurrences);
  EXPECT_EQ(unmarked[1].kind(), EventKind::blocked_time);
}

TEST_F(ReadBack, AStackThatOutgrewItsCopySaysSo) {
  SKIP_WITHOUT_SAMPLING();
  options_.capture.stack_size = 4096;
  record("page-faults:u", "deep", "200");
  EXPECT_GT(ends_[records::StackEnd::copy_too_short], 0U);
  EXPECT_EQ(ends_[records::StackEnd::unexplained], 0U);
}

}  // namespace
}  // namespace scorch::recorder
