// Values as people type them.
#include <gmock/gmock.h>

#include "base/lists.h"
#include "base/quantities.h"
#include "base/short_name.h"
#include "support/results.h"

namespace scorch {
namespace {

TEST(TypedValues, TakeUnitsInAnyCase) {
  EXPECT_EQ(parse_whole_number("4.1K"), 4100U);
  EXPECT_EQ(parse_whole_number("0x1b"), 27U);
  EXPECT_EQ(parse_whole_number("18446744073709551615"), UINT64_MAX);
  EXPECT_EQ(test::must(parse_size("100MB")), 100'000'000U);
  EXPECT_EQ(test::must(parse_size("1 GiB")), 1U << 30);
  EXPECT_EQ(test::must(parse_size("1g")), 1U << 30);
  EXPECT_EQ(parse_seconds("500MS"), 0.5);
  EXPECT_EQ(parse_seconds("2min", 0.001), 120);
  EXPECT_EQ(parse_seconds("500", 0.001), 0.5);
  EXPECT_EQ(parse_percentage("2.5 %"), 2.5);
  EXPECT_THAT(split_words(" 1 2\n3,\r\n4,"), testing::ElementsAre("1", "2", "3", "4"));
}

TEST(TypedValues, AFunctionGoesByItsShortName) {
  EXPECT_TRUE(is_short_for("make_log", "make_log[abi:cxx11]"));
  EXPECT_TRUE(is_short_for("std::map<…>::at", "std::map<int, std::pair<int, int> >::at"));
  EXPECT_FALSE(is_short_for("std::map<int>::at", "std::map<long>::at"));
}

TEST(TypedValues, RefuseWhatIsOfAnotherKind) {
  for (const std::string_view text : {"", "k", "1.5", "1.0001k", "-1k", "1s", "1,000", "1e99"}) {
    EXPECT_EQ(parse_whole_number(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_seconds("5%"), std::nullopt);
  EXPECT_EQ(parse_seconds("1m30s"), std::nullopt);
  EXPECT_EQ(parse_percentage("5s"), std::nullopt);
}

}  // namespace
}  // namespace scorch
