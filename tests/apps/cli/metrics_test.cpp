// Metrics, filters and fields from end to end, on software events and tracepoints.
#include "apps/cli/record_fixture.h"

namespace scorch::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

using Metrics = RecordScenes;

json row_of(const json& report, std::string_view key, std::string_view value) {
  for (const json& row : report["events"][0]["rows"]) {
    if (row[key] == value) return row;
  }
  return {};
}

TEST_F(Metrics, StatWorksOutAFormulaFromItsCounts) {
  const json answer =
      json::parse(succeed("stat --format json -o - --metric rate={faults}/{duration_time}*1e9 "
                          "--metric never=1/{alignment-faults} -- ./record_scenes faults 3000"));
  const double faults = answer["counters"][0]["value"];
  EXPECT_NEAR(faults, 3000, 300);
  EXPECT_EQ(answer["counters"][1]["value"], answer["elapsed"]);
  EXPECT_NEAR(answer["metrics"][0]["value"], faults / answer["elapsed"].get<double>() * 1e9, 1e-3);
  EXPECT_EQ(answer["metrics"][1], json::parse(R"({"name":"never","value":null,"note":"it divides by a count of 0"})"));
}

TEST_F(Metrics, StatRunsCommandsAroundEachRun) {
  output_of(scorch({"stat", "-r", "2", "--pre", "echo a >>log", "--post", "echo c >>log", "sh", "-c", "echo b >>log"}),
            here());
  EXPECT_EQ(contents("log"), "a\nb\nc\na\nb\nc\n");
  const Finished failed = attempt("stat --pre false -- touch ran");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, HasSubstr("--pre ended with status 1"));
  EXPECT_EQ(contents("ran"), "absent");
}

TEST_F(Metrics, TravelInTheFileToEveryView) {
  // Each of these faults is a minor one.
  succeed(
      "record -e page-faults/period=1/ --metric minor={minor-faults}/{page-faults} -F 20000 -- ./record_scenes faults "
      "40000");
  succeed("pack -i perf.data -o packed.data");
  for (const char* file : {"-i perf.data", "-i packed.data"}) {
    EXPECT_NEAR(row_of(report_of(file), "symbol", "touch_pages")["metrics"]["minor"], 1, 0.1);
  }
  const std::string text = succeed("report --stdio -g none");
  EXPECT_THAT(text, HasSubstr("Self  minor  Command"));
  EXPECT_THAT(text, Not(HasSubstr("of event 'minor-faults")));
  EXPECT_THAT(succeed("report --format csv"), HasSubstr(",metrics.minor"));
  EXPECT_NEAR(json::parse(succeed("annotate --format json touch_pages"))["metrics"]["minor"], 1, 0.1);
  // The other event has no samples then, which must not pass for a count of 0.
  EXPECT_FALSE(row_of(report_of("--event page-faults"), "symbol", "touch_pages").contains("metrics"));
}

TEST_F(Metrics, PerfsFileGetsGroupsAndFormulas) {
  SKIP_WITHOUT_PROGRAM("perf");
  output_of(words_of("perf record -N -e {page-faults/period=1,name=each/,page-faults/period=10,name=tenth/} "
                     "./record_scenes faults 3000"),
            here());
  const json row = row_of(report_of("--group --metric n=samples({tenth})/samples({each})"), "symbol", "touch_pages");
  EXPECT_EQ(row["group_samples"]["each"], 3000);
  EXPECT_NEAR(row["group_samples"]["tenth"], 300, 2);
  EXPECT_NEAR(row["metrics"]["n"], 0.1, 0.001);
  EXPECT_THAT(attempt("report --metric n={tneth}").err, HasSubstr("Did you mean 'tenth'?"));
}

TEST_F(Metrics, TracepointsHaveFiltersAndFields) {
  SKIP_WITHOUT(tracefs());
  const auto traced = [&](Arguments words, const char* filter) {
    words.insert(words.end(), {"-e", "syscalls:sys_enter_write", "--filter", filter, "sh", "-c",
                               "exec >/dev/null; echo a; echo b; echo cd; echo too long"});
    return run(with_tracefs(scorch(words)), here());
  };
  EXPECT_THAT(traced({"stat", "-x,"}, "count < 4").err, testing::StartsWith("3,"));
  EXPECT_THAT(traced({"stat"}, "cuont < 4").err, HasSubstr("rejects the filter"));
  EXPECT_EQ(attempt("stat -e faults --filter a==1 true").status, 2);

  ASSERT_EQ(traced({"record"}, "count < 4").status, 0);
  EXPECT_EQ(succeed("report --format csv --sort sys_enter_write.fd,count"),
            "event,percent,samples,period,sys_enter_write.fd,count\n"
            "syscalls:sys_enter_write,66.67,2,2,1,2\nsyscalls:sys_enter_write,33.33,1,1,1,3\n");
  EXPECT_EQ(report_of("--only count=3")["events"][0]["samples"], 1);
  const Finished mistyped = attempt("report --sort cuont");
  EXPECT_EQ(mistyped.status, 2);
  EXPECT_THAT(mistyped.err, HasSubstr("buf, count, fd"));
}

}  // namespace
}  // namespace scorch::test
