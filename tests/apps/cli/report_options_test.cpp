#include "apps/cli/report_options.h"

#include <gmock/gmock.h>

#include "apps/cli/time_filter.h"
#include "support/results.h"

namespace scorch::cli {
namespace {

TEST(ReportOptions, CallGraphTakesPerfsCommaSyntax) {
  report::TreeView view;
  test::must(parse_tree_view("graph,2.5,10,callee,function,count", view));
  EXPECT_EQ(view.least_percent, 2.5);
  EXPECT_EQ(view.most_lines, 10U);
  EXPECT_EQ(view.order, report::TreeView::Order::callee_first);
  EXPECT_EQ(view.value, report::TreeView::Value::samples);
  test::must(parse_tree_view("none", view));
  EXPECT_FALSE(view.shown);
  EXPECT_THAT(test::error_of(parse_tree_view("caller,-1", view)), testing::HasSubstr("'-1' is not one of"));
  EXPECT_THAT(test::error_of(parse_tree_view("srcline", view)), testing::HasSubstr("--sort srcline"));
}

TEST(ReportOptions, OnlyTextNeedsStacksByDefault) {
  ReadingOptions reading;
  const profile::Detail text = detail_for({}, test::must(settle_view({}, true, reading)), true);
  EXPECT_TRUE(text.stacks && text.inlines);
  const profile::Detail json = detail_for({}, test::must(settle_view({}, false, reading)), true);
  EXPECT_FALSE(json.stacks || json.inlines);
  const profile::Detail flat_recording = detail_for({}, test::must(settle_view({}, true, reading)), false);
  EXPECT_FALSE(flat_recording.stacks);
  const TableChoices quick{.children = false, .view = {.trees = {.shown = false}}};
  const profile::Detail flat_table = detail_for(quick, test::must(settle_view(quick, true, reading)), true);
  EXPECT_FALSE(flat_table.stacks || flat_table.inlines || flat_table.threads);
}

TEST(ReportOptions, TimesKeepEveryNanosecond) {
  profile::Filter filter;
  test::must(add_time_filter("98765432.000000001,98765433.5 ,2 3,", filter));
  EXPECT_THAT(filter.times, testing::ElementsAre(testing::FieldsAre(98'765'432'000'000'001U, 98'765'433'500'000'000U),
                                                 testing::FieldsAre(0U, 2'000'000'000U),
                                                 testing::FieldsAre(3'000'000'000U, UINT64_MAX)));
}

TEST(ReportOptions, TimesMayBeShares) {
  profile::Filter filter;
  test::must(add_time_filter("25%/2,50%-100%,10%", filter));
  EXPECT_THAT(filter.time_shares, testing::ElementsAre(testing::FieldsAre(0.25, 0.5), testing::FieldsAre(0.5, 1.0),
                                                       testing::FieldsAre(0.0, 0.1)));
  for (const char* wrong :
       {"", "x", "2,1", "1,2,3", "1.0000000001,", "99999999999,", "10%/0", "10%/11", "50%-20%", "101%"}) {
    EXPECT_FALSE(add_time_filter(wrong, filter)) << wrong;
  }
}

}  // namespace
}  // namespace scorch::cli
