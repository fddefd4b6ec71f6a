// The times and rates of a recording are those that were asked for.
#include "apps/cli/record_fixture.h"

namespace scorch::test {
namespace {

using RecordNumbers = RecordScenes;

TEST_F(RecordNumbers, AWaitIsNoLongerInATimeNamespace) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  SKIP_WITHOUT(time_namespaces());
  for (const char* offset : {"--monotonic=100000", "--monotonic=-10"}) {
    Arguments command = scorch(words_of("record --off-cpu --duration 1 sleep 60"));
    command.insert(command.begin(), {"unshare", "--time", offset, "--fork"});
    output_of(command, here());
    const uint64_t blocked = report_of()["events"][1]["period"];
    EXPECT_GT(blocked, 100'000'000U) << offset;
    EXPECT_LE(blocked, 1'000'000'000U) << offset;
  }
}

TEST_F(RecordNumbers, EachOfSeveralRatesBelongsToTheEventBeforeIt) {
  SKIP_WITHOUT_PROGRAM("perf");
  const auto rates_with = [&](const std::string& options) {
    succeed("record " + options + " true");
    return output_of(words_of("perf evlist -F"), here());
  };
  EXPECT_EQ(rates_with("-e faults:u -c 5 -e minor-faults:u -c 7"),
            "faults:u: sample_period=5\nminor-faults:u: sample_period=7\n");
  EXPECT_EQ(rates_with("-F 99 -e cpu-clock:u -e faults:u -c 7"),
            "cpu-clock:u: sample_freq=99\nfaults:u: sample_period=7\n");
  for (const char* single : {"-c 5 -e faults:u -e minor-faults:u", "-e faults:u -c 5 -e minor-faults:u",
                             "-e faults:u -e minor-faults:u -c 5"}) {
    EXPECT_EQ(rates_with(single), "faults:u: sample_period=5\nminor-faults:u: sample_period=5\n") << single;
  }
  EXPECT_THAT(attempt("record -c 5 -c 7 -e faults:u true").err, testing::HasSubstr("-c is given twice"));
}

}  // namespace
}  // namespace scorch::test
