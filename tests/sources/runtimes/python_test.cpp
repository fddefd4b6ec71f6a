// Records real interpreters, with BPF and without.
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>

#include "base/text.h"
#include "support/programs.h"
#include "support/waiting.h"

namespace scorch::runtimes {
namespace {

constexpr std::string_view system_python = "/usr/bin/python3";

/// The parameters are the interpreter, and whether BPF is used.
class RecordPython : public testing::TestWithParam<std::tuple<std::string, bool>> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    if (python_ == system_python) {
      SKIP_WITHOUT_PROGRAM(python_);
    } else {
      SKIP_WITHOUT(other_python(python_));
    }
    if (uses_bpf_) {
      SKIP_WITHOUT(bpf_sampling());
    }
  }

  std::string output(const test::Arguments& arguments) const {
    return test::output_of(test::scorch(arguments), {.folder = folder_.path()});
  }
  test::Arguments scene(const std::string& name) const {
    return {python_, test::source_path("tests/workloads/python_scenes.py"), name};
  }
  std::string record(test::Arguments options, const test::Arguments& command) const {
    options.insert(options.begin(), {"record", "-e", "cpu-clock:u", uses_bpf_ ? "--bpf" : "--no-bpf"});
    options.insert(options.end(), command.begin(), command.end());
    return output(options);
  }

  /// The weight of the folded stacks that have a match for `pattern`.
  uint64_t weight_of(const std::string& pattern, test::Arguments options = {}) const {
    options.insert(options.begin(), {"export", "--format", "folded"});
    const std::string folded = output(options);
    const std::regex expression(pattern);
    uint64_t weight = 0;
    for (const std::string_view line : split(folded, '\n')) {
      if (!std::regex_search(line.begin(), line.end(), expression)) continue;
      weight += parse_integer<uint64_t>(line.substr(line.rfind(' ') + 1)).value_or(0);
    }
    return weight;
  }

  const std::string python_ = std::get<0>(GetParam());
  const bool uses_bpf_ = std::get<1>(GetParam());
  test::ScratchFolder folder_;
};

TEST_P(RecordPython, AgreesWithPythonsOwnStack) {
  const std::string printed = record({}, scene("nested"));
  const std::string_view own_stack = split(printed, '\n').front();
  const nlohmann::json report =
      nlohmann::json::parse(output({"report", "--format", "json", "--children", "--sort", "symbol,srcline"}));
  std::vector<std::string> lines;
  for (const nlohmann::json& row : report["events"][0]["rows"]) {
    lines.push_back(row["symbol"].get<std::string>() + " " + row["srcline"].get<std::string>());
  }

  std::string in_order;
  for (const std::string_view frame : split(own_stack, ';')) {
    EXPECT_NE(std::ranges::find(lines, frame), lines.end()) << frame;
    in_order += fmt::format(";{}(?=;).*", frame.substr(0, frame.find(' ')));
  }
  EXPECT_GT(weight_of(in_order + ";deflate"), weight_of(";deflate") / 2) << own_stack;
}

TEST_P(RecordPython, PutsNativeCodeBetweenItsCallerAndItsCallback) {
  record({}, scene("in_turn"));
  EXPECT_GT(weight_of(";in_turn;.*qsort.*;compare;"), weight_of(";compare;") * 9 / 10);
}

TEST_P(RecordPython, NeverGivesTheNameOfFreedCode) {
  record({}, scene("reuse"));
  EXPECT_GT(weight_of("calls_one;.*made_one;"), 0U);
  EXPECT_GT(weight_of("calls_two;.*made_two;"), 0U);
  EXPECT_EQ(weight_of("calls_one;.*made_two|calls_two;.*made_one"), 0U);
}

TEST_P(RecordPython, NamesWaitsAndTheirWakers) {
  record({"--wall"}, scene("waits"));
  EXPECT_GT(weight_of(";waits;", {"--event", "off-cpu"}), 0U);
  EXPECT_GT(weight_of(";releases;", {"--event", "off-cpu"}), 0U);
  if (uses_bpf_) {
    EXPECT_GT(weight_of(";releases;", {"--event", "off-cpu", "--wakers"}), 0U);
  }
}

