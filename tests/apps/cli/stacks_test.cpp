// Whole stacks, from `scorch record` to what the views print.
#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "apps/cli/stacks_fixture.h"

namespace scorch::test {
namespace {

TEST_F(WholeStacks, ThroughCallbacksSignalsThreadsAndRealignedFrames) {
  record({shapes(), "callback", "signal", "thread", "realign"});
  expect_stacks("by_value", from_main + "sort_pair;" + some_frames + "by_value;");
  expect_stacks("on_signal", from_main + "signal_self;" + some_frames + "on_signal;");
  expect_stacks("in_thread", "^;[^;[]*(clone|libc)[^;]*;[^;]+;in_thread;|^;\\[libc[^;]*;[^;]+;in_thread;");
  expect_stacks("realign", from_main + "realign;");
}

#ifdef __x86_64__
TEST_F(WholeStacks, InACoroutineFromMakecontext) {
  record({shapes(), "coroutine"});
  expect_stacks("hot", "^;[^;]+;in_coroutine;hot;");
}
#endif

class MuslStacks : public WholeStacks {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    SKIP_WITHOUT_PROGRAM("musl-gcc");
  }

  std::string build(const Arguments& flags, const std::string& name = "inside_libc") const {
    std::string program = folder_ / name;
    Arguments command = {"musl-gcc", "-O2", source_path("tests/workloads/" + name + ".c"), "-o", program};
    command.insert(command.end(), flags.begin(), flags.end());
    output_of(command);
    return program;
  }

  /// On AArch64, `_start` jumps to its first function and so has no frame.
  const std::string start_ = "^;(_start;)?[^;[]+;";
  const std::string main_ = start_ + "main;";
  /// `clone`, and musl's function that calls the thread's.
  const std::string thread_ = "^;[^;[]+;[^;]+;runs_in_thread;";

  void expect_callers_of_each_part() const {
    for (const std::string part : {"copies", "formats", "allocates", "matches"}) {
      expect_stacks(part, main_ + part + ";");
    }
    expect_stacks("sorts", main_ + "sorts;|" + thread_ + "sorts;");
    expect_stacks("runs_in_thread", thread_);
    expect_stacks("handles_signal", main_ + some_frames + "handles_signal;");
    expect_stacks("runs_before_main", start_ + some_frames + "runs_before_main;");
    expect_stacks("runs_at_exit", start_ + "exit;" + some_frames + "runs_at_exit;");
    EXPECT_GE(whole_share(), 0.99);
  }
};

TEST_F(MuslStacks, InAStaticProgram) {
  record({build({"-static"})});
  expect_callers_of_each_part();
  expect_stacks("trinkle", ";sorts;[^;]*qsort[^;]*;trinkle;");
  expect_stacks("printf_core", ";formats;snprintf;vsnprintf;vfprintf;printf_core;");
}

TEST_F(MuslStacks, InADynamicProgram) {
  record({build({})});
  expect_callers_of_each_part();
}

TEST_F(MuslStacks, InAProgramThatHasNoTablesEither) {
  record({build({"-static", "-fno-asynchronous-unwind-tables"})});
  expect_callers_of_each_part();
}

TEST_F(MuslStacks, AFunctionThatEndsAtTheEntryPointIsNoRoot) {
  record({build({"-static", "-fno-asynchronous-unwind-tables"}, "ends_in_call")});
  expect_stacks("spins_and_exits", main_ + "|^;\\[truncated\\];");
}

TEST_F(MuslStacks, InAStrippedProgram) {
  record({build({"-static", "-s"})});
  EXPECT_GE(whole_share(), 0.99);
}

TEST_F(WholeStacks, FromTheVdso) {
  record({shapes(), "vdso"});
  size_t in_vdso = 0;
  std::istringstream lines(output_of(scorch({"script", "-i", recording_, "--format", "json", "--no-inline"})));
  for (std::string line; std::getline(lines, line);) {
    const nlohmann::json stack = nlohmann::json::parse(line).at("stack");
    if (stack.at(0).at("dso") != "[vdso]" || stack.size() < 2) continue;
    ++in_vdso;
    EXPECT_THAT(stack.at(1).at("dso").get<std::string>(), testing::AnyOf("[vdso]", testing::StartsWith("libc")));
    EXPECT_EQ(stack.back().at("symbol"), "_start") << line;
  }
  EXPECT_GE(in_vdso, 5U);
  EXPECT_GE(whole_share(), 0.98);
}

TEST_F(WholeStacks, FromThePltOfEachLinker) {
  for (const std::string linker : {"bfd", "lld", "mold"}) {
    SCOPED_TRACE(linker);
    if (!is_available(needs::program("ld." + linker))) continue;
    record({shapes({"-fno-builtin", "-fuse-ld=" + linker}), "plt", "plt"});
    expect_stacks("call_library", from_main + "call_library;");
    for (const FoldedStack& stack : stacks_) {
      if (stack.frames.find(";labs") == std::string::npos) continue;
      EXPECT_THAT(stack.frames, testing::ContainsRegex(from_main + "call_library;labs[^;]*;$"));
    }
    EXPECT_GE(whole_share(), 0.98);
  }
}

TEST_F(WholeStacks, WithRulesOnlyInDebugFrame) {
  const std::string program = shapes({"-fno-asynchronous-unwind-tables"});
  record({program, "callback"});
  expect_callers("sort_pair;" + some_frames + "by_value;");

  output_of({"objcopy", "--only-keep-debug", program, program + ".debug"});
  output_of({"objcopy", "--strip-all", "--add-gnu-debuglink=" + program + ".debug", program});
  record({program, "realign"});
  expect_callers("realign;");
}

TEST_F(WholeStacks, InAStaticProgram) {
  record({shapes({"-static"}), "signal"});
  expect_callers("signal_self;" + some_frames + "on_signal;");
}

TEST_F(WholeStacks, Of60KilobytesAndHundredsOfFrames) {
  constexpr int levels = 60000 / 208;
  record({shapes(), std::to_string(levels)});
  expect_callers("(recurse;){" + std::to_string(levels) + "}");
}

TEST_F(WholeStacks, AreMarkedWhenDeeperThanTheCopy) {
  record({shapes(), "1000"}, {"--no-bpf"});
  expect_stacks("hot", "^;\\[truncated\\];(recurse;){200,}hot;");
  const std::string reasons =
      output_of(scorch({"report", "-i", recording_, "-S", "hot", "-s", "stack_end", "--format", "json"}));
  const nlohmann::json rows = nlohmann::json::parse(reasons)["events"][0]["rows"];
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0]["stack_end"], "copy-too-short");
}

