#include "sources/runtimes/python/line_table.h"

#include <gmock/gmock.h>

#include "support/seeded_property.h"
#include "support/seeds.h"

namespace scorch::runtimes::python {
namespace {

using testing::ElementsAre;

/// Of the first instructions, in a function that starts at line 100.
std::vector<uint32_t> lines_in(unsigned minor_version, const ByteBuffer& bytes, int32_t instructions) {
  test::keep_as_seed("fuzz_python_lines", as_text(bytes));
  const LineTable table(minor_version, bytes, 100);
  std::vector<uint32_t> lines;
  for (int32_t position = 0; position < 2 * instructions; position += 2) {
    lines.push_back(table.line_at(position));
  }
  return lines;
}

TEST(PythonLineTable, ReadsTheStepsOf39) {
  EXPECT_THAT(lines_in(9, {0, 1, 4, 127, 0, 3, 2, 0xfe}, 5), ElementsAre(101, 101, 231, 229, 229));
}

TEST(PythonLineTable, ReadsTheRangesOf310) {
  EXPECT_THAT(lines_in(10, {4, 1, 2, 0x80, 0, 127, 2, 0xff}, 5), ElementsAre(101, 101, 0, 227, 0));
}

TEST(PythonLineTable, ReadsEveryFormOfLocation) {
  const ByteBuffer table = {
      0x81, 0x05,              // Two instructions on the same line.
      0xe0, 1,    2,           // Two lines on.
      0xf8,                    // No location.
      0xe8, 0x48, 0x03,        // 100 lines on, without columns.
      0xf0, 0x07, 0,    1, 1,  // Three lines back, in the long form.
  };
  EXPECT_THAT(lines_in(11, table, 7), ElementsAre(100, 100, 102, 0, 202, 199, 0));
}

TEST(PythonLineTable, PutsAFrameThatHasNotStartedAtTheFirstLine) {
  EXPECT_EQ(LineTable(11, ByteBuffer{0xe0, 1, 2}, 100).line_at(-2), 100U);
}

TEST(PythonLineTable, TakesAnyBytesInBoundedRoom) {
  test::check_seeded(500, [](const ByteBuffer& bytes, int32_t position) {
    const LineTable table(test::any_between(9U, 12U), bytes, test::any_between<uint32_t>(0, INT32_MAX));
    RC_ASSERT(table.size() <= bytes.size() + 1);
    RC_ASSERT(table.line_at(position) <= uint32_t{INT32_MAX});
  });
}

}  // namespace
}  // namespace scorch::runtimes::python
