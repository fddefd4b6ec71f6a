#include "base/hash_index.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace scorch {
namespace {

/// Numbers the keys by first appearance, as a map does, under hashes of which `mask` keeps only some bits.
void expect_numbers_of_a_map(uint32_t mask) {
  std::mt19937 random(1);
  HashIndex index;
  std::vector<uint32_t> keys;
  std::map<uint32_t, uint32_t> numbers;
  for (int step = 0; step < 4000; ++step) {
    const auto key = static_cast<uint32_t>(random() % 1500);
    const auto fresh = static_cast<uint32_t>(keys.size());
    const uint32_t hash = mixed_hash(key) & mask;
    const auto [expected, is_new] = numbers.try_emplace(key, fresh);
    if (mask == UINT32_MAX) {
      ASSERT_EQ(index.candidate(hash), is_new ? HashIndex::absent : expected->second);
    }
    ASSERT_EQ(index.find_or_add(hash, fresh, [&](uint32_t item) { return keys.at(item) == key; }), expected->second);
    if (is_new) keys.push_back(key);
  }
}

TEST(HashIndex, FindsEachItemAsItGrows) {
  expect_numbers_of_a_map(UINT32_MAX);
}

TEST(HashIndex, TellsItemsOfOneHashApart) {
  expect_numbers_of_a_map(0xff00'0000);
  // These are also what a free slot and a bucket's count hold.
  expect_numbers_of_a_map(7);
}

}  // namespace
}  // namespace scorch