TEST_F(WholeStacks, InPython) {
  SKIP_WITHOUT_PROGRAM("python3");
  record({"python3", "-c", "import json\nfor n in range(1500): sorted(json.loads(json.dumps([*range(n)])), key=str)"});
  EXPECT_GE(whole_share(), 0.98);
}

TEST_F(WholeStacks, InACompiler) {
  record({"g++", "-O2", "-c", source_path("tests/workloads/standard_library.cpp"), "-o", folder_ / "out.o"});
  EXPECT_GE(whole_share(), 0.98);
}

/// The stacks in the text of `script -F ip,dso`, each frame as "address (binary)".
std::vector<std::vector<std::string>> script_stacks(const std::string& text) {
  // Later versions of perf give a frame's address in memory and not in its file. The offset in the page is the same.
  const bool whole_addresses = is_available(needs::perf_6_1());
  constexpr size_t page_digits = 3;
  std::vector<std::vector<std::string>> stacks(1);
  for (const std::string_view line : split(trimmed(text), '\n')) {
    if (!trimmed(line).empty()) {
      std::string& frame = stacks.back().emplace_back(trimmed(line));
      if (!whole_addresses) frame.erase(0, std::max(frame.find(' '), page_digits) - page_digits);
    } else if (!stacks.back().empty()) {
      stacks.emplace_back();
    }
  }
  return stacks;
}

TEST_F(WholeStacks, EqualPerfsFrameByFrame) {
  SKIP_WITHOUT_PROGRAM("perf");
  const RunOptions options = {.folder = folder_.path()};
  output_of({"perf", "record", "-e", "cpu-clock:u", "-F", "999", "--call-graph", "dwarf,16384", "-N", "--", shapes(),
             "callback", "thread", "realign", "40"},
            options);
  const auto perfs = script_stacks(output_of({"perf", "script", "--no-inline", "-F", "ip,dso"}, options));
  const auto ours = script_stacks(output_of(scorch({"script", "--no-inline", "-F", "ip,dso"}), options));

  ASSERT_EQ(ours.size(), perfs.size());
  size_t compared = 0;
  for (size_t index = 0; index < ours.size(); ++index) {
    // Before and after `main` there is code without rules, where perf stops or guesses.
    const auto in_workload = [](const std::string& frame) { return frame.ends_with("stack_shapes)"); };
    if (std::count_if(perfs[index].begin(), perfs[index].end(), in_workload) < 2) continue;
    ++compared;
    EXPECT_EQ(ours[index], perfs[index]) << "sample " << index;
  }
  EXPECT_GE(compared, ours.size() * 9 / 10);
}

}  // namespace
}  // namespace scorch::test
