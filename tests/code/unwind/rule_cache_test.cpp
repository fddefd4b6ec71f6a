#include "code/unwind/rule_cache.h"

#include <gtest/gtest.h>

namespace scorch::unwind {
namespace {

RuleCache::Key numbered_key(uint32_t number) {
  return RuleCache::key_of({number / 6, ModuleId{number % 2}}, static_cast<Arrival>(number % 3));
}

TEST(RuleCache, KeepsEveryRuleWhileItGrows) {
  constexpr int16_t count = 30000;
  RuleCache cache;
  for (int16_t number = 0; number < count; ++number) {
    ASSERT_EQ(cache.find(numbered_key(number)), nullptr);
    cache.insert(numbered_key(number), {.cfa_words = number});
  }
  for (int16_t number = 0; number < count; ++number) {
    ASSERT_EQ(cache.find(numbered_key(number))->cfa_words, number);
  }
}

TEST(RuleCache, StartsOverWhenFull) {
  constexpr uint32_t count = 300000;
  RuleCache cache;
  for (uint32_t number = 0; number < count; ++number) {
    cache.insert(numbered_key(number), {});
  }
  EXPECT_EQ(cache.find(numbered_key(0)), nullptr);
  EXPECT_NE(cache.find(numbered_key(count - 1)), nullptr);
}

}  // namespace
}  // namespace scorch::unwind
