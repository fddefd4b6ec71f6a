#include "code/unwind/blocked_walk.h"

#include "code/process/locator.h"
#include "code/store/binary_store.h"
#include "code/unwind/mapped_code.h"
#include "code/unwind/unwinder.h"
#include "code/unwind/walk_test.h"
#include "perf/kernel/blocked_thread.h"
#include "support/binaries.h"
#include "support/results.h"
#include "support/waiting.h"

namespace scorch::unwind {
namespace {

class BlockedOnAarch64 : public WalkTest {
 protected:
  void SetUp() override {
    WalkTest::SetUp();
    if (!IsSkipped()) load("aarch64", "_blocked");
  }
};

TEST_F(BlockedOnAarch64, FindsTheCallerOfALeaf) {
  EXPECT_EQ(walk_blocked(at("in_waits"), {slot(2), at("after_forwards"), 0, at("in_start")}),
            "in_locks after_forwards in_start root");
  const uint64_t signature = 0x0055'0000'0000'0000;
  EXPECT_EQ(walk_blocked(at("in_waits"), {slot(2), at("after_locks") | signature, 0, at("in_start")}),
            "in_locks after_locks in_start root");
  expect_sound_after_damage();
}

TEST_F(BlockedOnAarch64, FindsBothRegistersPastAStaleRecord) {
  EXPECT_EQ(walk_blocked(at("in_waits"),
                         {slot(6), at("after_locks"), junk, junk, slot(6), at("after_fixed"), 0, at("in_start")}),
            "in_fixed after_fixed in_start root");
  expect_sound_after_damage();
}

TEST_F(BlockedOnAarch64, DoesNotGuessACallerThatWasCalledThroughAPointer) {
  EXPECT_EQ(walk_blocked(at("in_waits"), {slot(2), at("after_pointer"), 0, at("in_start")}), "lost");
}

TEST_F(BlockedOnAarch64, PassesOverARecordThatTheOuterFramesContradict) {
  EXPECT_EQ(walk_blocked(at("in_dynamic"), {slot(2), at("in_helper"), slot(4), at("after_dynamic"), 0, at("in_start")}),
            "after_dynamic in_start root");
  EXPECT_EQ(walk_blocked(at("in_dynamic"),
                         {slot(4), at("in_helper"), junk, junk, slot(6), at("after_dynamic"), 0, at("in_start")}),
            "after_dynamic in_start root");
  expect_sound_after_damage();
}

TEST_F(BlockedOnAarch64, EndsWhereTwoRecordsFitEquallyWell) {
  EXPECT_EQ(walk_blocked(at("in_dynamic"),
                         {slot(4), at("in_recursion"), junk, junk, slot(6), at("after_dynamic"), 0, at("in_start")}),
            "lost");
}

/// The parameter is the compiler's flags.
class BlockedProcess : public testing::TestWithParam<test::Arguments> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(x86_64());
    test::Arguments flags = GetParam();
    flags.emplace_back("-no-pie");
    program_ = test::build_workload(folder_, "blocks.c", flags);
    symbols_ = test::symbols_by_nm(program_);
  }

  /// The program's own functions in the stack of its last thread, from the inside out, and then the ending.
  std::string stack_of(test::Arguments arguments) {
    const size_t threads = arguments.back() == "thread" ? 2 : 1;
    arguments.insert(arguments.begin(), program_);
    const test::Running running(arguments);
    std::string text;
    // The program may also block on its way there, such as for the disk.
    test::wait_until([&] {
      const std::vector<Pid> tids = kernel::Proc().threads(running.pid());
      if (tids.size() != threads) return false;
      const Pid tid = tids.back() == running.pid() ? tids.front() : tids.back();
      const auto thread = kernel::read_blocked_thread(running.pid(), tid, 1 << 20);
      const auto status = kernel::Proc().status(tid);
      if (!thread || !is_the_wait(thread->system_call) || !status || status->name != "blocks") return false;
      text = walk(running.pid(), *thread);
      return true;
    });
    return text;
  }

 private:
  /// x86-64's read, poll, futex and clock_nanosleep.
  static bool is_the_wait(int64_t call) { return call == 0 || call == 7 || call == 202 || call == 230; }

  std::string walk(Pid pid, const kernel::BlockedThread& thread) {
    process::Machine machine;
    map_code_of(pid, machine);
    process::Locator locator(machine);
    locator.select(pid, pid, 2);
    std::array<uint64_t, 2> storage{};
    const auto registers =
        registers_of_blocked_thread(Architecture::x86_64, thread.stack_pointer, thread.instruction, storage);
    std::vector<uint64_t> frames;
    const StackEnd ending = Unwinder(library_, Architecture::x86_64).unwind(registers, thread.stack, locator, frames);

    std::string text;
    for (const uint64_t frame : frames) {
      for (const auto& [name, symbol] : symbols_) {
        if (frame - 1 - symbol.address < symbol.size) text += name + " ";
      }
    }
    return text + (ending == StackEnd::root ? "root" : "cut");
  }

  test::ScratchFolder folder_;
  std::string program_;
  std::map<std::string, test::ListedSymbol> symbols_;
  store::BinaryStore binaries_;
  RuleLibrary library_{binaries_};
};

TEST_P(BlockedProcess, HasItsWholeStack) {
  for (const std::string wait : {"usleep", "read", "mutex", "poll"}) {
    for (const std::string frame : {"plain", "dynamic", "aligned", "in_switch"}) {
      EXPECT_EQ(stack_of({wait, frame}), frame + " outer main _start root") << wait;
      EXPECT_EQ(stack_of({wait, frame, "thread"}), frame + " outer second_thread root") << wait;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Builds, BlockedProcess,
                         testing::Values(test::Arguments{}, test::Arguments{"-fno-omit-frame-pointer"},
                                         test::Arguments{"-O0", "-fno-omit-frame-pointer"},
                                         test::Arguments{"-fno-omit-frame-pointer", "-fstack-clash-protection",
                                                         "-fcf-protection", "-fno-plt"}));

}  // namespace
}  // namespace scorch::unwind