TEST_P(RecordPython, FindsARunningInterpreterUnlessToldNotTo) {
  const test::Running python(scene("forever"), {.folder = folder_.path()});
  test::wait_until([&] { return std::filesystem::exists(folder_ / "started"); });
  const test::Arguments target = {"-p", std::to_string(python.pid()), "--duration", "0.2"};
  record({}, target);
  EXPECT_GT(weight_of(";forever;(.*;)?spin"), weight_of(";") / 2);
  record({"--no-runtimes"}, target);
  EXPECT_GT(weight_of("_PyEval_EvalFrameDefault"), 0U);
  EXPECT_EQ(weight_of(";spin"), 0U);
}

TEST_P(RecordPython, FollowsThreadsThatOutliveTheMainOne) {
  record({}, scene("main_exits"));
  EXPECT_GT(weight_of(";outlives_main;"), 0U);
}

TEST_P(RecordPython, TopHasTheFramesWithStacksAndOtherwiseSaysSo) {
  const test::Running python(scene("forever"), {.folder = folder_.path()});
  test::wait_until([&] { return std::filesystem::exists(folder_ / "started"); });
  const std::string pid = std::to_string(python.pid());
  const test::Arguments plain = {"top", "-e", "cpu-clock:u", "--stdio", "-d", "0.5", "--iterations", "2", "-p", pid};
  test::Arguments with_stacks = plain;
  with_stacks.insert(with_stacks.end(), {"-g", uses_bpf_ ? "--bpf" : "--no-bpf"});
  EXPECT_THAT(output(with_stacks), testing::ContainsRegex(R"(\[python\] .* spin)"));
  const test::Finished finished = test::run(test::scorch(plain));
  EXPECT_THAT(finished.out + finished.err, testing::HasSubstr("scorch top -g"));
}

TEST_P(RecordPython, NamesFramesAgainInEachFile) {
  const test::Running python(scene("forever"), {.folder = folder_.path()});
  test::wait_until([&] { return std::filesystem::exists(folder_ / "started"); });
  record({"--every", "1", "-o", "part"}, {"-p", std::to_string(python.pid()), "--duration", "1.8"});
  int named_files = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
    // The names of the recordings go on with the date.
    if (file.path().filename().string().starts_with("part.2")) {
      named_files += weight_of(";forever;", {"-i", file.path().string()}) > 0 ? 1 : 0;
    }
  }
  EXPECT_GE(named_files, 2);
}

INSTANTIATE_TEST_SUITE_P(Versions, RecordPython,
                         testing::Combine(testing::Values(std::string(system_python), "python3.9", "python3.10",
                                                          "python3.12", "python3.13", "python3.13t", "python3.14",
                                                          "python3.14t"),
                                          testing::Bool()),
                         [](const auto& tested) {
                           std::string name(base_name(std::get<0>(tested.param)));
                           std::ranges::replace(name, '.', '_');
                           return name + (std::get<1>(tested.param) ? "_with_bpf" : "_without_bpf");
                         });

TEST(RecordUnknownPython, GivesNativeStacksAndOneWarning) {
  SKIP_WITHOUT_SAMPLING();
  const test::ScratchFolder folder;
  const std::string program = test::build_workload(folder, "future_python.c", {"-rdynamic"});
  const test::RunOptions here = {.folder = folder.path()};
  const test::Finished recorded = test::run(test::scorch({"record", "sh", "-c", "$0; $0", program}), here);
  EXPECT_THAT(split(recorded.err, '\n'), testing::Contains(testing::HasSubstr("Python 3.99")).Times(1));
  EXPECT_THAT(test::output_of(test::scorch({"export", "--format", "folded"}), here),
              testing::HasSubstr("main;_PyEval_EvalFrameDefault"));
}

}  // namespace
}  // namespace scorch::runtimes
