#include "code/unwind/x86_64.h"

#include "code/unwind/walk_test.h"

namespace scorch::unwind::x86_64 {
namespace {

class X86Walk : public WalkTest {
 protected:
  void SetUp() override {
    WalkTest::SetUp();
    if (!IsSkipped()) load("x86_64");
  }
};

TEST_F(X86Walk, FollowsRulesToTheRoot) {
  set(rbp, slot(2));
  EXPECT_EQ(walk(at("leaf"), {at("in_framed"), junk, junk, at("in_plain"), junk, junk, junk, at("in_start")}),
            "in_framed in_plain in_start root");
  expect_sound_after_damage();
}

TEST_F(X86Walk, KnowsEachKindOfRoot) {
  EXPECT_EQ(walk(at("_start"), {}), "root");
  EXPECT_EQ(walk(at("leaf"), {at("in_thread_start")}), "in_thread_start root");
  EXPECT_EQ(walk(at("leaf"), {at("in_goexit")}), "in_goexit root");
  EXPECT_EQ(walk(at("leaf"), {0}), "root");
}

TEST_F(X86Walk, TellsAShortCopyFromALostWay) {
  EXPECT_EQ(walk(at("leaf"), {}), "stack_too_short");
  EXPECT_EQ(walk(junk, {}), "stack_too_short") << "inside execve";
  EXPECT_EQ(walk(at("leaf"), {at("in_plain"), junk, junk, junk}), "in_plain stack_too_short");
  EXPECT_EQ(walk(at("leaf"), {at("in_plain"), junk, junk, junk, junk}), "in_plain lost");
  set(rbp, junk);
  EXPECT_EQ(walk(at("leaf"), {at("in_framed"), junk, junk}), "in_framed lost");
}

TEST_F(X86Walk, KeepsTheCallersFramePointerInProloguesAndEpilogues) {
  set(rbp, slot(2));
  EXPECT_EQ(walk(at("framed"), {at("in_framed"), junk, 0, at("in_start")}), "in_framed in_start root");
  EXPECT_EQ(walk(at("framed_pushed"), {slot(2), at("in_framed"), 0, at("in_start")}), "in_framed in_start root");
  EXPECT_EQ(walk(at("framed_popped"), {at("in_framed"), junk, 0, at("in_start")}), "in_framed in_start root");
}

TEST_F(X86Walk, LooksUpACallThatEndsItsFunction) {
  set(rbp, slot(2));
  EXPECT_EQ(walk(at("leaf"), {at("after_last_call"), junk, 0, at("in_start")}), "after_last_call in_start root");
}

TEST_F(X86Walk, RecoversAnyRegisterThatARuleNeeds) {
  set(rbx, junk);
  EXPECT_EQ(walk(at("leaf"), {at("in_saves_rbx"), slot(4), at("in_based_on_rbx"), junk, junk, at("in_start")}),
            "in_saves_rbx in_based_on_rbx in_start root");
  set(rdi, at("in_start"));
  EXPECT_EQ(walk(at("returns_through_rdi"), {}), "in_start root");
}

TEST_F(X86Walk, FollowsARealignedStack) {
  set(r10, slot(2));
  EXPECT_EQ(walk(at("realigned_in_r10"), {junk, at("in_start")}), "in_start root");
  set(rbp, slot(1));
  EXPECT_EQ(walk(at("realigned_popped"), {at("in_framed"), junk, at("in_framed"), 0}), "in_framed in_framed lost");
  EXPECT_EQ(walk(at("realigned_popped"), {at("in_framed"), slot(3), at("in_framed"), 0, at("in_start")}),
            "in_framed in_framed in_start root");
  set(rbp, slot(2));
  EXPECT_EQ(walk(at("leaf"), {at("in_realigned"), slot(6), slot(6), junk, junk, at("in_framed"), 0, at("in_start")}),
            "in_realigned in_framed in_start root");
  expect_sound_after_damage();
}

TEST_F(X86Walk, HasNoLimitOnTheSizeOrNumberOfFrames) {
  std::vector<uint64_t> stack(300000 / 8, junk);
  stack.push_back(at("in_start"));
  EXPECT_EQ(walk(at("huge"), stack), "in_start root");

  stack.clear();
  std::string expected;
  for (int depth = 0; depth < 2000; ++depth) {
    stack.insert(stack.end(), {at("in_plain"), junk, junk, junk});
    expected += "in_plain ";
  }
  stack.push_back(at("in_start"));
  EXPECT_EQ(walk(at("leaf"), stack), expected + "in_start root");
}

TEST_F(X86Walk, CrossesASignalFrameByItsRules) {
  EXPECT_EQ(walk(at("leaf"), {at("described_trampoline"), slot(3), at("plain"), at("in_start")}),
            "described_trampoline plain+1 in_start root");
  EXPECT_EQ(walk(at("leaf"), {at("described_trampoline"), slot(-100), at("plain")}),
            "described_trampoline plain+1 stack_too_short");
  EXPECT_EQ(walk(at("leaf"), {at("described_trampoline"), slot(1), at("described_trampoline")}),
            "described_trampoline described_trampoline+1 stack_too_short");
}

TEST_F(X86Walk, CrossesASignalFrameByItsCode) {
  // After the return address comes a ucontext, with rsp and rip at 160 and 168 bytes.
  std::vector<uint64_t> stack(24, junk);
  stack[0] = at("bare_trampoline");
  stack[1 + 160 / 8] = slot(23);
  stack[1 + 168 / 8] = at("plain");
  stack[23] = at("in_start");
  EXPECT_EQ(walk(at("leaf"), stack), "bare_trampoline plain+1 in_start root");
}

TEST_F(X86Walk, TellsANewThreadFromItsParent) {
  EXPECT_EQ(walk(at("after_clone"), {at("in_plain")}), "root");
  EXPECT_EQ(walk(at("after_clone"), {}), "root");
  set(rax, 1234);
  EXPECT_EQ(walk(at("after_clone"), {at("in_start")}), "in_start root");
}

TEST_F(X86Walk, ReadsCodeWithoutRules) {
  set(rbp, slot(1));
  EXPECT_EQ(walk(at("bare"), {at("in_framed"), 0, at("in_start")}), "in_framed in_start root");
  set(rbp, junk);
  EXPECT_EQ(walk(at("leaf"), {at("in_bare"), junk, junk, slot(5), at("in_framed"), 0, at("in_start")}),
            "in_bare in_framed in_start root");
  expect_sound_after_damage();
}

TEST_F(X86Walk, TakesNoStaleWordForAReturnAddress) {
  EXPECT_EQ(walk(at("leaf"), {at("after_bare_last_call"), at("in_start")}), "after_bare_last_call lost");
  EXPECT_EQ(walk(at("bare"), {at("framed_pushed")}), "lost");
}

TEST_F(X86Walk, ReadsAFunctionThatNeverReturnsFromItsEntry) {
  EXPECT_EQ(walk(at("in_never_returns"), {junk, junk, junk, at("in_start")}), "in_start root");
  EXPECT_EQ(walk(at("only_jumps") - 5, {junk, junk, junk, at("in_start")}), "in_start root");
}

TEST_F(X86Walk, TakesAJumpForATailCallOnlyOnAnAlignedStack) {
  EXPECT_EQ(walk(at("leaf"), {at("described_trampoline"), slot(3), at("only_jumps"), at("in_start")}),
            "described_trampoline only_jumps+1 in_start root");
  EXPECT_EQ(walk(at("only_jumps"), {at("in_start"), junk}), "lost");
}

TEST_F(X86Walk, KnowsTheAssemblyOfMusl) {
  EXPECT_EQ(walk(at("leaf"), {at("in_musl_clone")}), "in_musl_clone root");
  EXPECT_EQ(walk(at("after_musl_clone"), {at("in_start")}), "root");
  set(rax, 1234);
  EXPECT_EQ(walk(at("after_musl_clone"), {at("in_start")}), "in_start root");
  set(rdx, at("in_start"));
  EXPECT_EQ(walk(at("in_vfork"), {junk}), "in_start root");
  EXPECT_EQ(walk(at("leaf"), {at("before_halt"), junk}), "before_halt lost");
}

TEST_F(X86Walk, LeavesEachInstructionOfAPltWithoutRules) {
  const uint64_t header = at(".plt");
  const uint64_t stub = header + 16;
  EXPECT_EQ(walk(stub, {at("in_start")}), "in_start root");
  EXPECT_EQ(walk(stub + 6, {at("in_start")}), "in_start root");
  EXPECT_EQ(walk(stub + 11, {junk, at("in_start")}), "in_start root");
  EXPECT_EQ(walk(header, {junk, at("in_start")}), "in_start root");
  EXPECT_EQ(walk(header + 6, {junk, junk, at("in_start")}), "in_start root");
}

TEST_F(X86Walk, FollowsFramePointersWhereThereAreNoRules) {
  set(rbp, slot(1));
  EXPECT_EQ(
      walk(jit, {junk, slot(3), jit, slot(5), at("in_dispatcher"), junk, at("in_plain"), 0, 0, 0, at("in_start")}),
      "jit in_dispatcher in_plain in_start root");
}

TEST_F(X86Walk, InventsNothingFromABadFramePointer) {
  set(rbp, slot(0));
  EXPECT_EQ(walk(jit, {slot(2), junk, 0, at("in_start")}), "lost") << "not in code";
  EXPECT_EQ(walk(jit, {slot(2), at("framed_pushed"), 0, at("in_start")}), "lost") << "not after a call";
  EXPECT_EQ(walk(jit, {slot(0), jit}), "jit lost") << "a loop";
  EXPECT_EQ(walk(jit, {0, jit}), "jit lost") << "zero is an ordinary value of rbp";
  EXPECT_EQ(walk(jit, {slot(100), jit}), "jit stack_too_short");
}

TEST_F(X86Walk, FollowsFramePointersOfA32BitProgram) {
  const auto record = [](uint64_t fp, uint64_t pc) { return fp | pc << 32; };
  sample_.abi = PERF_SAMPLE_REGS_ABI_32;
  set(rbp, slot(0));
  EXPECT_EQ(walk(jit, {record(slot(1), jit), record(0, jit)}), "jit jit lost");
}

TEST_F(X86Walk, GivesAKernelThreadNoFrames) {
  std::vector<uint64_t> frames;
  EXPECT_EQ(walk_stack(x86_64_abi, {}, {}, *process_, cache_, frames), StackEnd::root);
  EXPECT_TRUE(frames.empty());
}

class X86GoWalk : public WalkTest {
 protected:
  void SetUp() override {
    WalkTest::SetUp();
    if (!IsSkipped()) load("x86_64", "_go");
  }
};

TEST_F(X86GoWalk, EndsWhereTheRuntimeHasSwitchedStacks) {
  EXPECT_EQ(walk(at("compiled"), {at("in_compiled"), at("in_clone")}), "in_compiled in_clone root");
  EXPECT_EQ(walk(at("compiled"), {at("in_systemstack"), at("in_compiled")}), "in_systemstack lost");
  EXPECT_EQ(walk(at("compiled"), {at("in_systemstack"), 0}), "in_systemstack lost");
  expect_sound_after_damage();
}

TEST_F(X86GoWalk, HasARootAtItsVeryFirstInstruction) {
  EXPECT_EQ(walk(at("_start"), {1}), "root");
}

}  // namespace
}  // namespace scorch::unwind::x86_64
