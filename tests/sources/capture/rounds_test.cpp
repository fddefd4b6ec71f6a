#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "perf/kernel/event_clock.h"
#include "sources/capture/ring_layout.h"
#include "sources/capture/ring_records.h"
#include "sources/capture/round_builder.h"
#include "sources/capture/round_sorter.h"
#include "support/needs.h"

namespace scorch::capture {
namespace {

using records::RecordType;
using testing::ElementsAre;

std::vector<Timestamp> times_in(const KeptRecords& kept) {
  std::vector<Timestamp> times;
  for (const records::RecordView record : records::RecordRange(kept.bytes)) {
    times.push_back(ring_record_time(record));
  }
  return times;
}

void sort_round(RoundSorter& sorter, ByteBuffer records, KeptRecords& kept) {
  for (const records::RecordView record : sorter.add_round({std::move(records)})) {
    kept.add(record);
  }
}

TEST(RoundBuilder, CutsOffAStaleEndAndBoundsATimeFromTheFuture) {
  const records::EventTable events = opened_events(StackMode::none);
  ByteBuffer ring;
  records::append_ksymbol(events.all().back().attr, {.name = "bpf_prog_1"}, {.time = 50, .id = sideband_id}, ring);
  const size_t written = ring.size();
  ring.resize(written + ring_trailer_size, 0x7f);
  ByteWriter(ring).patch(offsetof(perf_event_header, size), static_cast<uint16_t>(ring.size()));
  ByteWriter(ring).bytes(RingRecords(events).comm(Timestamp{1} << 61, 1, "late").take());

  RoundBuilder builder(events, 1 << 20);
  builder.begin({}, 0);
  const Timestamp before = kernel::event_time_now();
  for (const records::RecordView record : records::RecordRange(ring)) {
    builder.add(record);
  }
  KeptRecords kept;
  kept.bytes = builder.end().records;
  EXPECT_EQ(records::RecordView(kept.bytes.data()).size(), written);
  EXPECT_THAT(times_in(kept),
              ElementsAre(50, testing::AllOf(testing::Ge(before), testing::Le(kernel::event_time_now()))));
}

TEST(RoundSorter, HoldsARecordUntilEveryRingWasReadAgain) {
  RingRecords ring(opened_events(StackMode::none));
  RoundSorter sorter;
  KeptRecords kept;
  sort_round(sorter, ring.sample(20, 1).sample(30, 1).take(), kept);
  EXPECT_THAT(times_in(kept), ElementsAre());
  sort_round(sorter, ring.sample(40, 1).comm(10, 1, "late").take(), kept);
  EXPECT_THAT(times_in(kept), ElementsAre(10, 20, 30));
  sort_round(sorter, {}, kept);
  EXPECT_THAT(times_in(kept), ElementsAre(10, 20, 30, 40));
}

TEST(RoundSorter, OrdersRingsThatAreReadAtDifferentMoments) {
  std::mt19937 random(7);
  RingRecords ring(opened_events(StackMode::none));
  RoundSorter sorter;
  KeptRecords kept;
  std::array<std::vector<Timestamp>, 4> unread;
  Timestamp now = 0;
  for (int round = 0; round < 200; ++round) {
    for (std::vector<Timestamp>& times : unread) {
      for (auto count = random() % 6; count > 0; --count) {
        unread[random() % unread.size()].push_back(++now);
      }
      for (const Timestamp time : std::exchange(times, {})) {
        ring.sample(time, 1);
      }
    }
    sort_round(sorter, ring.take(), kept);
  }
  sort_round(sorter, {}, kept);

  size_t never_read = 0;
  for (const std::vector<Timestamp>& times : unread) {
    never_read += times.size();
  }
  EXPECT_EQ(times_in(kept).size(), now - never_read);
  EXPECT_TRUE(std::ranges::is_sorted(times_in(kept)));
}

class RoundUnderPressure : public testing::Test {
 protected:
  static constexpr size_t limit = 1 << 20;

  Round build(size_t queued_bytes) {
    const ByteBuffer stack(8000, 0xab);
    const ByteBuffer input = RingRecords(events_).sample(1, 7, clock_id, stack).mmap(2, 7, 0x1000, 0x1000, "/a").take();
    RoundBuilder builder(events_, limit);
    builder.begin({}, queued_bytes);
    for (const records::RecordView record : records::RecordRange(input)) {
      builder.add(record);
    }
    Round round = builder.end();
    kept_.bytes = round.records;
    return round;
  }

  size_t kept_stack_size() const {
    records::Sample sample;
    EXPECT_TRUE(parse_sample(events_[EventId{}].attr, kept_.of_type(RecordType::sample).at(0), sample));
    return sample.user_stack.size();
  }

  records::EventTable events_ = opened_events(StackMode::dwarf);
  KeptRecords kept_;
};

TEST_F(RoundUnderPressure, KeepsAllWhileThereIsRoom) {
  SKIP_WITHOUT(x86_64_or_aarch64());
  const Round round = build(0);
  EXPECT_EQ(kept_stack_size(), 8000U);
  EXPECT_LT(round.records.size(), 8500U);
  EXPECT_EQ(round.shortened_stacks + round.dropped_samples, 0U);
}

TEST_F(RoundUnderPressure, FirstShortensStacks) {
  SKIP_WITHOUT(x86_64_or_aarch64());
  EXPECT_EQ(build(limit / 2).shortened_stacks, 1U);
  EXPECT_EQ(kept_stack_size(), RoundBuilder::shortened_stack_size);
}

TEST_F(RoundUnderPressure, ThenDropsSamplesButNeverMappings) {
  EXPECT_EQ(build(limit).dropped_samples, 1U);
  EXPECT_TRUE(kept_.of_type(RecordType::sample).empty());
  EXPECT_EQ(kept_.of_type(RecordType::mmap2).size(), 1U);
  EXPECT_EQ(parse_lost(kept_.of_type(RecordType::lost).at(0)), 1U);
}

}  // namespace
}  // namespace scorch::capture
