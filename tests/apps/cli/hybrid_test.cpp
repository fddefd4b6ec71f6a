// Every command on an imitation of a hybrid processor: two PMUs, whose event `touches` is the software one for faults.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sched.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/fake_machine.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::test {
namespace {

using testing::HasSubstr;

class TwoKindsOfCore : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    SKIP_WITHOUT(two_cpus());
    cpu_set_t allowed;
    ASSERT_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    std::vector<int> online = kernel::online_cpus();
    std::vector<int> usable = online;
    std::erase_if(usable, [&](int cpu) { return !CPU_ISSET(static_cast<size_t>(cpu), &allowed); });
    std::erase(online, usable.at(0));
    add_kind("big", fmt::to_string(usable[0]));
    add_kind("little", fmt::format("{}", fmt::join(online, ",")));
    workload_ = fmt::format("{} {} {}", build_workload(folder_, "moves_between_cpus.cpp"), usable[0], usable.at(1));
  }

  void add_kind(const std::string& name, const std::string& cpus) const {
    machine_.add_pmu(name, PERF_TYPE_SOFTWARE,
                     {{"cpus", cpus}, {"format/event", "config:0-63"}, {"events/touches", "event=2"}});
  }

  Finished command(std::string_view line) const {
    const std::vector<std::string_view> words = split(line, ' ');
    Finished finished =
        run(scorch({words.begin(), words.end()}), {folder_.path(), {"SYSFS_PATH=" + machine_.roots().sysfs}});
    EXPECT_EQ(finished.status, 0) << line << ": " << finished.err;
    return finished;
  }
  nlohmann::json json_of(std::string_view line) const { return nlohmann::json::parse(command(line).out); }
  nlohmann::json counts_of(const std::string& options) const {
    return json_of(fmt::format("stat --format json -o - {} -- {}", options, workload_));
  }

  /// "big 200", for the two functions of the workload.
  std::vector<std::string> rows_by(const std::string& key, const std::string& more = "") const {
    std::vector<std::string> rows;
    const nlohmann::json report = json_of(fmt::format("report --format json -S start_up,real_work -s {}{}", key, more));
    for (const nlohmann::json& event : report.value("sums", report["events"])) {
      for (const nlohmann::json& row : event["rows"]) {
        rows.push_back(fmt::format("{}: {} {}", event["name"].get<std::string>(), row[key].get<std::string>(),
                                   row["samples"].dump()));
      }
    }
    return rows;
  }

  FakeMachine machine_;
  ScratchFolder folder_;
  std::string workload_;
};

TEST_F(TwoKindsOfCore, ViewsAddThemUpAndAKeySeparatesThem) {
  using testing::ElementsAre;
  command("record -e touches:u -c 1 --call-graph none -- " + workload_);
  EXPECT_THAT(rows_by("symbol"), ElementsAre("touches:u: real_work 3800", "touches:u: start_up 200"));
  EXPECT_THAT(rows_by("pmu", " --event touches"), ElementsAre("touches:u: little 3800", "touches:u: big 200"));
  EXPECT_THAT(rows_by("symbol", " --only cputype=big"), ElementsAre("touches:u: start_up 200"));
  EXPECT_THAT(rows_by("symbol", " --event little/touches/"), ElementsAre("little/touches/u: real_work 3800"));

  EXPECT_THAT(command("export --format folded").out,
              testing::AllOf(HasSubstr(";real_work;touch_pages 3800\n"), HasSubstr(";start_up;touch_pages 200\n")));
  EXPECT_EQ(json_of("annotate --format json")["symbol"], "real_work");
  EXPECT_THAT(command("script --event touches").out,
              testing::AllOf(HasSubstr(" big/touches/u:"), HasSubstr(" little/touches/u:")));

  command("pack -o packed.data");
  EXPECT_EQ(rows_by("pmu", " -i packed.data"), rows_by("pmu"));
}

