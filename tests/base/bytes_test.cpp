#include "base/bytes.h"

#include <gtest/gtest.h>

namespace scorch {
namespace {

TEST(Bytes, LebNumbersMatchTheDwarfStandardsExamples) {
  ByteBuffer buffer;
  ByteWriter writer(buffer);
  writer.uleb128(12857);
  writer.sleb128(-129);
  writer.sleb128(127);
  EXPECT_EQ(buffer, (ByteBuffer{0xb9, 0x64, 0xff, 0x7e, 0xff, 0x00}));

  writer.sleb128(INT64_MIN);
  ByteCursor cursor(buffer);
  EXPECT_EQ(cursor.uleb128(), 12857U);
  EXPECT_EQ(cursor.sleb128(), -129);
  EXPECT_EQ(cursor.sleb128(), 127);
  EXPECT_EQ(cursor.sleb128(), INT64_MIN);
  EXPECT_TRUE(cursor.ok() && cursor.at_end());
}

TEST(Bytes, CountedBytesStartWithTheirSize) {
  ByteBuffer buffer;
  ByteWriter(buffer).counted_bytes(as_bytes("ab"));
  EXPECT_EQ(buffer, (ByteBuffer{2, 'a', 'b'}));
  EXPECT_EQ(as_text(ByteCursor(buffer).counted_bytes()), "ab");

  ByteCursor cut(Bytes(buffer).first(2));
  EXPECT_TRUE(cut.counted_bytes().empty());
  EXPECT_FALSE(cut.ok());
}

TEST(Bytes, AReadPastTheEndFailsForGood) {
  const ByteBuffer buffer(16, 1);
  ByteCursor cursor(buffer);
  EXPECT_TRUE(cursor.words(uint64_t{1} << 61).empty());
  cursor.seek(0);
  EXPECT_EQ(cursor.u8(), 0);
  EXPECT_FALSE(cursor.ok());

  ByteCursor unterminated(buffer);
  EXPECT_EQ(unterminated.c_string(), "");
  EXPECT_FALSE(unterminated.ok());
}

}  // namespace
}  // namespace scorch
