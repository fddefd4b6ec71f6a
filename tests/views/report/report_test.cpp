#include "views/report/report.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/csv.h"
#include "base/text.h"
#include "support/profiles.h"
#include "support/results.h"

namespace scorch::report {
namespace {

using test::profile_of;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

ReportView view_by(std::string_view keys, bool children = false) {
  return {.keys = test::must(analysis::parse_keys(keys)), .children = children};
}

std::string report_text(const profile::Profile& profile, const ReportView& view, const TextStyle& style = {}) {
  Output output;
  write_report_text(output, profile, view, analysis::check_health(profile), style);
  return output.text();
}

profile::Profile branching_profile() {
  return profile_of({"app;start;main;parse;read>decode 50", "app;start;main;parse 10", "app;start;main;draw;read 30",
                     "app;start;main;a 4", "app;start;main;b 3", "app;start;main;c 3"});
}

TEST(ReportText, HasMetricsAndAVerdict) {
  auto profile =
      profile_of({"app;probe_table 100", "app;hash 60", "app;rare 5", "app;probe_table 70,event=backend",
                  "app;hash 6,event=backend", "app;rare 5,event=backend", "app;probe_table 61,event=memory"});
  profile.events[EventId{1}].serves_metrics = profile.events[EventId{2}].serves_metrics = true;
  profile.metadata.metrics = {{.name = "backend_bound", .unit = "%", .formula = "{a}/{b}", .events = {{1}, {0}}},
                              {.name = "memory_bound", .unit = "%", .formula = "{a}/{b}", .events = {{2}, {0}}}};
  EXPECT_THAT(report_text(profile, view_by("symbol")),
              EndsWith(R"(# probe_table: 61% of its slots wait for memory; next: scorch record --mem
#
# Overhead  Backend  Memory  Symbol
    60.61%   ~70.0%   61.0%  [.] probe_table
    36.36%    10.0%    0.0%  [.] hash
     3.03%        -       -  [.] rare
)"));
}

TEST(ReportText, GroupKeepsNamesakesOfTwoBinariesApart) {
  const auto profile = profile_of({"app;f 3", "app;lib!f 1", "app;lib!f 1,event=faults", "app;g 3,event=faults"});
  ReportView view = view_by("symbol");
  view.side_by_side = true;
  EXPECT_THAT(report_text(profile, view), EndsWith(R"(# Overhead#1  Overhead#2  Symbol
      75.00%       0.00%  [.] f
      25.00%      25.00%  [.] f
       0.00%      75.00%  [.] g
)"));
}

TEST(ReportText, HasATablePerEventWithLevelMarks) {
  const auto profile =
      profile_of({"app/7/7;f 3", "app/7/7;kernel!read 1", "qemu/42/42;unknown!h 3,event=cycles,level=hypervisor",
                  "qemu/42/42;unknown!g 2,event=cycles,level=guest-kernel",
                  "qemu/42/42;unknown!u 1,event=cycles,level=guest-user"});
  ReportView view = view_by("pid,dso,symbol", true);
  view.show_samples = true;
  view.show_period = true;
  EXPECT_EQ(report_text(profile, view), R"(# Samples: 4 of event 'cpu-clock'
# Event count (approx.): 4000 (0.00 ms)
#
# Overhead  Samples  Period  Pid  Shared Object      Symbol
    75.00%        3    3000    7  app                [.] f
    25.00%        1    1000    7  [kernel.kallsyms]  [k] read

# Samples: 6 of event 'cycles'
# Event count (approx.): 6000
#
# Overhead  Samples  Period  Pid  Shared Object  Symbol
    50.00%        3    3000   42  [unknown]      [H] h
    33.33%        2    2000   42  [unknown]      [g] g
    16.67%        1    1000   42  [unknown]      [u] u
)");
}

TEST(ReportText, ShowsEachCalleeTreeOnce) {
  ReportView view = view_by("symbol", true);
  view.least_percent = 5;
  EXPECT_THAT(report_text(branching_profile(), view), EndsWith(R"(
# Children      Self  Symbol
   100.00%     0.00%  [.] start
                     main
            |-  60.00%  parse
            |   50.00%  read
            |           decode (inlined)
            |-  30.00%  draw
            |           read
            `-  10.00%  (smaller branches)

   100.00%     0.00%  [.] main
    80.00%    80.00%  [.] read
             50.00%  decode (inlined)

    60.00%    10.00%  [.] parse
    30.00%     0.00%  [.] draw
)"));
}

TEST(ReportText, ShowsCallersWithoutChildren) {
  const auto profile = profile_of({"t;main;walk;walk;walk;leaf 3", "t;main;leaf 1"});
  ReportView view = view_by("symbol");
  view.trees.value = TreeView::Value::samples;
  EXPECT_THAT(report_text(profile, view), EndsWith(R"([.] leaf
            |- 3  walk (3 deep)
            |     main
            `- 1  main

)"));
  view.trees.most_lines = 1;
  EXPECT_THAT(report_text(profile, view), EndsWith("(3 deep)\n            ...\n\n"));
  view.trees.shown = false;
  EXPECT_THAT(report_text(profile, view), EndsWith("[.] leaf\n"));
}

TEST(ReportText, GivesAFunctionWithSeveralCallersItsOwnTree) {
  const auto profile = profile_of({"t;a;shared;big;leaf 6", "t;b;shared;big;leaf 4"});
  const std::string text = report_text(profile, view_by("symbol", true));
  EXPECT_THAT(text, HasSubstr("[.] shared\n                     big\n                     leaf\n"));
  EXPECT_THAT(text, HasSubstr("[.] big\n   100.00%"));
}

TEST(ReportText, DoesNotRepeatACycleUnderEachOfItsMembers) {
  const auto profile =
      profile_of({"t;main;eval;call;eval;call;eval;leaf 6", "t;main;call;eval;other 3", "t;main;eval 1"});
  EXPECT_THAT(report_text(profile, view_by("symbol", true)), HasSubstr(R"([.] call
                     eval (see above)

)"));
}

TEST(ReportText, LeavesSingleSamplesOutOfASmallProfilesTreesUnlessAsked) {
  const auto profile = profile_of({"t;main;often 99", "t;main;once 1"});
  ReportView view = view_by("symbol", true);
  EXPECT_THAT(report_text(profile, view), testing::AllOf(HasSubstr("down to 2%."), Not(HasSubstr("1.00%  once"))));
  view.trees.least_percent = 0.5;
  EXPECT_THAT(report_text(profile, view), HasSubstr("1.00%  once"));
}

TEST(ReportText, TakesSharesOfAllSamplesUnlessRelative) {
  auto profile = profile_of({"t;f 1"});
  profile.events[{}].filtered_out = {3, 3000};
  ReportView view = view_by("symbol");
  EXPECT_THAT(report_text(profile, view), HasSubstr(" 25.00%  [.] f"));
  view.relative = true;
  EXPECT_THAT(report_text(profile, view), HasSubstr("100.00%  [.] f"));
}

TEST(ReportText, FitsATerminalAndLeavesAPipeWhole) {
  const std::string name(200, 'n');
  auto profile = profile_of({"a-long-thread;main;libsomething-long.so.1!" + name + " 1"});
  profile.health.lost_samples = 1;
  const ReportView view = view_by("comm,dso,symbol", true);
  EXPECT_THAT(report_text(profile, view), testing::AllOf(HasSubstr(name), Not(HasSubstr("\x1b")), EndsWith("(-F).\n")));
  EXPECT_THAT(report_text(profile, view, {.color = true}), HasSubstr("\x1b[31m   100.00%\x1b[0m"));

  const std::string fitted = report_text(profile, view, {.width = 80});
  EXPECT_THAT(fitted, HasSubstr("nnn...nnn"));
  for (const std::string_view line : split(fitted, '\n')) {
    EXPECT_LE(display_width(line), 80U) << line;
  }
}

TEST(ReportText, KeepsNamesText) {
  const auto profile = profile_of({"\x1b]0\a;lib\r.so!out\ner;lib\r.so!0x\xff 1,event=e\x1b"});
  const std::string text = report_text(profile, view_by("comm,dso,symbol", true));
  EXPECT_EQ(text.find_first_of("\x1b\a\r\xff"), std::string::npos);
  EXPECT_THAT(text, HasSubstr("[.] out\\ner"));
}

TEST(ReportJson, FollowsTheDocumentedShape) {
  auto profile = profile_of({"app/7/8;main;f 2"});
  profile.events.add({.name = "idle"});
  profile.health.lost_samples = 4;
  const std::vector<analysis::Finding> findings = {{.text = "Something."}};
  Output output;
  write_report_json(output, profile, view_by("tid,sym", true), findings);
  EXPECT_EQ(nlohmann::json::parse(output.text()), nlohmann::json::parse(R"({"events": [
      {"name": "cpu-clock", "samples": 2, "period": 2000, "rows": [
        {"samples": 0, "period": 0, "total_samples": 2, "total_period": 2000, "tid": 8, "symbol": "main"},
        {"samples": 2, "period": 2000, "total_samples": 2, "total_period": 2000, "tid": 8, "symbol": "f"}]},
      {"name": "idle", "samples": 0, "period": 0, "rows": []}], "lost": 4, "warnings": ["Something."]})"));
}

TEST(ReportCsv, HasOneHeadingAndSafeFields) {
  Output output;
  write_report_csv(output, profile_of({"=cmd;f 3", "t;f 1"}), view_by("comm,cpu,dso"));
  EXPECT_EQ(output.text(),
            "event,percent,samples,period,comm,cpu,dso\n"
            "cpu-clock,75.00,3,3000,'=cmd,-1,app\n"
            "cpu-clock,25.00,1,1000,t,-1,app\n");
  EXPECT_EQ(csv_field("f<a, \"b\">"), "\"f<a, \"\"b\"\">\"");
  EXPECT_EQ(csv_field(" @x"), "' @x");
  EXPECT_EQ(csv_field("a;=b\n"), "\"a;=b\\n\"");
}

}  // namespace
}  // namespace scorch::report
