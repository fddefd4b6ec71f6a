// The parts of the HotSpot reader that need no VM: its encodings, and the rules that it reads from instructions.
#include <gmock/gmock.h>

#include "sources/runtimes/hotspot/compressed_stream.h"
#include "sources/runtimes/hotspot/frame_rules.h"
#include "sources/runtimes/hotspot/methods.h"

namespace scorch::runtimes::hotspot {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using unwind::Rule;

uint32_t decoded(const ByteBuffer& bytes, int release) {
  ByteCursor cursor(bytes);
  const uint32_t value = read_compressed(cursor, release);
  EXPECT_TRUE(cursor.ok() && cursor.at_end());
  return value;
}

TEST(HotSpotNumbers, DifferBetweenTheReleases) {
  EXPECT_EQ(decoded({191}, 17), 191U);
  EXPECT_EQ(decoded({191}, 21), 190U);
  EXPECT_EQ(decoded({200, 3}, 17), 200U + 3 * 64);
  EXPECT_EQ(decoded({200, 3}, 21), 199U + 2 * 64);
  EXPECT_EQ(decoded({192, 192, 192, 192, 192}, 17), 192U * (1 + 64 + 4096 + 262144 + 16777216));
}

TEST(HotSpotLines, HaveAShortAndALongFormAndMayGoBack) {
  const ByteBuffer table = {0xff, 0, 40, 4 << 3 | 2, 0xff, 10, 3, 0};
  const JavaMethod method = {.code_size = 12, .lines = decode_lines(table, 17)};
  EXPECT_THAT(method.lines, ElementsAre(LineStart{0, 20}, LineStart{4, 22}, LineStart{9, 20}));
  EXPECT_EQ(method.line_at(8), 22U);
  EXPECT_EQ(method.line_at(9), 20U);
  EXPECT_THAT(decode_lines(Bytes(table).first(6), 17), IsEmpty());
}

TEST(HotSpotNames, LoseTheAddressOfAHiddenClass) {
  EXPECT_EQ(class_name_in_source("a/b/Main$$Lambda+0x00007f0c01000a00"), "a.b.Main$$Lambda");
}

/// The size of the frame in words, and whether the caller's frame pointer is in it.
std::pair<int, bool> shape_of(Rule rule) {
  EXPECT_EQ(rule.kind, Rule::Kind::from_sp);
  return {rule.cfa_words, rule.fp_slot != Rule::still_in_register};
}

TEST(HotSpotRules, FollowAMethodsPrologueAndEpilogue) {
  const ByteBuffer code = {
      0x55,                       //  0: push rbp
      0x48, 0x83, 0xec, 0x20,     //  1: sub rsp, 32
      0x56,                       //  5: push rsi
      0xff, 0xd0,                 //  6: call rax
      0x5e,                       //  8: pop rsi
      0x48, 0x83, 0xc4, 0x20,     //  9: add rsp, 32
      0x5d,                       // 13: pop rbp
      0x77, 0x01,                 // 14: ja 17
      0xc3,                       // 16: ret
      0xe9, 0,    0,    1,    0,  // 17: jmp to the safepoint's blob
  };
  const auto at = [&](size_t position) { return shape_of(rule_in_method(code, position, 6, false)); };
  EXPECT_EQ(at(5), std::pair(6, true));
  EXPECT_EQ(at(8), std::pair(7, true));
  EXPECT_EQ(at(9), std::pair(6, true));
  EXPECT_EQ(at(13), std::pair(2, true));
  EXPECT_EQ(at(14), std::pair(1, false));
  EXPECT_EQ(at(17), std::pair(1, false));

  const ByteBuffer prologue = {0x55, 0x48, 0x83, 0xec, 0x20, 0xff, 0xd0};
  EXPECT_EQ(shape_of(rule_in_method(prologue, 0, 6, true)), std::pair(1, false));
  EXPECT_EQ(shape_of(rule_in_method(prologue, 1, 6, true)), std::pair(2, true));
}

TEST(HotSpotRules, LeaveALoopInAStubOrGiveUp) {
  // push rbp; mov rbp, rsp; jz +2; jmp -4; leave; ret
  const ByteBuffer code = {0x55, 0x48, 0x8b, 0xec, 0x74, 0x02, 0xeb, 0xfc, 0xc9, 0xc3};
  EXPECT_EQ(shape_of(rule_in_stub(code, 0).value()), std::pair(1, false));
  EXPECT_EQ(rule_in_stub(code, 6).value().kind, Rule::Kind::from_fp);
  EXPECT_FALSE(rule_in_stub(Bytes(code).first(8), 6));
}

}  // namespace
}  // namespace scorch::runtimes::hotspot
