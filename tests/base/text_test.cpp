#include "base/text.h"

#include <gtest/gtest.h>

#include <clocale>

namespace scorch {
namespace {

TEST(Text, PrintableEscapesControlsAndStrayBytes) {
  EXPECT_EQ(printable("\x1b[31mred\n"), "\\x1b[31mred\\n");
  EXPECT_EQ(printable("caf\xc3\xa9 \xff \xc0\x80"), "caf\xc3\xa9 \\xff \\xc0\\x80");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
}

TEST(Text, ShortensByColumns) {
  ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
  EXPECT_EQ(shortened("abcdefghijk", 9), "abc...ijk");
  EXPECT_EQ(shortened("abcdefghijk", 3), "abc");
  EXPECT_EQ(display_width("日本語"), 6U);
  EXPECT_EQ(shortened("日本語日本語", 9), "日...語");
}

TEST(Text, FormatsAndParsesNumbers) {
  EXPECT_EQ(with_separators(1234567), "1,234,567");
  EXPECT_EQ(human_size(999999), "1.0 MB");
  EXPECT_EQ(parse_integer<int>("0x1f", 0), 31);
  EXPECT_EQ(parse_integer<int>("12ab"), std::nullopt);
  EXPECT_EQ(parse_decimal("nan"), std::nullopt);
}

}  // namespace
}  // namespace scorch
