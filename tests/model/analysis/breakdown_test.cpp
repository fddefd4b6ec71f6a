#include "model/analysis/breakdown.h"

#include <gmock/gmock.h>

#include "support/profiles.h"
#include "support/results.h"

namespace scorch::analysis {
namespace {

using test::profile_of;
using testing::ElementsAre;
using testing::HasSubstr;

/// "VALUES SELF/TOTAL" for each row.
std::vector<std::string> table_lines(const profile::Profile& profile, std::string_view keys,
                                     BreakdownOptions options = {}) {
  options.keys = test::must(parse_keys(keys, {.from_server = true}));
  const Breakdown table(profile, options);
  std::vector<std::string> lines;
  for (const Row& row : table.rows()) {
    std::string line;
    for (const Key& key : options.keys) {
      line += key.text(profile, row.values) + " ";
    }
    lines.push_back(fmt::format("{}{}/{}", line, row.self.samples, row.total.samples));
  }
  return lines;
}

TEST(Keys, TakePerfsAbbreviationsOnce) {
  const Keys keys = test::must(parse_keys("sym,Comm,symbol,srcf"));
  EXPECT_THAT(keys, ElementsAre(testing::Property(&Key::name, "symbol"), testing::Property(&Key::name, "comm"),
                                testing::Property(&Key::name, "srcfile")));
  EXPECT_THAT(test::error_of(parse_keys("host")), HasSubstr("'host' is not a sort key"));
  EXPECT_EQ(test::must(parse_keys("comm,, dso,")).size(), 2U);
  EXPECT_THAT(test::error_of(parse_keys("")), HasSubstr("no sort key"));
}

TEST(Keys, AskForTheLeastDetail) {
  const profile::Detail flat = detail_for(test::must(parse_keys("comm,dso,symbol")), false);
  EXPECT_FALSE(flat.stacks || flat.threads || flat.cpus || flat.inlines || flat.lines);
  const profile::Detail lines = detail_for(test::must(parse_keys("srcline")), false);
  EXPECT_TRUE(lines.lines && !lines.inlines);
  EXPECT_TRUE(detail_for(test::must(parse_keys("srcline")), true).inlines);
}

TEST(Breakdown, OrdersByPeriodAndThenByName) {
  const auto profile = profile_of({"t;many 9,period=5", "t;b 2", "t;a 1", "t;a+4 1", "t;other 7,event=cycles"});
  EXPECT_THAT(table_lines(profile, "symbol"), ElementsAre("a 2/2", "b 2/2", "many 9/9"));
  EXPECT_THAT(table_lines(profile, "symbol", {.selection = {EventId{1}}}), ElementsAre("other 7/7"));
}

TEST(Breakdown, GroupsByWhatDescribesASample) {
  const auto profile =
      profile_of({"a/1/1;f 1,cpu=0,host=x", "b/1/2;f 2,cpu=1,host=y", "a/3/3;kernel!g 4,cpu=1,host=x"});
  EXPECT_THAT(table_lines(profile, "comm"), ElementsAre("a 5/5", "b 2/2"));
  EXPECT_THAT(table_lines(profile, "pid"), ElementsAre("3 4/4", "1 3/3"));
  EXPECT_THAT(table_lines(profile, "tid,cpu"), ElementsAre("3 1 4/4", "2 1 2/2", "1 0 1/1"));
  EXPECT_THAT(table_lines(profile, "level"), ElementsAre("kernel 4/4", "user 3/3"));
  EXPECT_THAT(table_lines(profile, "host"), ElementsAre("x 5/5", "y 2/2"));
}

TEST(Breakdown, KeepsNamesakesOfDifferentBinariesApartUnlessAsked) {
  const auto profile = profile_of({"t;libc.so!copy;kernel!copy 2", "t;libc.so!copy 1", "t;old/libc.so!copy 4"});
  EXPECT_THAT(table_lines(profile, "symbol"), ElementsAre("copy 5/5", "copy 2/2"));
  EXPECT_THAT(table_lines(profile, "dso"), ElementsAre("libc.so 5/5", "[kernel.kallsyms] 2/2"));
  EXPECT_THAT(table_lines(profile, "symbol", {.children = true, .merge_names = true}), ElementsAre("copy 7/7"));
}

TEST(Breakdown, CountsRecursionOncePerSampleAndPutsCallersFirst) {
  const auto profile = profile_of({"t;start;main;walk;walk;walk 3", "t;start;main;walk;visit;walk;leaf 2"});
  EXPECT_THAT(table_lines(profile, "symbol", {.children = true}),
              ElementsAre("start 0/5", "main 0/5", "walk 3/5", "visit 0/2", "leaf 2/2"));
}

TEST(Breakdown, ChargesInlinedCodeToItsHolderAndToTheCallingLine) {
  const auto profile =
      profile_of({"t;main@src/app.c:10>sort@lib.h:5>swap@lib.h:1 3", "t;main@src/app.c:11 1", "t;bare 2"});
  EXPECT_THAT(table_lines(profile, "symbol", {.children = true}), ElementsAre("main 4/4", "bare 2/2"));
  EXPECT_THAT(table_lines(profile, "srcline"), ElementsAre("lib.h:1 3/3", "??:0 2/2", "app.c:11 1/1"));
  EXPECT_THAT(table_lines(profile, "srcline", {.children = true}),
              ElementsAre("app.c:10 0/3", "lib.h:5 0/3", "lib.h:1 3/3", "??:0 2/2", "app.c:11 1/1"));
  EXPECT_THAT(table_lines(profile, "srcfile", {.children = true}), ElementsAre("app.c 1/4", "lib.h 3/3", "?? 2/2"));
}

TEST(Breakdown, CodeWithoutLinesCountsOnlyItsOwnSamplesUnlessSplit) {
  const auto profile = profile_of({"t;start;main@app.c:3 3", "t;start;main@app.c:4;copy 1"});
  EXPECT_THAT(table_lines(profile, "srcline", {.children = true}),
              ElementsAre("app.c:3 3/3", "??:0 1/1", "app.c:4 0/1"));
  EXPECT_THAT(table_lines(profile, "srcline,symbol", {.children = true}), testing::Contains("??:0 start 0/4"));
  EXPECT_THAT(table_lines(profile_of({"t;start;main@app.c:3 3"}), "srcfile", {.children = true}),
              ElementsAre("app.c 3/3"));
}

TEST(Breakdown, ZoomsIntoASelection) {
  const auto profile = profile_of({"a;main;f 1,cpu=0", "a;main;g 2,cpu=1"});
  const Selection second_cpu{.keep = [](const profile::Entry& entry) { return entry.cpu == 1; }};
  EXPECT_THAT(table_lines(profile, "symbol", {.selection = second_cpu, .children = true}),
              ElementsAre("main 0/2", "g 2/2"));
}

TEST(Breakdown, TakesAnEmptyProfileAndAVeryDeepStack) {
  EXPECT_THAT(table_lines(profile_of({}), "comm,symbol", {.children = true, .trees = true}), testing::IsEmpty());

  constexpr size_t depth = 50'000;
  std::string line = "t";
  for (size_t index = 0; index < depth; ++index) {
    line += ";f";
  }
  const auto profile = profile_of({line + ";leaf 1"});
  const Breakdown table(profile, {.keys = {Key::named("symbol")}, .children = true, .trees = true});
  EXPECT_EQ(table.tree(table.rows().at(0), RowTree::callees).nodes.size(), depth + 2);
  EXPECT_EQ(table.tree(table.rows().at(1), RowTree::callers).nodes.size(), depth + 2);
}

}  // namespace
}  // namespace scorch::analysis
