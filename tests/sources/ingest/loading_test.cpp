#include <gmock/gmock.h>

#include <random>

#include "sources/ingest/live_profiler.h"
#include "sources/ingest/loaded.h"
#include "sources/ingest/sample_stream.h"

namespace scorch::ingest {
namespace {

using test::must;
using test::RecordingBuilder;

/// Libraries take turns at one address, and each mapping comes a round after its first samples, as from another CPU.
struct TakingTurns {
  TakingTurns(size_t rounds, size_t depth, bool with_markers) {
    std::mt19937_64 random(rounds);
    builder.comm(7, "app");
    for (size_t round = 0; round <= rounds; ++round) {
      const Timestamp start = 2'000'000'000 + round * 1'000'000;
      if (round > 0) builder.at(start - 1'000'000).mmap(7, 0x1000, 0x1000, fmt::format("/absent/{}", (round - 1) % 3));
      builder.at(start + 1);
      for (size_t sample = 0; sample < 100 && round < rounds; ++sample) {
        const uint64_t leaf = random() % 4;
        std::vector<uint64_t> stack(depth, 0x1011);
        stack[0] = 0x1000 + leaf;
        builder.sample(7, stack);
        ++leaves[fmt::format("app;{}+{:x}", round % 3, leaf)];
      }
      if (with_markers) builder.round();
    }
  }

  RecordingBuilder builder;
  StackCounts leaves;
};

TEST(Loading, SamplesWaitForMappingsFromTheNextRoundOnAnyNumberOfThreads) {
  const TakingTurns turns(120, 120, true);
  EXPECT_EQ(stack_counts(loaded(turns.builder, {}, {}, 3)), turns.leaves);
  EXPECT_EQ(stack_counts(loaded(turns.builder, {.stacks = true}, {}, 1)),
            stack_counts(loaded(turns.builder, {.stacks = true}, {}, 4)));
}

TEST(Loading, AFileTooLongToHoldWithoutRoundsIsReadTwice) {
  const TakingTurns turns(30, 2000, false);
  ASSERT_GT(turns.builder.records().size(), 45U << 20);
  EXPECT_EQ(stack_counts(loaded(turns.builder, {}, {}, 4)), turns.leaves);
}

TEST(Loading, TheStreamIsInTimeOrderWithTheSameMappings) {
  struct Collector : SampleVisitor {
    bool on_sample(const ResolvedSample& sample) override {
      times.push_back(sample.sample.time);
      const Module& module = sample.locator.machine().modules()[sample.address.module];
      ++leaves[fmt::format("{};{}+{:x}", sample.comm, module.name, sample.address.offset)];
      return true;
    }
    std::vector<Timestamp> times;
    StackCounts leaves;
  } collector;
  const TakingTurns turns(40, 10, true);
  const test::ScratchFolder folder;
  Recording recording = must(Recording::open({.path = turns.builder.write(folder / "perf.data")}));
  must(stream_samples(recording, {}, collector));
  EXPECT_TRUE(std::ranges::is_sorted(collector.times));
  EXPECT_EQ(collector.leaves, turns.leaves);
}

TEST(Loading, WithoutTimesTheOrderOfRecordsDecides) {
  RecordingBuilder builder({RecordingBuilder::event("cpu-clock", PERF_SAMPLE_IP | PERF_SAMPLE_TID)});
  builder.mmap(7, 0x1000, 0x1000, "/absent/a")
      .sample(7, {0x1001})
      .mmap(7, 0x1000, 0x1000, "/absent/b")
      .sample(7, {0x1002});
  EXPECT_EQ(stack_counts(loaded(builder)), (StackCounts{{":7;a+1", 1}, {":7;b+2", 1}}));
}

TEST(Loading, AGroupsMembersGetWhatTheyAdvancedBy) {
  records::Event leader = RecordingBuilder::event("leader", RecordingBuilder::default_fields | PERF_SAMPLE_READ);
  leader.attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
  records::Event member = leader;
  member.name = "member";
  RecordingBuilder builder({leader, member});
  for (const std::vector<uint64_t>& values : {std::vector<uint64_t>{2, 10, 100, 5, 101}, {2, 30, 100, 5, 101}}) {
    builder.sample({.pid = 7, .tid = 7, .read = Words(std::span(values)).bytes()});
  }
  const profile::Profile profile = loaded(builder);
  EXPECT_EQ(profile.events[EventId{0}].total, (profile::Weight{2, 30}));
  EXPECT_EQ(profile.events[EventId{1}].total, (profile::Weight{1, 5}));
}

TEST(Loading, TimeStepsWidenUntilTheyFit) {
  RecordingBuilder builder;
  for (Timestamp time = 1024; time < 2048; ++time) {
    builder.at(time).sample(7, {0x1000});
  }
  const profile::Profile profile = loaded(builder, {.time_step = 1, .max_time_steps = 4});
  std::map<Nanoseconds, uint64_t> samples;
  for (const profile::Entry& entry : profile.entries) {
    samples[entry.time] += entry.weight.samples;
  }
  EXPECT_EQ(profile.detail.time_step, 256U);
  EXPECT_EQ(samples, (std::map<Nanoseconds, uint64_t>{{0, 256}, {256, 256}, {512, 256}, {768, 256}}));
}

TEST(Loading, FiltersPickSamplesAndKeepCountOfTheHidden) {
  RecordingBuilder builder;
  builder.comm(7, "app").mmap(7, 0x1000, 0x1000, "/absent/a").fork(7, 8).comm(8, "child").lost(5);
  builder.sample(7, {0x1001}).sample(8, {0x1002}).sample(8, {0x9000}).sample(7, {0x1003});

  const profile::Profile profile = loaded(builder, {}, {.comms = {"child"}, .dsos = {"a"}});
  EXPECT_EQ(stack_counts(profile), (StackCounts{{"child;a+2", 1}}));
  EXPECT_EQ(profile.events[EventId{}].filtered_out.samples, 3U);
  EXPECT_EQ(profile.health.lost_samples, 5U);
  EXPECT_EQ(stack_counts(loaded(builder, {}, {.time_shares = {{0.5, 1}}})),
            (StackCounts{{"child;[unknown]+0", 1}, {"app;a+3", 1}}));
  EXPECT_THAT([&] { loaded(builder, {}, {.events = {"cycles"}}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("It has: cpu-clock")));
}

TEST(Loading, LiveRecordsComeOutAStretchAtATime) {
  RecordingBuilder builder;
  LiveProfiler live({.events = builder.events()}, {});
  size_t fed = 0;
  const auto take = [&] {
    for (const records::RecordView record : records::RecordRange(builder.records().subspan(fed))) {
      live.add(record);
    }
    fed = builder.records().size();
    return stack_counts(live.take({}));
  };
  builder.comm(7, "app").mmap(7, 0x1000, 0x1000, "/absent/a").sample(7, {0x1001});
  EXPECT_EQ(take(), (StackCounts{{"app;a+1", 1}}));
  builder.sample(7, {0x1002});
  EXPECT_EQ(take(), (StackCounts{{"app;a+2", 1}}));
  EXPECT_EQ(take(), StackCounts());
}

}  // namespace
}  // namespace scorch::ingest
