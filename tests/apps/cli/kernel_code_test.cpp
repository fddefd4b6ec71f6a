// Code that is loaded into the kernel, recorded live.
#include "apps/cli/record_fixture.h"
#include "support/needs.h"

namespace scorch::test {
namespace {

class KernelCode : public RecordScenes {
 protected:
  static double share_in_multiplier(const nlohmann::json& event) {
    double samples = 0;
    for (const nlohmann::json& row : event["rows"]) {
      const std::string symbol = row["symbol"];
      if (symbol.starts_with("bpf_prog_") && symbol.ends_with("_multiplier")) samples += row["samples"].get<double>();
    }
    return samples / event["samples"].get<double>();
  }
};

TEST_F(KernelCode, NamesABpfProgramThatWasLoadedEarlier) {
  SKIP_WITHOUT(compiled_bpf());
  const Running workload({build_workload(folder_, "bpf_multiplier.c"), "0", "ready"}, here());
  wait_for_file("ready");
  succeed(fmt::format("record -p {} --duration 0.5", workload.pid()));
  EXPECT_GT(share_in_multiplier(report_of()["events"][0]), 0.8);

  SKIP_WITHOUT_PROGRAM("perf");
  EXPECT_THAT(output_of({"perf", "report", "-i", "perf.data", "--stdio", "--sort", "sym", "-g", "none"}, here()),
              testing::HasSubstr("_multiplier"));
}

TEST_F(KernelCode, NamesABpfProgramThatTheCommandLoads) {
  SKIP_WITHOUT(compiled_bpf());
  build_workload(folder_, "bpf_multiplier.c");
  succeed("record -- ./bpf_multiplier 100");
  EXPECT_GT(share_in_multiplier(report_of()["events"][0]), 0.7);
}

}  // namespace
}  // namespace scorch::test
