// Machines that this one cannot be, as the results of their trials.
#include "apps/doctor/findings.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cerrno>

#include "apps/doctor/screen.h"
#include "base/file.h"
#include "base/text.h"
#include "support/paths.h"
#include "support/results.h"

namespace scorch::doctor {
namespace {

using testing::HasSubstr;

Failure refused(int code, std::string message = "refused") {
  return Failure(Error{.message = std::move(message), .system_code = code});
}

Trials root_on_hardware() {
  const Opened opened{.event = "cycles", .frequency = 999, .with_kernel = true, .stack_size = 65528};
  return {.kernel_release = "6.1.0-37-amd64",
          .cpu_count = 16,
          .circumstances = {.paranoid = 3, .privileged = true, .is_administrator = true, .has_cpu_pmu = true},
          .kptr_restrict = 0,
          .command = opened,
          .cycles = opened,
          .whole_system = opened,
          .tracepoint = opened,
          .has_tracefs = true,
          .counts_cycles = true,
          .bpf = {.lists_programs = true},
          .debug_files = {.has_c_library = true, .found = true}};
}

Trials user_on_ubuntu(int code = EACCES) {
  return {.kernel_release = "6.8.0-1021-a-rather-long-name-of-a-flavour",
          .cpu_count = 4096,
          .circumstances = {.paranoid = 4, .has_cpu_pmu = true},
          .kptr_restrict = 1,
          .command = refused(code),
          .cycles = refused(code),
          .whole_system = refused(code),
          .tracepoint = refused(0),
          .has_tracefs = true,
          .kernel_symbols = refused(0),
          .bpf = {.loading = refused(EPERM)},
          .debug_files = {.has_c_library = true, .has_server = true, .distribution = "ubuntu debian"}};
}

Finding finding_of(const Trials& trials, std::string_view name) {
  const std::vector<Finding> findings = findings_of(trials);
  const auto found = std::ranges::find(findings, name, &Finding::name);
  return found != findings.end() ? *found : Finding{.fix = "there is no such finding"};
}

std::string screen_of(const Trials& trials) {
  const test::ScratchFolder folder;
  Output output = test::must(Output::create(folder / "screen"));
  write_screen(trials, {}, output);
  test::must(output.finish());
  return test::must(read_file(folder / "screen"));
}

TEST(Findings, WhereAllWorksThereIsNothingToMend) {
  for (const Finding& finding : findings_of(root_on_hardware())) {
    EXPECT_EQ(finding.verdict, Verdict::yes) << finding.name;
    EXPECT_EQ(finding.fix, "") << finding.name;
  }
}

TEST(Findings, EachLackOfAUserGetsTheLeastThatMendsIt) {
  const Trials trials = user_on_ubuntu();
  EXPECT_EQ(finding_of(trials, "sampling").fix, "sudo sysctl kernel.perf_event_paranoid=2");
  EXPECT_EQ(finding_of(trials, "counters").verdict, Verdict::unknown);
  EXPECT_EQ(finding_of(trials, "kernel-samples").fix, "sudo sysctl kernel.perf_event_paranoid=1");
  EXPECT_EQ(finding_of(trials, "kernel-symbols").fix,
            "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
  EXPECT_EQ(finding_of(trials, "whole-system").fix, "sudo sysctl kernel.perf_event_paranoid=0");
  EXPECT_EQ(finding_of(trials, "debug-files").fix, "sudo apt install libc6-dbg");
}

TEST(Findings, CapPerfmonNeedsOnlyLevel2) {
  Trials trials = user_on_ubuntu();
  trials.circumstances.privileged = true;
  EXPECT_EQ(finding_of(trials, "whole-system").fix, "sudo sysctl kernel.perf_event_paranoid=2");
}

TEST(Findings, AContainersFilterIsNotBlamedOnTheLevel) {
  Trials trials = user_on_ubuntu(EPERM);
  trials.command = refused(EPERM, "a security policy forbids it");
  EXPECT_THAT(finding_of(trials, "sampling").fix, testing::Not(HasSubstr("sysctl")));
  EXPECT_EQ(finding_of(trials, "whole-system").verdict, Verdict::unknown);
  EXPECT_THAT(screen_of(trials), testing::EndsWith("a security policy forbids it\n"));
}

TEST(Findings, RootIsToldWhichSettingHidesNames) {
  Trials trials = root_on_hardware();
  trials.bpf = {.jit_enable = 1, .jit_harden = 2, .jit_kallsyms = 1};
  EXPECT_EQ(finding_of(trials, "bpf-names").fix, "sudo sysctl net.core.bpf_jit_harden=0");
  trials.kptr_restrict = 2;
  trials.kernel_symbols = refused(0);
  EXPECT_EQ(finding_of(trials, "kernel-symbols").fix, "sudo sysctl kernel.kptr_restrict=1");
}

TEST(Findings, APmuWithoutInterruptsOnlyCounts) {
  Trials trials = root_on_hardware();
  trials.cycles = refused(EOPNOTSUPP);
  EXPECT_EQ(finding_of(trials, "counters").verdict, Verdict::partly);
}

TEST(Findings, TheWorstMachinesFitOneScreen) {
  Trials lacks_most = user_on_ubuntu();
  lacks_most.circumstances.paranoid = 2;
  lacks_most.command = Opened{.event = "cpu-clock:u",
                              .frequency = 499,
                              .stack_size = 16384,
                              .stack_advice = {.limit = capture::RingAdvice::Limit::other_processes,
                                               .command = "sudo sysctl kernel.perf_event_mlock_kb=3084"}};
  Trials filtered = user_on_ubuntu(EPERM);
  filtered.command = refused(EPERM, kernel::explain_refusal({.name = "cpu-clock"}, {}, EPERM, filtered.circumstances));

  for (const Trials& trials : {root_on_hardware(), user_on_ubuntu(), lacks_most, filtered}) {
    const std::string screen = screen_of(trials);
    EXPECT_LE(std::ranges::count(screen, '\n'), 23) << screen;
    for (const std::string_view line : split(screen, '\n')) {
      EXPECT_LE(line.size(), 80U) << line;
    }
  }
}

}  // namespace
}  // namespace scorch::doctor
