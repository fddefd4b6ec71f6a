// `report` and `export --format folded` on recordings that perf made, against what perf says of them.
#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/file.h"
#include "base/text.h"
#include "support/programs.h"
#include "support/recording_builder.h"

namespace scorch::cli {
namespace {

using testing::HasSubstr;

class ReportOnPerfData : public testing::Test {
 protected:
  /// By function: its own samples, or its share with children.
  using Figures = std::map<std::string, double>;

  void SetUp() override {
    SKIP_WITHOUT_PROGRAM("perf");
    SKIP_WITHOUT_SAMPLING();
  }

  void record(const std::string& source, const test::Arguments& flags, const test::Arguments& compiler_flags = {}) {
    test::Arguments command = {"perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", "997"};
    command.insert(command.end(), flags.begin(), flags.end());
    command.insert(command.end(), {"--", test::build_workload(folder_, source, compiler_flags), "200"});
    test::output_of(command, in_folder());
  }

  test::RunOptions in_folder() const { return {.folder = folder_.path()}; }
  std::string ours(const test::Arguments& arguments) const {
    return test::output_of(test::scorch(arguments), in_folder());
  }

  nlohmann::json our_event(test::Arguments arguments) const {
    arguments.insert(arguments.begin(), {"report", "--format", "json"});
    return nlohmann::json::parse(ours(arguments))["events"][0];
  }

  /// The number in `column` for the workload's own functions, from a text report by either tool.
  static Figures figures_in(const std::string& report, size_t column) {
    Figures figures;
    for (const std::string_view line : split(report, '\n')) {
      std::istringstream stream{std::string(line)};
      const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
      const auto mark = std::ranges::find(words, "[.]");
      if (mark == words.end()) continue;
      const std::string& name = *(mark + 1);
      if (name == "half" || name == "three_tenths" || name == "fifth" || name == "main") {
        figures[name] = std::stod(words.at(column));
      }
    }
    return figures;
  }

  void expect_same_as_perf(test::Arguments flags, size_t column, size_t least_rows = 3) const {
    flags.insert(flags.begin(), {"report", "--stdio", "--no-inline", "-n", "--sort", "symbol", "-g", "none"});
    const Figures our_figures = figures_in(ours(flags), column);
    flags.insert(flags.begin(), "perf");
    const Figures perfs = figures_in(test::output_of(flags, in_folder()), column);
    ASSERT_GE(perfs.size(), least_rows);
    ASSERT_EQ(our_figures.size(), perfs.size());
    for (const auto& [name, figure] : perfs) {
      EXPECT_NEAR(our_figures.at(name), figure, 0.011) << name;
    }
  }

  void expect_same_for_any_thread_count() const {
    for (test::Arguments arguments : {test::Arguments{"report"},
                                      {"report", "--no-children", "--sort", "tid,srcline"},
                                      {"export", "--format", "folded"}}) {
      arguments.insert(arguments.end(), {"-j", "1"});
      const std::string alone = ours(arguments);
      arguments.back() = "4";
      EXPECT_EQ(ours(arguments), alone);
    }
  }

