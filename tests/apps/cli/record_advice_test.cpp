// What record and stat say when samples are missing, at once and in a later report.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "apps/cli/record_fixture.h"

namespace scorch::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class RecordAdvice : public RecordScenes {
 protected:
  void expect_advice(const Finished& recorded, const std::string& cause) const {
    EXPECT_THAT(recorded.err, HasSubstr(cause));
    const std::string later = attempt("report").err;
    EXPECT_THAT(later, HasSubstr(cause));
    EXPECT_THAT(later, Not(HasSubstr("for longer")));
  }
  Finished attempt_on(pid_t pid, std::string_view line) const { return attempt(fmt::format("{} -p {}", line, pid)); }
};

TEST_F(RecordAdvice, NamesASetuidProgram) {
  SKIP_WITHOUT(root());
  const std::string program = folder_ / "record_scenes";
  ASSERT_EQ(chown(program.c_str(), 65534, 65534), 0);
  for (const mode_t mode : {04755U, 02755U}) {
    ASSERT_EQ(chmod(program.c_str(), mode), 0);
    expect_advice(attempt("record ./record_scenes busy 20"), "record_scenes could not be sampled");
    expect_advice(run(scorch({"record", "sh", "-c", "./record_scenes busy 20; :"}), here()), "setuid");
  }
  EXPECT_THAT(attempt("stat -e task-clock ./record_scenes busy 300").err, HasSubstr("setuid"));
}

TEST_F(RecordAdvice, IsSilentWhenAllIsWell) {
  EXPECT_THAT(run(scorch({"record", "sh", "-c", "./record_scenes busy 200; env true"}), here()).err,
              Not(HasSubstr("warning")));
  EXPECT_THAT(attempt("stat -e task-clock ./record_scenes busy 300").err, Not(HasSubstr("setuid")));
}

TEST_F(RecordAdvice, OffersTheChildrenOfAnIdleParent) {
  const Running parent({"sh", "-c", "(touch started; ./record_scenes busy 60000; :); :"}, here());
  wait_for_file("started");
  wait_until([&] {
    return attempt_on(parent.pid(), "record --duration 0.5").err.find("--with-children") != std::string::npos;
  });
  EXPECT_THAT(attempt("report").err, HasSubstr(fmt::format("-p {} --with-children", parent.pid())));

  EXPECT_EQ(attempt_on(parent.pid(), "record --with-children --duration 0.5").status, 0);
  EXPECT_GT(samples_in("busy"), 0U);
  EXPECT_THAT(attempt_on(parent.pid(), "stat -e task-clock --per-thread --with-children --duration 0.1").err,
              HasSubstr("record_scenes"));
  EXPECT_THAT(attempt_on(parent.pid(), "top --with-children --duration 0.5").out, HasSubstr("busy"));
  EXPECT_EQ(attempt("record --with-children true").status, 2);
}

TEST_F(RecordAdvice, TellsABlockedTargetFromAStoppedOne) {
  const Running target(words_of("./record_scenes waits 60000"), here());
  const auto wait_for_state = [&](const std::string& state) {
    wait_until([&] {
      return read_file(fmt::format("/proc/{}/stat", target.pid())).value_or("").find(state) != std::string::npos;
    });
  };
  wait_for_state("(record_scenes) S");
  expect_advice(attempt_on(target.pid(), "record --duration 0.3"), "--wall");
  kill(target.pid(), SIGSTOP);
  wait_for_state("(record_scenes) T");
  expect_advice(attempt_on(target.pid(), "record --duration 0.3"), "kill -CONT");
}

TEST_F(RecordAdvice, NamesAnEventThatNeverFired) {
  expect_advice(attempt("record -e emulation-faults:u ./record_scenes faults 10"), "never happened");
  expect_advice(attempt("record -e page-faults:u -c 1000000 ./record_scenes faults 10"), "Lower -c");
}

}  // namespace
}  // namespace scorch::test
