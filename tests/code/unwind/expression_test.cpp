#include "code/unwind/expression.h"

#include <dwarf.h>
#include <gtest/gtest.h>

namespace scorch::unwind {
namespace {

Recovered evaluated(const ByteBuffer& expression, uint64_t rip = 0) {
  const ByteBuffer memory = {1, 2, 3, 4, 5, 6, 7, 8};
  Registers registers;
  registers.set(7, 0x1000);
  registers.set(16, rip);
  return evaluate_expression(expression, registers, StackCopy(0x1000, memory));
}

TEST(Expression, GivesTheCfaOfAPltStub) {
  const ByteBuffer plt = {DW_OP_breg7, 8,        DW_OP_breg16, 0,         DW_OP_lit15, DW_OP_and,
                          DW_OP_lit11, DW_OP_ge, DW_OP_lit3,   DW_OP_shl, DW_OP_plus};
  EXPECT_EQ(evaluated(plt, 0x4026).value(), 0x1008U);
  EXPECT_EQ(evaluated(plt, 0x402b).value(), 0x1010U);
}

TEST(Expression, KeepsOperandsInOrder) {
  EXPECT_EQ(evaluated({DW_OP_lit7, DW_OP_lit2, DW_OP_minus}).value(), 5U);
  EXPECT_EQ(evaluated({DW_OP_lit2, DW_OP_lit7, DW_OP_swap, DW_OP_mod}).value(), 1U);
  EXPECT_EQ(evaluated({DW_OP_const1s, 0xf8, DW_OP_lit2, DW_OP_div, DW_OP_abs}).value(), 4U);
  EXPECT_EQ(evaluated({DW_OP_const1s, 0xf8, DW_OP_lit1, DW_OP_shra, DW_OP_neg}).value(), 4U);
  EXPECT_EQ(evaluated({DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot}).value(), 2U);
  EXPECT_EQ(evaluated({DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_pick, 2}).value(), 3U);
}

TEST(Expression, ReadsOnlyTheCopy) {
  EXPECT_EQ(evaluated({DW_OP_breg7, 6, DW_OP_deref_size, 2}).value(), 0x0807U);
  EXPECT_EQ(evaluated({DW_OP_breg7, 1, DW_OP_deref}), tl::unexpected(StackEnd::copy_too_short));
  EXPECT_EQ(evaluated({DW_OP_lit0, DW_OP_deref}), tl::unexpected(StackEnd::no_unwind_rule));
}

TEST(Expression, RefusesNonsense) {
  const std::vector<ByteBuffer> cases = {
      {},
      {DW_OP_plus},
      {DW_OP_breg3, 0},
      {DW_OP_lit1, DW_OP_lit0, DW_OP_div},
      {DW_OP_skip, 0xfd, 0xff},
      {DW_OP_lit1, DW_OP_skip, 0xfc, 0xff},
      {DW_OP_const4u, 1},
      {DW_OP_breg7, 0, DW_OP_deref_size, 9},
  };
  for (const ByteBuffer& expression : cases) {
    EXPECT_EQ(evaluated(expression), tl::unexpected(StackEnd::no_unwind_rule)) << testing::PrintToString(expression);
  }
}

}  // namespace
}  // namespace scorch::unwind