  test::ScratchFolder folder_;
};

TEST_F(ReportOnPerfData, FlatWithFilters) {
  record("shares.c", {});
  expect_same_as_perf({}, 0);
  expect_same_as_perf({}, 1);

  const std::string listing = test::output_of({"perf", "script", "-F", "time", "--ns"}, in_folder());
  const std::vector<std::string_view> times = split(trimmed(listing), '\n');
  const std::string_view middle = trimmed(times.at(times.size() / 2));
  expect_same_as_perf({"--time", std::string(middle.substr(0, middle.find(':'))) + ","}, 0, 1);
  EXPECT_EQ(our_event({"--time", "0%-100%"})["samples"], times.size());
  EXPECT_LT(our_event({"--time", "50%/1"})["samples"], times.size());
  expect_same_as_perf({"--percent-limit", "40"}, 0, 0);

  const nlohmann::json all = our_event({"--sort", "pid,comm"});
  const nlohmann::json& process = all["rows"][0];
  EXPECT_EQ(our_event({"--pid", process["pid"].dump(), "-c", process["comm"]})["samples"], process["samples"]);
  EXPECT_EQ(our_event({"--level", "hypervisor"})["samples"], 0);
  EXPECT_EQ(our_event({"-S", "half,fifth"})["rows"].size(), 2U);
  EXPECT_EQ(figures_in(ours({"report", "-S", "fifth"}), 0).at("fifth"), figures_in(ours({"report"}), 0).at("fifth"));
}

TEST_F(ReportOnPerfData, FramePointers) {
  record("shares.c", {"-g"}, {"-fno-omit-frame-pointer"});
  expect_same_as_perf({"--children"}, 0, 4);
  expect_same_as_perf({"--no-children"}, 1);
  expect_same_for_any_thread_count();
  EXPECT_THAT(ours({"report"}), testing::Not(HasSubstr("do not reach main")));
}

TEST_F(ReportOnPerfData, WarnsOfFramePointersThatAreNotThere) {
  record("shares.c", {"-g"});
  EXPECT_THAT(ours({"report"}), HasSubstr("do not reach main"));
}

TEST_F(ReportOnPerfData, RawStacks) {
  record("shares.c", {"--call-graph", "dwarf", "-m", "64"});
  expect_same_as_perf({"--no-children"}, 1);
  expect_same_for_any_thread_count();

  uint64_t all = 0;
  uint64_t in_half = 0;
  const std::string folded = ours({"export", "--format", "folded", "--no-inline"});
  for (const std::string_view line : split(trimmed(folded), '\n')) {
    const uint64_t count = parse_integer<uint64_t>(line.substr(line.rfind(' ') + 1)).value();
    all += count;
    if (line.find(";main;half ") != std::string_view::npos) in_half += count;
  }
  EXPECT_EQ(our_event({})["samples"], all);
  EXPECT_EQ(our_event({"-S", "half"})["samples"], in_half);
}

TEST_F(ReportOnPerfData, HostileThreadNameStaysText) {
  record("report_names.c", {"-g"});
  const std::string text = ours({"report"});
  EXPECT_THAT(text, HasSubstr(R"(=a;\x1b[2J\n"\xff)"));
  EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos);
  EXPECT_THAT(ours({"export", "--format", "folded"}), HasSubstr(R"(=a:\x1b[2J\n"\xff;)"));
  EXPECT_THAT(ours({"report", "--format", "csv"}), HasSubstr(R"(,"'=a;\x1b[2J\n""\xff",)"));
  EXPECT_EQ(our_event({"-S", "busy"})["rows"][0]["comm"], "=a;\x1b[2J\n\"\\xff");
}

TEST(Report, BranchRecordsAloneGiveCallTrees) {
  const test::ScratchFolder folder;
  records::Event event = test::RecordingBuilder::event(
      "cycles", PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_BRANCH_STACK);
  event.attr.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER;
  const std::vector<uint64_t> calls = {0x1200, 0x1100, 0};
  test::RecordingBuilder builder({event});
  builder.comm(7, "app").mmap(7, 0x1000, 0x1000, "/absent/app");
  builder.sample(
      {.level = CpuLevel::user, .ip = RuntimeAddress{0x1110}, .pid = 7, .tid = 7, .branches = Words(std::span(calls))});
  const std::string report = test::output_of(test::scorch({"report", "-i", builder.write(folder / "perf.data")}));
  EXPECT_THAT(report, testing::AllOf(HasSubstr("Children"), HasSubstr("0x200")));
}

TEST(ReportErrors, BadFilesFailWithOneMessageAndLeaveNoOutput) {
  const test::ScratchFolder folder;
  folder.write("empty", "");
  folder.write("foreign", std::string(4096, 'x'));
  for (const std::string file : {"missing", "empty", "foreign"}) {
    for (const std::string command : {"report", "export"}) {
      const test::Finished done = test::run(test::scorch({command, "-i", file, "-o", "out.folded"}), {folder.path()});
      EXPECT_EQ(done.status, 1);
      EXPECT_THAT(done.err, testing::AllOf(testing::StartsWith("scorch: "), HasSubstr(file)));
      EXPECT_EQ(std::ranges::count(done.err, '\n'), 1);
      EXPECT_FALSE(read_file(folder / "out.folded"));
    }
  }
}

TEST(ReportOptions, AReleasedAbbreviationKeepsItsMeaning) {
  const test::ScratchFolder folder;
  test::output_of(
      test::scorch({"report", "-i", test::source_path("tests/fixtures/version1.data"), "--o", folder / "report.txt"}));
  EXPECT_THAT(read_file(folder / "report.txt").value_or(""), testing::HasSubstr("Samples: 41"));
}

TEST(ReportErrors, WrongUsageIsFoundBeforeTheFileIsOpened) {
  const test::ScratchFolder folder;
  for (const test::Arguments& arguments : {test::Arguments{"report", "--sort", "colour"},
                                           {"report", "-g", "sideways"},
                                           {"report", "--time", "soon"},
                                           {"report", "--pid", "x"},
                                           {"report", "--level", "top"},
                                           {"export"}}) {
    EXPECT_EQ(test::run(test::scorch(arguments), {folder.path()}).status, 2) << arguments.back();
  }
}

TEST(ReportErrors, WhatAServerCannotGiveOrKeepIsRefused) {
  const test::ScratchFolder folder;
  const auto refusal = [&](const test::Arguments& arguments) {
    const test::Finished done = test::run(test::scorch(arguments), {folder.path()});
    EXPECT_EQ(done.status, 2);
    return done.err;
  };
  EXPECT_THAT(refusal({"report", "--from", "nowhere", "--stats"}), HasSubstr("needs a file"));
  EXPECT_THAT(refusal({"report", "--from", "nowhere", "--header"}), HasSubstr("needs a file"));
  EXPECT_THAT(refusal({"export", "--from", "nowhere", "-o", "gmon.out"}), HasSubstr("needs a file"));
  EXPECT_THAT(refusal({"push", "--to", "nowhere", "--no-inline"}), HasSubstr("--no-inline"));
  EXPECT_THAT(refusal({"push", "--to", "nowhere", "--label", "since=ever"}), HasSubstr("as a time"));
}

}  // namespace
}  // namespace scorch::cli
