#include "code/unwind/walk_test.h"

namespace scorch::unwind {
namespace {

class Aarch64Walk : public WalkTest {
 protected:
  static constexpr uint8_t fp = 29;
  static constexpr uint8_t lr = 30;

  void SetUp() override {
    WalkTest::SetUp();
    if (!IsSkipped()) load("aarch64");
  }
};

TEST_F(Aarch64Walk, TakesALeafsCallerFromTheLinkRegister) {
  set(lr, at("in_dynamic"));
  set(fp, slot(2));
  EXPECT_EQ(walk(at("leaf"), {junk, junk, slot(4), at("in_framed"), 0, at("in_start"), junk, junk, junk, junk}),
            "in_dynamic in_framed in_start root");
  expect_sound_after_damage();
}

TEST_F(Aarch64Walk, UsesTheLinkRegisterOnlyWhereItIsLive) {
  set(lr, at("in_start"));
  EXPECT_EQ(walk(at("framed"), {}), "in_start root");
  EXPECT_EQ(walk(at("framed_popped"), {}), "in_start root");
  EXPECT_EQ(walk(at("in_framed"), {0, junk, 0, 0, 0, 0}), "lost");
  set(lr, at("in_leaf"));
  EXPECT_EQ(walk(at("leaf"), {junk}), "in_leaf lost");
}

TEST_F(Aarch64Walk, StripsSignatures) {
  set(lr, at("in_framed") | 0x0055'0000'0000'0000);
  EXPECT_EQ(walk(at("framed_popped"), {0, at("in_start") | 0x002a'5580'0000'0000, 0, 0, 0, 0}),
            "in_framed in_start root");
}

TEST_F(Aarch64Walk, CrossesASignalFrame) {
  constexpr size_t x0 = 312 / 8;
  std::vector<uint64_t> stack(x0 + 33, junk);
  stack[x0 + lr] = at("in_start");
  stack[x0 + 31] = slot(x0 + 33);
  stack[x0 + 32] = at("leaf");
  set(lr, at("trampoline"));
  EXPECT_EQ(walk(at("leaf"), stack), "trampoline leaf+1 in_start root");
  expect_sound_after_damage();
}

TEST_F(Aarch64Walk, LeavesEachInstructionOfAPlt) {
  const std::vector<uint64_t> caller = {0, at("in_start"), junk, junk, junk, junk};
  std::vector<uint64_t> pushed = {junk, junk};
  pushed.insert(pushed.end(), caller.begin(), caller.end());
  set(lr, at("in_framed"));
  for (const uint64_t offset : {0U, 32U, 36U, 40U, 44U}) {
    EXPECT_EQ(walk(at(".plt") + offset, caller), "in_framed in_start root") << offset;
  }
  for (const uint64_t offset : {4U, 8U, 12U, 16U}) {
    EXPECT_EQ(walk(at(".plt") + offset, pushed), "in_framed in_start root") << offset;
  }
}

TEST_F(Aarch64Walk, FindsTheStackPointerAgainAfterAFrameRecord) {
  // The JIT frame has two words above its record, which only the next record gives away.
  set(fp, slot(0));
  EXPECT_EQ(walk(jit, {slot(4), at("in_framed"), junk, junk, 0, at("in_start"), junk, junk, junk, junk}),
            "in_framed in_start root");
}

TEST_F(Aarch64Walk, EndsAChainOfRecordsAtZero) {
  set(fp, slot(0));
  EXPECT_EQ(walk(jit, {slot(2), jit, 0, jit}), "jit jit root");
  EXPECT_EQ(walk(jit, {slot(2), at("in_leaf"), 0, jit}), "lost");
}

TEST_F(Aarch64Walk, ReadsCodeWithoutRules) {
  set(lr, at("in_start"));
  EXPECT_EQ(walk(at("bare"), {}), "in_start root");
  EXPECT_EQ(walk(at("bare_leaf"), {}), "in_start root");
  set(lr, at("in_bare"));
  EXPECT_EQ(walk(at("leaf"), {0, at("in_start"), junk, junk}), "in_bare in_start root");
  EXPECT_EQ(walk(at("in_bare"), {0, at("in_start"), junk, junk}), "in_start root");
  expect_sound_after_damage();
}

TEST_F(Aarch64Walk, ReadsAFunctionThatNeverReturnsFromItsEntry) {
  set(lr, at("in_bare_start"));
  EXPECT_EQ(walk(at("leaf"), {at("in_clone"), junk}), "in_bare_start in_clone root");
  EXPECT_EQ(walk(at("leaf"), {0, junk}), "in_bare_start root");
  set(lr, at("after_bare_start"));
  EXPECT_EQ(walk(at("leaf"), {at("in_clone"), junk}), "after_bare_start in_clone root");
}

TEST_F(Aarch64Walk, TakesNeitherAStaleLinkNorAnUnusedFramePointerForAnAnswer) {
  set(lr, at("in_start"));
  EXPECT_EQ(walk(at("bare_dispatch"), {junk, junk}), "lost");
  set(lr, at("in_bare_start"));
  EXPECT_EQ(walk(at("bare_leaf"), {junk, junk}), "in_bare_start lost");
}

TEST_F(Aarch64Walk, TellsANewThreadFromItsParent) {
  set(lr, at("in_start"));
  EXPECT_EQ(walk(at("after_clone"), {junk}), "root");
  set(0, 1234);
  EXPECT_EQ(walk(at("after_clone"), {junk}), "in_start root");
}

TEST_F(Aarch64Walk, DoesNotGuessForA32BitProgram) {
  sample_.abi = PERF_SAMPLE_REGS_ABI_32;
  set(lr, at("in_start"));
  EXPECT_EQ(walk(at("leaf"), {}), "lost");
}

}  // namespace
}  // namespace scorch::unwind
