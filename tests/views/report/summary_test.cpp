#include <gmock/gmock.h>

#include "base/text.h"
#include "support/profiles.h"
#include "support/results.h"
#include "views/report/report.h"

namespace scorch::report {
namespace {

using testing::HasSubstr;

std::string summarized_report(const profile::Profile& profile, bool folds = true,
                              const std::vector<analysis::Finding>& findings = {}, size_t width = 0) {
  Output output;
  const ReportView view{
      .keys = test::must(analysis::parse_keys("symbol")), .folds = folds, .summary = SummaryView{" -i a.data"}};
  write_report_text(output, profile, view, findings, {.width = width});
  return output.text();
}

profile::Profile profile_with_library_calls() {
  return test::profile_of(
      {"app/1/1;_start;libc.so.6!start_main;main;run>find@a.c:7;std::lower_bound;libc.so.6!memcmp 50",
       "app/1/1;_start;libc.so.6!start_main;main;run>find@a.c:8 10",
       "app/1/1;_start;libc.so.6!start_main;main;libc.so.6!write;kernel!copy 10", "pool/1/2;work;hash 20",
       "pool/1/3;rest;hash 10"});
}

TEST(Summary, ChargesTheLibraryToItsCaller) {
  EXPECT_THAT(summarized_report(profile_with_library_calls()),
              testing::StartsWith(R"(# 0.10 ms in 100 samples of cpu-clock: 90% user, 10% kernel
# Threads: app 70%, pool 30% (in 2, the busiest 20%)
#
#  Share  Function                       Hottest Line  Called From
# 60.00%  find                           a.c:7         run
# 50.00%    of that in std::lower_bound
# 30.00%  hash                                         work 20%, rest 10%
# 10.00%  [k] copy                                     main
#
# Hottest path: main 70% > run 60% > find > std::lower_bound 50%
# Next: scorch annotate -i a.data find
#
# Samples: 100)"));
}

TEST(Summary, TreesKeepTheCallIntoTheLibraryUnlessToldOtherwise) {
  const profile::Profile profile =
      test::profile_of({"app;main;find;std::lower_bound;std::advance;libc.so.6!memcmp 50"});
  EXPECT_THAT(summarized_report(profile), testing::EndsWith(R"([.] memcmp
                     std::lower_bound
                     find
                     main

)"));
  EXPECT_THAT(summarized_report(profile, false), HasSubstr("  std::advance\n"));
}

TEST(Summary, FitsAScreenAndKeepsEachFix) {
  std::vector<std::string> stacks;
  std::string path = "app";
  for (int depth = 0; depth < 40; ++depth) {
    path += fmt::format(";a_function_with_a_long_name_{}", depth);
  }
  stacks.reserve(15);
  for (int leaf = 0; leaf < 15; ++leaf) {
    stacks.push_back(fmt::format("{};leaf_{};libc.so.6!malloc 10", path, leaf));
  }
  std::string cause;
  for (int word = 0; word < 100; ++word) {
    cause += "wrong ";
  }
  const std::string report =
      summarized_report(test::profile_of({stacks.begin(), stacks.end()}), true,
                        std::vector<analysis::Finding>(3, {.text = cause + "indeed. Mend it like so."}), 80);
  const std::string summary = report.substr(0, report.find("# Samples:"));
  EXPECT_LE(std::ranges::count(summary, '\n'), 24);
  for (const std::string_view line : split(summary, '\n')) {
    EXPECT_LE(line.size(), 80U) << line;
  }
  EXPECT_THAT(summary, HasSubstr("like so."));
  EXPECT_THAT(summary, HasSubstr("leaf_0"));
}

}  // namespace
}  // namespace scorch::report
