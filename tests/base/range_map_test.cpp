#include "base/range_map.h"

#include <gtest/gtest.h>

#include <random>

namespace scorch {
namespace {

TEST(RangeMap, AgreesWithASearchOfEveryRange) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<RangeMap::Range> ranges(random() % 12);
    for (RangeMap::Range& range : ranges) {
      range = {random() % 40, random() % 40, static_cast<uint32_t>(random() % 8)};
    }
    const RangeMap map(ranges);
    for (uint64_t address = 0; address <= 40; ++address) {
      std::optional<uint32_t> highest;
      for (const RangeMap::Range& range : ranges) {
        if (range.start <= address && address < range.end) highest = std::max(highest.value_or(0), range.index);
      }
      ASSERT_EQ(map.find(address), highest) << "round " << round << ", address " << address;
    }
  }
}

TEST(RangeMap, ReachesTheTopOfTheAddressSpace) {
  const RangeMap map({{UINT64_MAX - 2, UINT64_MAX, 5}});
  EXPECT_EQ(map.find(UINT64_MAX - 1), 5U);
  EXPECT_EQ(map.find(UINT64_MAX), std::nullopt);
}

}  // namespace
}  // namespace scorch
