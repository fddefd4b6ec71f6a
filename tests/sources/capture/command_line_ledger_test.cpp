#include "sources/capture/command_line_ledger.h"

#include <gmock/gmock.h>

#include "sources/capture/ring_records.h"

namespace scorch::capture {
namespace {

class Ledger : public testing::Test {
 protected:
  void end_round() { ledger_.follow(ring_.take()); }

  void read(Pid pid, Timestamp wanted_for, Timestamp ended_at, const std::string& text) {
    ledger_.answer({pid, wanted_for}, CommandLineLedger::Reading{text, text.substr(0, text.find(' ')), ended_at});
  }

  std::string settled(Timestamp time) {
    std::string lines;
    for (const records::CommandLine& line : ledger_.settle(time)) {
      lines += fmt::format("{}@{}: {};", line.pid, line.time, line.text);
    }
    return lines;
  }

  RingRecords ring_{opened_events(StackMode::none)};
  CommandLineLedger ledger_;
};

TEST_F(Ledger, BelievesAReadingOnlyOnceTheRingsHaveBeenReadAfterIt) {
  ring_.exec(10, 7, "cc");
  end_round();
  EXPECT_THAT(ledger_.unanswered(), testing::ElementsAre(CommandLineLedger::Request{7, 10}));
  read(7, 10, 20, "cc a.c");
  EXPECT_EQ(settled(19), "");
  ring_.exit(21, 7);
  end_round();
  EXPECT_EQ(settled(30), "7@10: cc a.c;");
  EXPECT_EQ(settled(40), "");
}

TEST_F(Ledger, DropsWhatMayBeOfTheNextProgramOrProcess) {
  ring_.exec(10, 7, "sh").exec(10, 8, "sh");
  end_round();
  read(7, 10, 20, "sh second");
  read(8, 10, 20, "sh stranger");
  ring_.exec(15, 7, "sh").exit(15, 8);
  end_round();
  EXPECT_EQ(settled(30), "");
  read(7, 15, 35, "sh second");
  EXPECT_EQ(settled(40), "7@15: sh second;");
}

TEST_F(Ledger, DoesNotAskForAProgramWhoseEndCameFirstFromAnotherRing) {
  ring_.exec(12, 7, "sh").exit(12, 8).exec(10, 8, "true");
  end_round();
  ring_.exec(10, 7, "sh");
  end_round();
  EXPECT_THAT(ledger_.unanswered(), testing::ElementsAre(CommandLineLedger::Request{7, 12}));
}

TEST_F(Ledger, TakesANameThatNoRecordGaveForALostExec) {
  ring_.comm(11, 7, "renamed").exec(10, 7, "app").exec(10, 8, "app");
  end_round();
  read(7, 10, 20, "renamed x");
  read(8, 10, 20, "other x");
  EXPECT_EQ(settled(30), "7@10: renamed x;");
}

TEST_F(Ledger, LeavesARunningProcessThatExecsToTheRequestOfThatExec) {
  ledger_.want({7, 10}, "sh");
  ledger_.want({8, 10}, "sh");
  read(7, 10, 11, "sh new");
  read(8, 10, 11, "sh old");
  ring_.exec(9, 7, "sh").exec(12, 8, "sh");
  end_round();
  EXPECT_EQ(settled(30), "8@10: sh old;");
}

}  // namespace
}  // namespace scorch::capture