TEST_F(TwoKindsOfCore, JsonKeepsOneEntryForEachEventOfTheFile) {
  command("record -e touches:u,minor-faults:u -c 1 --call-graph none -- " + workload_);
  const nlohmann::json report = json_of("report --format json -S start_up,real_work -s symbol");
  std::vector<std::string> events;
  for (const nlohmann::json& event : report["events"]) {
    events.push_back(
        fmt::format("{} {} {}", event["name"].get<std::string>(), event["samples"].dump(), event["rows"].size()));
  }
  EXPECT_THAT(events, testing::ElementsAre("big/touches/u 200 1", "little/touches/u 3800 1", "minor-faults:u 4000 2"));
  EXPECT_EQ(report["sums"].size(), 1U);
}

TEST_F(TwoKindsOfCore, DiffComparesSumsWithSumsAndNeverWithOneKind) {
  const std::string options = " -c 1 --call-graph none -- " + workload_;
  command("record -o both.data -e touches:u" + options);
  command("record -o big.data -e big/touches/u" + options);
  command("record -o again.data -e touches:u" + options);
  EXPECT_THAT(command("diff both.data again.data --format json").out, HasSubstr("touches:u"));
  const Finished refused = run(scorch({"diff", "big.data", "both.data"}), {folder_.path()});
  EXPECT_NE(refused.status, 0);
  EXPECT_THAT(refused.err, HasSubstr("different events"));
}

TEST_F(TwoKindsOfCore, NamesAndGroupsChangeNothing) {
  command("record -e {touches/name=a/,minor-faults/name=b/}:u -c 1 --call-graph none -- " + workload_);
  EXPECT_THAT(rows_by("pmu"), testing::ElementsAre("a: little 3800", "a: big 200", "b: little 3800", "b: big 200"));
}

TEST_F(TwoKindsOfCore, KindThatTheTargetNeverMetIsNoCauseForAdvice) {
  const std::vector<std::string_view> words = split(workload_, ' ');
  const std::string on_little = fmt::format("{0} {1} {1}", words[0], words[2]);
  const Finished recorded = run({"taskset", "-c", std::string(words[2]), "sh", "-c",
                                 "\"$0\" record -e touches:u -c 1 --call-graph none -- " + on_little, scorch({})[0]},
                                {folder_.path(), {"SYSFS_PATH=" + machine_.roots().sysfs}});
  EXPECT_THAT(recorded.err, testing::Not(HasSubstr("never happened")));
  EXPECT_THAT(rows_by("pmu"), testing::ElementsAre("touches:u: little 4000"));
}

TEST_F(TwoKindsOfCore, TopRanksTheirSum) {
  const std::string lines = command("top -e touches:u -c 1 -d 100 --format json -- " + workload_).out;
  const nlohmann::json events = nlohmann::json::parse(split(lines, '\n').at(0))["sums"];
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0]["rows"][0]["samples"], 3800);
  EXPECT_EQ(events[0]["rows"][1]["samples"], 200);
}

TEST_F(TwoKindsOfCore, CountsAddUp) {
  const nlohmann::json merged = counts_of("-e faults:u,touches:u")["counters"];
  ASSERT_EQ(merged.size(), 2U);
  EXPECT_EQ(merged[1]["event"], "touches:u");
  EXPECT_EQ(merged[1]["value"], merged[0]["value"]);

  const nlohmann::json apart = counts_of("--no-merge -e faults:u,touches:u")["counters"];
  ASSERT_EQ(apart.size(), 3U);
  EXPECT_EQ(apart[2]["pmu"], "little");
  EXPECT_GE(apart[1]["value"], 200);
  EXPECT_GE(apart[2]["value"], 3800);
  EXPECT_EQ(apart[1]["value"].get<int>() + apart[2]["value"].get<int>(), apart[0]["value"]);

  const nlohmann::json by_process = counts_of("--per-process -e touches:u");
  ASSERT_EQ(by_process["tasks"].size(), 1U);
  EXPECT_EQ(by_process["tasks"][0]["value"], by_process["counters"][0]["value"]);
}

}  // namespace
}  // namespace scorch::test
