// The static file, alone in a root that has no C library, locale, terminfo or /dev.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "support/programs.h"
#include "support/results.h"

namespace scorch::portable {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class EmptyRoot : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(no_sanitizer());
    SKIP_WITHOUT_PROGRAM(test::build_path("portable/scorch"));
    SKIP_WITHOUT(pid_namespaces());
    SKIP_WITHOUT_SAMPLING();
    std::filesystem::copy_file(test::build_path("portable/scorch"), root_ / "scorch");
    test::build_workload(root_, "shares.c", {"-static"});
  }

  /// The mounts are in a namespace of their own, so removing the root never descends into them.
  test::Finished attempt(std::string_view line, const std::vector<std::string>& environment = {}) const {
    const std::string script = fmt::format(
        "mkdir -p proc sys; mount --rbind /proc proc; mount --rbind /sys sys; exec chroot . /scorch {}", line);
    return test::run({"unshare", "--mount", "sh", "-ec", script}, {.folder = root_.path(), .environment = environment});
  }

  std::string succeed(std::string_view line, const std::vector<std::string>& environment = {}) const {
    const test::Finished finished = attempt(line, environment);
    EXPECT_EQ(finished.status, 0) << line << '\n' << finished.err;
    return finished.out;
  }

  test::ScratchFolder root_;
};

TEST_F(EmptyRoot, RecordsReportsAnnotatesAndWritesThePage) {
  succeed("record -e cpu-clock:u --flamegraph flames.html -- /shares 600");

  const std::string report = succeed("report --format json --sort symbol --children");
  const nlohmann::json event = nlohmann::json::parse(report)["events"][0];
  std::map<std::string, double> shares;
  for (const nlohmann::json& row : event["rows"]) {
    shares[row["symbol"]] = row["total_samples"].get<double>() / event["samples"].get<double>();
  }
  EXPECT_NEAR(shares["half"], 0.5, 0.1);
  EXPECT_NEAR(shares["three_tenths"], 0.3, 0.1);
  EXPECT_NEAR(shares["fifth"], 0.2, 0.1);
  EXPECT_GT(shares["_start"], 0.95);

  EXPECT_THAT(succeed("annotate --stdio half"), ContainsRegex("(j[a-z]+|b[.a-z]*) +0x[0-9a-f]+ <half\\+0x"));
  EXPECT_THAT(test::must(read_file(root_ / "flames.html")), HasSubstr("<html"));

  const test::Arguments ordinary = test::scorch({"export", "--format", "folded"});
  EXPECT_EQ(succeed("export --format folded"), test::output_of(ordinary, {.folder = root_.path()}));
}

TEST_F(EmptyRoot, KnowsTheVendorsEvents) {
  SKIP_WITHOUT(x86_64());
  EXPECT_THAT(succeed("list --all mem_load_retired", {"LIBPFM_FORCE_PMU=skl"}), HasSubstr("mem_load_retired.l3_miss"));
}

TEST_F(EmptyRoot, SaysWhatItCannotDo) {
  test::output_of({"strip", root_ / "shares"});
  succeed("record -e cpu-clock:u -- /shares 100");
  EXPECT_THAT(succeed("report --stdio"), HasSubstr("The portable build cannot use debuginfod"));
  EXPECT_THAT(test::output_of(test::scorch({"report", "--stdio"}), {.folder = root_.path()}),
              testing::AllOf(HasSubstr("DEBUGINFOD_URLS"), Not(HasSubstr("portable build"))));

  const test::Finished refused = attempt("record --every 1s --to http://127.0.0.1:1 -o spool -- /shares 100");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("the portable build has no libcurl"));
}

TEST_F(EmptyRoot, LoadsNoneOfTheMachinesNameServices) {
  root_.write("etc/nsswitch.conf", "passwd: trap files\ngroup: trap files\n");
  root_.write("etc/passwd", "someone:x:1234:1234::/:/bin/sh\n");
  const std::string source = root_.write("lib/trap.c", "__attribute__((constructor)) void f() { __builtin_trap(); }");
  test::output_of({"gcc", "-shared", "-nostdlib", source, "-o", root_ / "lib/libnss_trap.so.2"});

  // Under sudo, scorch looks up the user's groups to decide whether to hand over the recording.
  succeed("record -e cpu-clock:u -- /shares 100", {"SUDO_UID=1234", "SUDO_GID=1234"});
}

}  // namespace
}  // namespace scorch::portable
