// Runs scorch under tight limits, and checks that doctor says what record then does.
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/programs.h"

namespace scorch::doctor {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Limits : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    SKIP_WITHOUT_PROGRAM("prlimit");
    SKIP_WITHOUT_PROGRAM("setpriv");
    test::build_workload(folder_, "record_scenes.c", {"-pthread"});
    // Another user may not be able to reach the build folder.
    std::filesystem::copy_file(test::scorch({}).front(), folder_ / "scorch");
    std::filesystem::permissions(folder_.path(), std::filesystem::perms::all);
  }

  /// Locked memory is a pool for each user, so each test takes a user whose pool no other test draws on.
  static std::string as_user(std::string_view memlock) {
    return fmt::format("prlimit --memlock={0} setpriv --reuid={1} --regid={1} --clear-groups ", memlock,
                       30'000 + getpid() % 30'000);
  }

  test::Finished shell(const std::string& line) const {
    return test::run({"sh", "-c", line}, {.folder = folder_.path(), .environment = {"DEBUGINFOD_URLS="}});
  }

  static std::string verdict(const json& answer, std::string_view name) {
    for (const json& check : answer["checks"]) {
      if (check["name"] == name) return check["works"];
    }
    return "absent";
  }

  void expect_doctor_to_agree(const std::string& prefix) const {
    const json answer = json::parse(shell(prefix + "./scorch doctor --format json").out);
    const auto record = [&](const char* flags) {
      return shell(fmt::format("{}./scorch record -o - {} -- true >/dev/null", prefix, flags));
    };
    const test::Finished usual = record("");
    ASSERT_EQ(usual.status, 0) << usual.err;
    EXPECT_EQ(verdict(answer, "sampling"), "yes");
    EXPECT_EQ(verdict(answer, "stacks") == "partly", usual.err.find("stacks deeper than") != std::string::npos);
    EXPECT_EQ(verdict(answer, "kernel-samples") == "yes", record("-e cpu-clock:k").status == 0);
    EXPECT_EQ(verdict(answer, "counters") == "yes", record("-e instructions").status == 0);
    EXPECT_EQ(verdict(answer, "whole-system") == "yes", record("-a --call-graph none").status == 0);
    EXPECT_EQ(verdict(answer, "tracepoints") == "yes", record("-e sched:sched_switch").status == 0);
    const bool shows_addresses = shell(prefix + "grep -qv ^0000000000000000 /proc/kallsyms").status == 0;
    EXPECT_EQ(verdict(answer, "kernel-symbols") == "yes", shows_addresses);
  }

  test::ScratchFolder folder_;
};

TEST_F(Limits, CountsByProcessNeedNoLockedMemoryOfTheirOwn) {
  SKIP_WITHOUT(root());
  SKIP_WITHOUT(perf_event_paranoid(2));
  const test::Finished counted = shell(as_user("0:0") + "./scorch stat --per-process -e page-faults:u -- true");
  EXPECT_EQ(counted.status, 0) << counted.err;
  EXPECT_THAT(counted.err, HasSubstr("true"));
}

TEST_F(Limits, DoctorAgreesWithRecord) {
  expect_doctor_to_agree("");
}

TEST_F(Limits, DoctorAgreesWithRecordForAUserWithoutLockedMemory) {
  SKIP_WITHOUT(root());
  SKIP_WITHOUT(perf_event_paranoid(2));
  expect_doctor_to_agree(as_user("0"));
}

TEST_F(Limits, AUserWithoutLockedMemoryGetsDeepStacks) {
  SKIP_WITHOUT(root());
  SKIP_WITHOUT(perf_event_paranoid(2));
  // A hundred levels take 27 kB, and one sample in ten page faults leaves room in the ring.
  const test::Finished recorded = shell(as_user("0") + "./scorch record -e page-faults -c 10 ./record_scenes deep 100");
  EXPECT_THAT(recorded.err, HasSubstr("stacks deeper than 32.8 kB are cut"));
  const std::string folded = shell(as_user("0") + "./scorch export --format folded | grep touch_pages").out;
  EXPECT_THAT(folded, HasSubstr(";main;descend;"));
}

TEST_F(Limits, AFloodOfSamplesInASharedRingLosesNoMappings) {
  SKIP_WITHOUT(root());
  SKIP_WITHOUT(perf_event_paranoid(2));
  // The recorder is stopped while its ring overflows and a further program starts.
  const std::string script =
      "kill -STOP $PPID; ./record_scenes faults 3000; ./record_scenes faults 3000; kill -CONT $PPID";
  const test::Finished recorded = shell(as_user("0") + "./scorch record -e page-faults -c 1 sh -c '" + script + "'");
  EXPECT_THAT(recorded.err, HasSubstr("samples were lost in the kernel"));
  EXPECT_THAT(recorded.err, testing::Not(HasSubstr("mappings")));
  const json report = json::parse(shell(as_user("0") + "./scorch report --format json").out);
  EXPECT_GE(report["events"][0]["samples"].get<uint64_t>() + report["lost"].get<uint64_t>(), 6000U);
}

TEST_F(Limits, TheSoftLimitOnLockedMemoryIsRaised) {
  SKIP_WITHOUT(root());
  SKIP_WITHOUT(perf_event_paranoid(2));
  const auto stack_bytes = [&](std::string_view memlock) {
    return json::parse(shell(as_user(memlock) + "./scorch doctor --format json").out)["stack_bytes"];
  };
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  EXPECT_EQ(stack_bytes(fmt::format("0:{}", limit.rlim_max)), stack_bytes(fmt::format("{}", limit.rlim_max)));
}

TEST_F(Limits, EveryCommandRaisesItsLimitsButNotThoseOfItsProgram) {
  for (const std::string_view command :
       {"record -o perf.data", "stat -r 2", "top --stdio", "pmcstat -P cpu-clock -O log"}) {
    const test::Finished finished = shell(fmt::format(
        "prlimit --nofile=9: --memlock=4096: ./scorch {} -- prlimit --raw --noheadings -o SOFT -n -l >seen 2>&1",
        command));
    EXPECT_EQ(finished.status, 0) << command << ": " << shell("cat seen").out;
    EXPECT_EQ(shell("grep -xE '[0-9]+' seen | sort -u").out, "4096\n9\n") << command;
  }
}

}  // namespace
}  // namespace scorch::doctor
