#include "base/quantities.h"

#include <gmock/gmock.h>

#include "support/results.h"

namespace scorch {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;

TEST(Quantities, SizesArePowersOf1024InEitherCase) {
  EXPECT_EQ(must(parse_size("100")), 100U);
  EXPECT_EQ(must(parse_size("100B")), 100U);
  EXPECT_EQ(must(parse_size("1e3")), 1000U);
  EXPECT_EQ(must(parse_size("64K")), 65'536U);
  EXPECT_EQ(must(parse_size(".5k")), 512U);
  EXPECT_EQ(must(parse_size("2m")), 2'097'152U);
  EXPECT_EQ(must(parse_size("1.5G")), 1'610'612'736U);
  for (const char* wrong : {"", "K", "0", "0.5", "-1K", "1KBs", "1 K 2", "1X", "0x10", "infG", "nan", "1e18K"}) {
    EXPECT_THAT(error_of(parse_size(wrong)), HasSubstr("not a size")) << wrong;
  }
}

TEST(Quantities, DurationsAreInSecondsUnlessTheyHaveAUnit) {
  EXPECT_EQ(must(parse_duration("90")).count(), 90'000);
  EXPECT_EQ(must(parse_duration("0.001")).count(), 1);
  EXPECT_EQ(must(parse_duration("1ms")).count(), 1);
  EXPECT_EQ(must(parse_duration("50ms")).count(), 50);
  EXPECT_EQ(must(parse_duration("1.5s")).count(), 1'500);
  EXPECT_EQ(must(parse_duration("10m")).count(), 600'000);
  EXPECT_EQ(must(parse_duration("2h")).count(), 7'200'000);
  EXPECT_EQ(must(parse_duration("7d")).count(), 604'800'000);
  for (const char* wrong : {"", "s", "0", "0.0009", "-1s", "ms", "0.5ms", "5us", "10k", "1e9d"}) {
    EXPECT_THAT(error_of(parse_duration(wrong)), HasSubstr("not a length of time")) << wrong;
  }
}

TEST(Quantities, TimestampsKeepEveryNanosecond) {
  EXPECT_EQ(parse_timestamp("123456789.000000001"), 123'456'789'000'000'001U);
  EXPECT_EQ(parse_timestamp("12"), 12'000'000'000U);
  EXPECT_EQ(parse_timestamp("12s"), 12'000'000'000U);
  EXPECT_EQ(parse_timestamp("12."), 12'000'000'000U);
  EXPECT_EQ(parse_timestamp(".25"), 250'000'000U);
  EXPECT_EQ(parse_timestamp(""), 0U);
  for (const char* wrong : {".", "-1", "1e3", "1.2.3", "1m", "0.0000000001", "18446744074"}) {
    EXPECT_EQ(parse_timestamp(wrong), std::nullopt) << wrong;
  }
}

// The seconds are those of `date -u -d DATE +%s`.
TEST(Quantities, MomentsAreDatesOrLieBeforeNow) {
  EXPECT_EQ(must(parse_moment("2h", 10000)), 2800U);
  EXPECT_EQ(must(parse_moment("now", 10000)), 10001U);
  EXPECT_EQ(must(parse_moment("@1740839400", 0)), 1740839400U);
  EXPECT_EQ(must(parse_moment("2025-03-01Z", 0)), 1740787200U);
  EXPECT_EQ(must(parse_moment("2025-03-01T14:30Z", 0)), 1740839400U);
  EXPECT_EQ(must(parse_moment("2025-03-01 14:30:07Z", 0)), 1740839407U);
  for (const char* wrong : {"", "2025", "2025-02-30", "@-1", "-1h", "3h", "@4294967296"}) {
    EXPECT_THAT(error_of(parse_moment(wrong, 10000)), HasSubstr("not a time")) << wrong;
  }
}

}  // namespace
}  // namespace scorch
