#pragma once

#include <gmock/gmock.h>

#include "base/text.h"
#include "support/programs.h"

namespace scorch::test {

/// Records a command, and has its folded stacks.
class WholeStacks : public testing::Test {
 protected:
  struct FoldedStack {
    std::string frames;
    uint64_t samples;
  };

  void SetUp() override { SKIP_WITHOUT_SAMPLING(); }

  std::string shapes(const Arguments& flags = {}) const { return build_workload(folder_, "stack_shapes.c", flags); }

  /// Returns what `record` said.
  std::string record(const Arguments& command, const Arguments& options = {}) {
    Arguments arguments = {"record", "-e", "cpu-clock:u", "-o", recording_};
    arguments.insert(arguments.end(), options.begin(), options.end());
    arguments.emplace_back("--");
    arguments.insert(arguments.end(), command.begin(), command.end());
    const Finished finished = run(scorch(arguments));
    EXPECT_EQ(finished.status, 0) << finished.err;
    read_stacks();
    return finished.err;
  }

  void read_stacks() {
    stacks_.clear();
    const std::string folded = output_of(scorch({"export", "-i", recording_, "--format", "folded", "--no-inline"}));
    for (const std::string_view line : split(trimmed(folded), '\n')) {
      const size_t start = line.find(';');
      const size_t end = line.rfind(' ');
      stacks_.push_back(
          {std::string(line.substr(start, end - start)) + ";", std::stoull(std::string(line.substr(end)))});
    }
  }

  /// Every stack through `function` matches `pattern`, in which a semicolon stands before and after each frame.
  void expect_stacks(const std::string& function, const std::string& pattern) const {
    uint64_t samples = 0;
    for (const FoldedStack& stack : stacks_) {
      if (stack.frames.find(";" + function + ";") == std::string::npos) continue;
      EXPECT_THAT(stack.frames, testing::ContainsRegex(pattern));
      samples += stack.samples;
    }
    EXPECT_GE(samples, 10U) << function;
  }

  /// Every stack through `hot` goes from the program's entry, through `callers`, to there.
  void expect_callers(const std::string& callers) const { expect_stacks("hot", from_main + callers + "hot;"); }

  /// The samples whose stacks have these frames in a row.
  double samples_through(const std::string& frames) const {
    uint64_t samples = 0;
    for (const FoldedStack& stack : stacks_) {
      if (stack.frames.find(";" + frames + ";") != std::string::npos) samples += stack.samples;
    }
    return static_cast<double>(samples);
  }

  double whole_share() const {
    double whole = 0;
    double all = 0;
    for (const FoldedStack& stack : stacks_) {
      all += static_cast<double>(stack.samples);
      if (!stack.frames.starts_with(";[truncated];")) whole += static_cast<double>(stack.samples);
    }
    return whole / all;
  }

  static inline const std::string some_frames = "([^;]+;)+";
  static inline const std::string from_main = "^;_start;[^;]+;[^;]+;main;";

  ScratchFolder folder_;
  std::string recording_ = folder_ / "perf.data";
  std::vector<FoldedStack> stacks_;
};

}  // namespace scorch::test
