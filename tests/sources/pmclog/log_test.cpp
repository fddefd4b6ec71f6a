#include "sources/pmclog/log.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/results.h"
#include "support/seeds.h"

namespace scorch::test {
namespace {

TEST(FreeBsdLog, Reads32BitWordsOfTheOtherByteOrderInOrderOfTime) {
  const std::vector<uint32_t> words = {
      0xEE020014, 1, 0, 3 << 24, 1,                                // initialize
      0xEE100020, 3, 0, 7,       5,      2 << 16 | 1, 0x10, 0x20,  // call chain
      0xEE0E001C, 2, 0, 7,       0x8000, 0x2f2f2f2f,  0,           // map-in
  };
  ByteBuffer bytes;
  for (const uint32_t word : words) {
    ByteWriter(bytes).u32(byte_swapped(word));
  }
  keep_as_seed("fuzz_pmclog", as_text(bytes));
  std::vector<pmclog::Entry> entries;
  must(pmclog::Log::parse(bytes)).for_each([&](const pmclog::Entry& entry) { entries.push_back(entry); });

  ASSERT_EQ(entries.size(), 3U);
  EXPECT_EQ(entries[1].start, 0x8000U);
  EXPECT_EQ(entries[1].text, "////");
  EXPECT_EQ(entries[2].cpu, 2);
  EXPECT_THAT(entries[2].addresses, testing::ElementsAre(0x10, 0x20));
}

}  // namespace
}  // namespace scorch::test
