#include "sources/recorder/recent_records.h"

#include <gmock/gmock.h>

#include <random>

#include "code/store/binary_store.h"
#include "support/results.h"

namespace scorch::recorder {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;

constexpr RecentRecords::Clock::time_point start{std::chrono::hours(1)};

/// A record that is known by its type, with words that do not compress.
void add_numbered(records::RecordSink& sink, uint32_t number, size_t words = 0) {
  ByteBuffer bytes;
  ByteWriter writer(bytes);
  writer.u32(number);
  writer.u16(0);
  writer.u16(static_cast<uint16_t>(8 + 8 * words));
  std::mt19937_64 random(number);
  for (size_t word = 0; word < words; ++word) {
    writer.u64(random());
  }
  sink.add(records::RecordView(bytes.data()));
}

/// Each second has one record, and the state after second N is the record 1000 + N.
void pass_second(RecentRecords& recent, uint32_t second, size_t words = 0) {
  add_numbered(recent, second, words);
  recent.age(start + seconds(second), [&](records::RecordSink& sink) { add_numbered(sink, 1000 + second); });
}

std::vector<uint32_t> numbers_in(const Stretch& stretch) {
  struct Numbers final : records::RecordSink {
    void add(records::RecordView record) override { all.push_back(raw(record.type())); }
    std::vector<uint32_t> all;
  } numbers;
  test::must(stretch.replay(numbers, [] { return Result<>(); }));
  return numbers.all;
}

TEST(RecentRecords, HoldTheAskedTimeAfterTheStateAtItsStart) {
  RecentRecords recent({.length = seconds(4), .step = seconds(2), .most_bytes = 1 << 20}, start);
  std::vector<Stretch> stretches(1);
  for (uint32_t second = 1; second <= 9; ++second) {
    pass_second(recent, second);
    recent.drop_before_stretch(start + seconds(second));
    stretches.push_back(recent.stretch(start + seconds(second)));
  }
  EXPECT_THAT(numbers_in(stretches[5]), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_TRUE(stretches[5].is_whole_run);
  EXPECT_THAT(numbers_in(stretches[8]), ElementsAre(1004, 5, 6, 7, 8));
  EXPECT_THAT(numbers_in(stretches[9]), ElementsAre(1004, 5, 6, 7, 8, 9));
  EXPECT_EQ(stretches[9].length, seconds(5));
  EXPECT_FALSE(stretches[9].is_whole_run || stretches[9].is_cut_short);
}

TEST(RecentRecords, SayForAsLongAsMemoryCutsThemShort) {
  RecentRecords recent({.length = seconds(50), .step = seconds(10), .most_bytes = 100'000}, start);
  for (uint32_t second = 1; second <= 200; ++second) {
    pass_second(recent, second, second <= 100 ? 1000 : 0);
    recent.drop_before_stretch(start + seconds(second));
    if (second != 100) continue;
    const Stretch full = recent.stretch(start + seconds(second));
    EXPECT_TRUE(full.is_cut_short);
    EXPECT_EQ(full.length, seconds(12));
    EXPECT_EQ(numbers_in(full).front(), 1088U);
  }
  EXPECT_FALSE(recent.stretch(start + seconds(200)).is_cut_short);
}

TEST(RecentRecords, KeepABurstInOrder) {
  RecentRecords recent({.length = seconds(4), .step = seconds(2), .most_bytes = 1 << 30}, start);
  std::vector<uint32_t> added;
  for (uint32_t number = 1; number <= 50; ++number) {
    add_numbered(recent, number, 8000);
    added.push_back(number);
  }
  EXPECT_EQ(numbers_in(recent.stretch(start)), added);
}

TEST(RecentRecords, LetGoOfBinariesWithTheirRecords) {
  RecentRecords recent({.length = seconds(2), .step = seconds(1), .most_bytes = 1 << 20}, start);
  const auto binaries = std::make_shared<store::BinaryStore>();
  recent.keep_binaries(binaries);
  for (uint32_t second = 1; second <= 3; ++second) {
    EXPECT_THAT(recent.stretch(start).binaries, ElementsAre(binaries)) << second;
    pass_second(recent, second);
    recent.drop_before_stretch(start + seconds(second));
  }
  EXPECT_EQ(binaries.use_count(), 1);
}

}  // namespace
}  // namespace scorch::recorder
