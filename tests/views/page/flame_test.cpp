#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/analysis/diff.h"
#include "support/profiles.h"
#include "support/programs.h"
#include "views/page/page.h"
#include "views/page/page_data.h"
#include "views/page/svg.h"

namespace scorch::page {
namespace {

using testing::HasSubstr;
using testing::Not;

/// 100 samples of 1 µs. page_checks.mjs has the answers.
std::vector<std::string_view> known_stacks() {
  return {
      "app/1/1;main;parse@p.c:7>next@p.h:3 30,time=0",
      "app/1/1;main;parse@p.c:9 10,time=0",
      "app/1/2;main;walk;walk;walk;kernel!fault 20,time=9000000",
      "app/1/2;main;walk;jit!<img/src=//x.invalid&\x1b 15,time=9000000",
      "odd/3/3;[truncated];parse@p.c:9 25,time=5000000",
      "app/1/1;main;touch 4,event=page-faults,period=5000000000,time=0",
  };
}

std::string page_of(const std::vector<std::string_view>& stacks) {
  profile::Profile profile = test::profile_of(stacks);
  for (profile::Thread& thread : profile.threads) {
    if (thread.comm == "odd") thread.comm = "</script><b>";
  }
  profile.detail.time_step = 1'000'000;
  profile.metadata.hostname = "<i>host";
  profile.metadata.command_line = {"scorch", "record", "--", "./app", "<!--<script>"};
  Output output;
  write_flame_page(output, profile, std::vector<analysis::Finding>{{.text = "Some <u>samples were lost."}});
  return output.text();
}

std::string diff_page_of(bool shares) {
  const profile::Profile before =
      test::profile_of({"app;main;fixed 3000", "app;main;same 1000", "app;main;gone 500", "app;main;tiny 2"});
  // Another binary, sampled at half the rate.
  const profile::Profile after =
      test::profile_of({"app;new!main;new!fixed 500,period=1000000", "app;new!main;new!same 510,period=1020000"});
  Output output;
  write_diff_page(output, {before, {}, {}}, {after, {}, {}}, shares);
  return output.text();
}

/// Changes on both sides of the noise band, with uneven periods, and code without names that has moved.
profile::Profile graded_profile(bool later) {
  std::vector<std::string> lines = {later ? "app;main;0x20 500" : "app;main;0x10 500"};
  for (int step = 0; step < 60; ++step) {
    lines.push_back(fmt::format("app;main;f{} {}", step, later ? 200 + 8 * step : 400));
    lines.push_back(fmt::format("app;main;f{} 1,period={}", step, 1000 + step % 3 * 15000));
  }
  profile::Profile profile = test::profile_of({lines.begin(), lines.end()});
  for (profile::Function& function : profile.functions) {
    function.named = !function.name.starts_with("0x");
  }
  return profile;
}

/// The page, and beside it a line for each row that `diff` finds significant.
void write_graded_diff(const test::ScratchFolder& folder, const std::string& name, bool shares) {
  const profile::Profile before = graded_profile(false);
  const profile::Profile after = graded_profile(true);
  Output page;
  write_diff_page(page, {before, {}, {}}, {after, {}, {}}, shares);
  folder.write(name + ".html", page.text());
  std::string significant;
  for (const auto& row : analysis::compare_profiles(before, after, {}, {.children = true, .shares = shares}).rows) {
    if (row.change.significant()) significant += row.name[0] + '\n';
  }
  folder.write(name + ".txt", significant);
}

std::string svg_of(const std::vector<std::string_view>& stacks) {
  Output output;
  write_flame_svg(output, test::profile_of(stacks), {});
  return output.text();
}

TEST(FlamePage, EncodesTheVectorsOfRfc4648) {
  EXPECT_EQ(base64(""), "");
  EXPECT_EQ(base64("foob"), "Zm9vYg==");
  EXPECT_EQ(base64("fooba"), "Zm9vYmE=");
  EXPECT_EQ(base64("foobar"), "Zm9vYmFy");
}

TEST(FlamePage, DoesNotDependOnTheOrderOrSplitOfEntries) {
  EXPECT_EQ(page_of({"app;main;a;b 3", "app;main;b 1", "other;c;a 2"}),
            page_of({"other;c;a 2", "app;main;a;b 1", "app;main;b 1", "app;main;a;b 2"}));
}

TEST(FlameSvg, GivesEachFrameItsShareAndKind) {
  const std::string svg = svg_of(known_stacks());
  // The graph is 1,180 pixels wide from x = 10, and one pixel parts the boxes.
  EXPECT_THAT(svg, HasSubstr(R"(100 samples)</title><rect class="all" x="10.0" y="38" width="1179.0")"));
  EXPECT_THAT(svg, HasSubstr(R"(25 samples)</title><rect class="truncated" x="10.0" y="56" width="294.0")"));
  EXPECT_THAT(svg, HasSubstr(R"(30 samples)</title><rect class="inlined" x="305.0" y="92" width="353.0")"));
  EXPECT_THAT(svg, HasSubstr("<title>fault (20.00%"));
  EXPECT_THAT(svg, Not(HasSubstr("<img")));
  EXPECT_THAT(svg_of({}), HasSubstr("0 samples"));
}

TEST(FlamePage, WorksInChromium) {
  SKIP_WITHOUT_PROGRAM("chromium");
  SKIP_WITHOUT_PROGRAM("node");
  const test::ScratchFolder folder;
  folder.write("known.html", page_of(known_stacks()));
  folder.write("known.svg", svg_of(known_stacks()));
  folder.write("empty.html", page_of({}));
  folder.write("diff.html", diff_page_of(false));
  folder.write("shares.html", diff_page_of(true));
  write_graded_diff(folder, "graded", false);
  write_graded_diff(folder, "graded_shares", true);
  if (test::is_available(test::needs::sampling())) {
    const auto scorch = [&](const test::Arguments& arguments) {
      return test::output_of(test::scorch(arguments), {.folder = folder.path()});
    };
    scorch({"record", "--flamegraph", "recorded.html", "--duration", "0.3", "--", "sh", "-c", "while :; do :; done"});
    folder.write("report.json", scorch({"report", "--format", "json", "--sort", "dso,symbol", "--children"}));
    EXPECT_EQ(scorch({"export", "--format", "html", "-j1"}), scorch({"export", "--format", "html", "-j4"}));
  }
  const test::Finished checks = test::run(
      {"node", test::source_path("tests/views/page/page_checks.mjs"), folder.path()}, {.folder = folder.path()});
  EXPECT_EQ(checks.status, 0) << checks.out << checks.err;
}

TEST(FlameFile, IsRefusedBeforeRecordingIfItCannotBeWritten) {
  const test::ScratchFolder folder;
  const auto record = [&](const std::string& page, const std::string& data) {
    return test::run(test::scorch({"record", "--flamegraph", page, "-o", data, "--", "echo", "ran"}),
                     {.folder = folder.path()});
  };
  EXPECT_EQ(record("./perf.data", "perf.data").status, 2);
  EXPECT_THAT(record("page.html", "-").err, HasSubstr("must name a file"));
  const test::Finished missing = record("missing/page.html", "perf.data");
  EXPECT_EQ(missing.status, 1);
  EXPECT_EQ(missing.out, "");
}

}  // namespace
}  // namespace scorch::page
