#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "model/analysis/diff.h"
#include "support/profiles.h"
#include "support/programs.h"
#include "views/page/page.h"
#include "views/page/svg.h"

namespace scorch::page {
namespace {

using testing::HasSubstr;
using testing::Not;

/// 100 samples of 1 µs. The checks in JavaScript have the answers.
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
  write_flame_page(output, profile, {.warnings = {"Some <u>samples were lost."}});
  return output.text();
}

/// For a name with angle brackets, which `profile_of` would take for inlining.
void rename(profile::Profile& profile, std::string_view from, std::string_view to) {
  std::ranges::find(profile.functions, from, &profile::Function::name)->name = to;
}

/// Counts in the billions, long names, a stack 60 deep with a match at its end, and 3,000 functions of one sample.
std::string crowded_page() {
  std::string deep = "app;main";
  for (int depth = 0; depth < 60; ++depth) {
    deep += fmt::format(";level{}", depth);
  }
  std::vector<std::string> lines = {deep + " 2000", deep + ";needle 1", "app;main;needle 2",
                                    "app;main;lib!lookup;lib!hash 3000"};
  for (int index = 0; index < 3000; ++index) {
    lines.push_back(fmt::format("app;main;rare{} 1", index));
  }
  for (std::string& line : lines) {
    line += fmt::format(",event=cycles,period={}0000000", line.substr(line.rfind(' ') + 1));
  }
  profile::Profile profile = test::profile_of({lines.begin(), lines.end()});
  rename(profile, "lookup", "std::map<int, std::vector<long> >::operator[]");
  Output output;
  write_flame_page(output, profile, {.filters = {"the thread name 'app'"}});
  return output.text();
}

/// A sample every millisecond, with periods that go up and down.
std::string long_page() {
  profile::Profile profile = test::profile_of({"app;main 1"});
  profile.detail.time_step = 1'000'000;
  profile.entries.resize(70'000, profile.entries.front());
  for (uint64_t index = 0; profile::Entry & entry : profile.entries) {
    entry.time = index * 1'000'000;
    entry.weight.period = 1 + index++ * 7919 % 1000;
  }
  Output output;
  write_flame_page(output, profile, {});
  return output.text();
}

std::string diff_page_of(bool shares) {
  const profile::Profile before =
      test::profile_of({"app;main;fixed 3000", "app;main;same 1000", "app;main;gone 500", "app;main;tiny 2"});
  // Another binary, sampled at half the rate.
  const profile::Profile after =
      test::profile_of({"app;new!main;new!fixed 500,period=1000000", "app;new!main;new!same 510,period=1020000"});
  Output output;
  write_diff_page(output, {before}, {after}, {.warnings = {"The sides differ."}}, shares);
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
  write_diff_page(page, {before}, {after}, {.warnings = {"The sides differ."}}, shares);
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

void write_known_pages(const test::ScratchFolder& folder) {
  folder.write("known.html", page_of(known_stacks()));
  folder.write("known.svg", svg_of(known_stacks()));
  folder.write("crowded.html", crowded_page());
  folder.write("empty.html", page_of({}));
  folder.write("diff.html", diff_page_of(false));
  folder.write("shares.html", diff_page_of(true));
}

std::string scorch_in(const test::ScratchFolder& folder, const test::Arguments& arguments) {
  return test::output_of(test::scorch(arguments), {.folder = folder.path()});
}

/// A thread waits 300 ms for a lock, which the main thread holds while it sleeps.
void record_lock(const test::ScratchFolder& folder) {
  test::build_workload(folder, "wait_scenes.c", {"-pthread"});
  scorch_in(folder, {"record", "--wall", "-o", "lock.data", "./wait_scenes", "lock", "two words"});
  scorch_in(folder, {"view", "--no-open", "-o", "lock.html", "lock.data"});
}

void run_checks(const test::ScratchFolder& folder, const std::string& script) {
  const test::Finished checks =
      test::run({"node", test::source_path("tests/views/page/" + script), folder.path()}, {.folder = folder.path()});
  EXPECT_EQ(checks.status, 0) << checks.out << checks.err;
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

TEST(FlameSvg, KeepsTheEndOfALongNameAndTellsOfFilters) {
  profile::Profile profile = test::profile_of({"app;push 1", "app;other 11"});
  rename(profile, "push", "std::vector<int>::push_back");
  Output output;
  write_flame_svg(output, profile, {}, std::array<std::string, 1>{"the thread name 'app'"});
  EXPECT_THAT(output.text(), HasSubstr(">push_back</text>"));
  EXPECT_THAT(output.text(), HasSubstr("Only a part of the recording: the thread name 'app'"));
}

TEST(FlamePage, ItsLogicGivesKnownAnswers) {
  SKIP_WITHOUT_PROGRAM("node");
  const test::ScratchFolder folder;
  write_known_pages(folder);
  folder.write("long.html", long_page());
  write_graded_diff(folder, "graded", false);
  write_graded_diff(folder, "graded_shares", true);
  run_checks(folder, "logic_checks.mjs");
}

TEST(FlamePage, AgreesWithTheReportsOfRecordings) {
  SKIP_WITHOUT_PROGRAM("node");
  SKIP_WITHOUT(bpf_sampling());
  const test::ScratchFolder folder;
  record_lock(folder);
  folder.write("lock.json", scorch_in(folder, {"report", "-i", "lock.data", "--format", "json"}));
  folder.write("path.json", scorch_in(folder, {"report", "-i", "lock.data", "--format", "json", "--critical-path"}));

  scorch_in(folder, {"record", "--wall", "--flamegraph", "ping-pong.html", "./wait_scenes", "ping-pong", "30000"});

  test::build_workload(folder, "heap_scenes.cpp", {"-std=c++20", "-fno-ipa-icf"});
  scorch_in(folder, {"record", "--alloc", "--flamegraph", "heap.html", "./heap_scenes", "leak", "40"});
  folder.write("heap.json", scorch_in(folder, {"report", "--format", "json", "--event", "heap-live"}));

  scorch_in(folder, {"record", "-e", "cpu-clock,page-faults", "--metric", "mix={cpu-clock}/1e6+max({page-faults},2)",
                     "./wait_scenes", "work", "200"});
  scorch_in(folder, {"export", "--source", "-o", "work.html"});
  folder.write("work.json", scorch_in(folder, {"report", "--format", "json", "--sort", "dso,symbol", "--children"}));
  folder.write("annotate.json", scorch_in(folder, {"annotate", "--format", "json", "work"}));
  const std::string page = scorch_in(folder, {"export", "--format", "html", "-j1"});
  EXPECT_EQ(page, scorch_in(folder, {"export", "--format", "html", "-j4"}));
  EXPECT_THAT(page, Not(HasSubstr("SPIN_MILLISECONDS")));
  run_checks(folder, "recording_checks.mjs");
}

TEST(FlamePage, WorksInChromium) {
  SKIP_WITHOUT_PROGRAM("chromium");
  SKIP_WITHOUT_PROGRAM("node");
  const test::ScratchFolder folder;
  write_known_pages(folder);
  if (test::is_available(test::needs::bpf_sampling())) {
    record_lock(folder);
    folder.write("odd.c", "int main(void) { for (volatile int i = 0; i < 50000000; ++i); } // </script><img src=x>\n");
    test::output_of({"gcc", "-g", "odd.c", "-o", "odd"}, {.folder = folder.path()});
    scorch_in(folder, {"record", "./odd"});
    scorch_in(folder, {"export", "--source", "-o", "source.html"});
  }
  if (const auto corpus = test::corpus_folder()) {
    scorch_in(folder, {"export", "-i", *corpus + "/files/q-callgraph-3.8.data", "-o", "cycles.html"});
  }
  run_checks(folder, "browser_checks.mjs");
}

TEST(View, WritesThePageAndHandsItToTheBrowser) {
  const test::ScratchFolder folder;
  std::filesystem::copy_file(test::source_path("tests/fixtures/version1.data"), folder / "a $(b).data");
  const auto view = [&](const std::string& browser) {
    return test::run(
        test::scorch({"view", "a $(b).data"}),
        {.folder = folder.path(), .environment = {"BROWSER=" + browser, "DISPLAY=", "WAYLAND_DISPLAY=", "SUDO_UID="}});
  };
  const test::Finished opened = view("no-such-browser:cp %s seen.html");
  EXPECT_EQ(opened.out, folder / "a $(b).data.html\n");
  EXPECT_THAT(opened.err, Not(HasSubstr("no browser")));
  EXPECT_THAT(test::output_of({"cat", folder / "seen.html"}), HasSubstr("</html>"));

  const test::Finished printed = view("");
  EXPECT_EQ(printed.status, 0);
  EXPECT_EQ(printed.out, opened.out);
  EXPECT_THAT(printed.err, HasSubstr("found no browser"));

  folder.write("a $(b).data.html", "My notes");
  EXPECT_THAT(view("").err, HasSubstr("is not a page of scorch's"));
  EXPECT_EQ(test::output_of({"cat", folder / "a $(b).data.html"}), "My notes");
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
