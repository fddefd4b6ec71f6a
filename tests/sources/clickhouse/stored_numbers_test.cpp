#include <gtest/gtest.h>

#include "sources/clickhouse/tables.h"

namespace scorch::clickhouse {
namespace {

TEST(StoredNumbers, OfEventFlags) {
  EXPECT_EQ(event_counts_time, 1);
  EXPECT_EQ(event_is_precise, 2);
  EXPECT_EQ(event_has_stacks, 4);
}

}  // namespace
}  // namespace scorch::clickhouse
