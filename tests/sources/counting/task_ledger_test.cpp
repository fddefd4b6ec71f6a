#include "sources/counting/task_ledger.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace scorch::counting {
namespace {

using testing::ElementsAre;

/// The books of process 10, with descriptors on CPUs 0 and 1.
class LedgerOfOneOrigin : public testing::Test {
 protected:
  void open(const CounterRequest& request) {
    ledger_.emplace(0, request, CpuSpread{2, true}, [this](const TaskCount& task) {
      reported_.push_back(fmt::format("{}={}{}", task.pid, task.count.raw, task.includes_descendants ? "+" : ""));
    });
    ledger_->add_origin(10, 10, "app");
  }
  void start(Pid parent, Pid pid, Pid tid) {
    ledger_->add({.kind = TaskNote::Kind::fork, .pid = pid, .tid = tid, .parent_pid = parent, .parent_tid = parent});
  }
  void note(TaskNote::Kind kind, Pid pid, Pid tid, int cpu, uint64_t value) {
    ledger_->add({.kind = kind, .pid = pid, .tid = tid, .origin_tid = 10, .cpu = cpu, .count = {value, 1, 1}});
  }
  void end(Pid pid, Pid tid, uint64_t on_cpu0, uint64_t on_cpu1) {
    note(TaskNote::Kind::thread_exit, pid, tid, 0, on_cpu0);
    note(TaskNote::Kind::thread_exit, pid, tid, 1, on_cpu1);
  }
  void finish(uint64_t total) { ledger_->finish(std::vector<Reading>{{0, {.tid = 10, .pid = 10}, {total, 9, 9}}}, 0); }

  std::optional<TaskLedger> ledger_;
  std::vector<std::string> reported_;
};

TEST_F(LedgerOfOneOrigin, AProcessEndsWithItsLastThreadAndTheRestIsTheOrigins) {
  open({.at_exit = true});
  start(10, 11, 11);
  start(11, 11, 12);
  start(11, 13, 13);
  end(11, 11, 1, 2);
  EXPECT_THAT(reported_, ElementsAre());
  end(11, 12, 4, 8);
  finish(100);
  EXPECT_THAT(reported_, ElementsAre("11=15", "10=85+"));
}

TEST_F(LedgerOfOneOrigin, NoticesAKernelThatKeepsBackTheCountsOfExits) {
  open({.at_exit = true});
  start(10, 11, 11);
  ledger_->add({.kind = TaskNote::Kind::exit_notice, .pid = 10, .tid = 10});
  ledger_->add({.kind = TaskNote::Kind::exit_notice, .pid = 99, .tid = 99});
  EXPECT_FALSE(ledger_->lacks_exit_counts()) << "no counts are due from the origin, or from a stranger";
  ledger_->add({.kind = TaskNote::Kind::exit_notice, .pid = 11, .tid = 11});
  EXPECT_TRUE(ledger_->lacks_exit_counts());
  end(11, 11, 1, 2);
  EXPECT_FALSE(ledger_->lacks_exit_counts());
}

TEST_F(LedgerOfOneOrigin, SlicesAreDifferencesOnEachCpu) {
  open({.at_switch = true});
  start(10, 11, 11);
  note(TaskNote::Kind::context_switch, 11, 11, 0, 5);
  note(TaskNote::Kind::context_switch, 11, 11, 1, 3);
  note(TaskNote::Kind::context_switch, 10, 10, 0, 20);
  note(TaskNote::Kind::context_switch, 11, 11, 0, 12);
  end(11, 11, 12, 7);
  finish(40);
  EXPECT_THAT(reported_, ElementsAre("11=5", "11=3", "10=20", "11=7", "11=4", "10=1"));
}

}  // namespace
}  // namespace scorch::counting
