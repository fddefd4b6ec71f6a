#include "sources/waits/wait_joiner.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.h"

namespace scorch::waits {
namespace {

using records::WakerKind;
using testing::ElementsAre;

constexpr Thread thread{7, 7};

class Joiner : public testing::Test {
 protected:
  /// A chain of the kernel's functions, innermost first, and one user frame.
  Words chain(std::string_view functions) {
    std::vector<uint64_t>& words = chains_.emplace_back(1, PERF_CONTEXT_KERNEL);
    for (const std::string_view function : split(functions, ' ')) {
      words.push_back(functions_.size() * 16 + 8);
      functions_.push_back(function);
    }
    words.insert(words.end(), {PERF_CONTEXT_USER, 0x400000});
    return Words(std::span<const uint64_t>(words));
  }

  static scorch_wait blocked(Timestamp start, Timestamp end, Nanoseconds ran = 0) {
    return {.left_at = start, .start = start, .end = end, .weight = end - start, .ran = ran, .state = SCORCH_BLOCKED};
  }

  /// "KIND WAKER", for a wait with these two chains.
  std::string explained(std::string_view waiter, std::string_view waker) {
    const Timestamp start = ++turn_ * 1000;
    joiner_.add_stack(thread, start, chain(waiter));
    joiner_.add_wait(thread, blocked(start, start + 10), {WakerKind::thread, 8, 8, chain(waker)});
    return explanation_;
  }

  std::deque<std::vector<uint64_t>> chains_;
  std::vector<std::string_view> functions_;
  /// "TIME PERIOD RAN LEAF"
  std::vector<std::string> samples_;
  std::string explanation_;
  Timestamp turn_ = 0;
  WaitJoiner joiner_{
      [this](uint64_t address) { return functions_.at(address / 16); },
      [this](records::EventKind /*kind*/, records::Sample& sample) {
        const records::WaitNote note = records::parse_wait_note(sample.raw).value_or(records::WaitNote());
        const std::string_view leaf = sample.callchain.empty() ? "none" : functions_.at(raw(sample.ip) / 16);
        samples_.push_back(fmt::format("{} {} {} {}", sample.time, sample.period, note.ran, leaf));
        explanation_ = fmt::format("{} {}{}", name_of(note.kind), name_of(note.waker.kind), note.waker.tid);
      },
      true};
};

TEST_F(Joiner, TellsKindsAndInterruptsByTheKernelsFrames) {
  EXPECT_EQ(explained("__schedule io_schedule filemap_fault handle_mm_fault", "try_to_wake_up"), "page-fault 8");
  EXPECT_EQ(explained("__schedule ep_poll", "hrtimer_wakeup hrtimer_interrupt asm_sysvec_apic_timer_interrupt read"),
            "sleep [timer]-1");
  EXPECT_EQ(explained("__schedule ep_poll", "sock_def_readable process_backlog handle_softirqs do_softirq tcp_sendmsg"),
            "network 8");
  EXPECT_EQ(explained("__schedule io_schedule", "blk_done_softirq __do_softirq do_softirq tcp_sendmsg"),
            "disk [interrupt]-1");
  EXPECT_EQ(
      explained("__schedule ep_poll", "bpf_trace_run1 hrtimer_wakeup hrtimer_interrupt bpf_trace_run1 __schedule"),
      "sleep [timer]-1");
  EXPECT_EQ(explained("__schedule kauditd_thread", "try_to_wake_up"), "other 8");
}

TEST_F(Joiner, ReportsALastingWaitInPartsThatAddUp) {
  joiner_.note_state(thread, {.since = 5, .left_at = 5, .state = SCORCH_BLOCKED});
  joiner_.add_stack(thread, 5, chain("futex_wait"));
  joiner_.flush_lasting(500'000'005);
  joiner_.flush_lasting(1'200'000'005);
  joiner_.add_wait(thread, blocked(5, 1'500'000'005));
  EXPECT_THAT(samples_, ElementsAre("1200000005 1200000000 0 futex_wait", "1500000005 300000000 0 futex_wait"));
}

TEST_F(Joiner, TheWakerFollowsAPartThatWentPastTheEnd) {
  joiner_.note_state(thread, {.since = 5, .left_at = 5, .state = SCORCH_BLOCKED});
  joiner_.add_stack(thread, 5, chain("futex_wait"));
  joiner_.flush_lasting(1'200'000'005);
  joiner_.add_wait(thread, blocked(5, 1'200'000'000), {WakerKind::thread, 8, 8, chain("try_to_wake_up")});
  EXPECT_THAT(samples_, ElementsAre("1200000005 1200000000 0 futex_wait", "1200000005 0 0 futex_wait"));
  EXPECT_EQ(explanation_, "lock 8");
}

TEST_F(Joiner, ANewThreadIsIdleUnlessItWaitsForALockOrADisk) {
  std::vector<Pid> stalled;
  joiner_.watch_for_long_waits(100, 0, [&](Pid tid) { stalled.push_back(tid); });
  for (Pid tid = 1; const char* function : {"ep_poll", "futex_wait", "io_schedule"}) {
    const Thread young{1, tid++};
    joiner_.add_stack(young, 1000, chain(function));
    joiner_.add_wait(young, blocked(1000, 2000, 1));
  }
  EXPECT_THAT(stalled, ElementsAre(2, 3));
}

TEST_F(Joiner, HoldsAWaitForItsLateStackButNotForAnothers) {
  joiner_.add_wait(thread, blocked(100, 200));
  EXPECT_THAT(samples_, testing::IsEmpty());
  joiner_.add_stack(thread, 100, chain("bpf_prog_1 bpf_trace_run1 __bpf_trace_sched_exit_tp __schedule"));
  joiner_.add_wait(thread, blocked(300, 400));
  joiner_.add_stack(thread, 500, chain("schedule"));
  joiner_.add_wait(thread, blocked(600, 700));
  joiner_.advance(1'000'000'000);
  EXPECT_THAT(samples_, ElementsAre("200 100 0 __schedule", "400 100 0 none", "700 100 0 none"));
}

TEST_F(Joiner, ALateLookBringsNoThreadBackButItsIdCanBeUsedAgain) {
  joiner_.close(thread, {.since = 200, .state = SCORCH_RUNNING}, 200);
  EXPECT_FALSE(joiner_.note_state(thread, {.since = 100, .left_at = 100, .state = SCORCH_BLOCKED}));
  joiner_.flush(300);
  EXPECT_TRUE(joiner_.note_state(thread, {.since = 400, .left_at = 400, .state = SCORCH_BLOCKED}));
  joiner_.flush(450);
  EXPECT_THAT(samples_, ElementsAre("450 50 0 none"));
}

TEST_F(Joiner, AFlushReportsNothingTwice) {
  joiner_.note_state(thread, {.since = 100, .left_at = 100, .ran = 30, .state = SCORCH_BLOCKED});
  joiner_.add_stack(thread, 100, chain("schedule"));
  joiner_.flush(150);
  joiner_.flush(170);
  joiner_.add_wait(thread, blocked(100, 200, 30));
  // What was seen from outside can come after the end of its wait.
  EXPECT_FALSE(joiner_.note_state(thread, {.since = 100, .left_at = 100, .state = SCORCH_BLOCKED}));
  joiner_.flush(900);
  EXPECT_THAT(samples_, ElementsAre("150 50 30 schedule", "170 20 0 schedule", "200 30 0 schedule"));
}

}  // namespace
}  // namespace scorch::waits
