// A capture with the threads of a large machine, whatever this one has.
#include <gmock/gmock.h>

#include <algorithm>

#include "perf/kernel/event_parser.h"
#include "sources/ingest/sample_stream.h"
#include "sources/recorder/recorder.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::recorder {
namespace {

class ManyThreads : public testing::Test, public ingest::SampleVisitor {
 protected:
  static constexpr uint64_t faults_of_a_run = 600;
  static constexpr uint64_t runs = 3;

  /// Records every page fault of a few short processes, and gives the stack that most of them have.
  std::string most_common_stack(capture::CaptureThreads threads) {
    options_.destination.path = folder_ / "perf.data";
    const std::string script =
        fmt::format(R"(for run in $(seq {}); do "$0" faults {} & done; wait)", runs, faults_of_a_run);
    options_.capture.target.command = {"sh", "-c", script, program_};
    options_.capture.events = {{.spec = test::must(kernel::parse_events("page-faults:u")).at(0)}};
    options_.capture.period = 1;
    options_.capture.threads = threads;
    const RecordingOutcome outcome = test::must(test::must(Recorder::prepare(options_))->record());

    stacks_.clear();
    ingest::Recording recording = test::must(ingest::Recording::open({.path = options_.destination.path}));
    test::must(stream_samples(recording, {}, *this));
    const auto most = std::ranges::max_element(stacks_, {}, [](const auto& stack) { return stack.second; });
    if (most == stacks_.end()) return "";
    EXPECT_GE(most->second + outcome.stats.lost_samples(), runs * faults_of_a_run);
    EXPECT_LE(most->second, runs * faults_of_a_run);
    return most->first;
  }

  void expect_the_stacks_of_one_thread() {
    const std::string alone = most_common_stack({});
    EXPECT_THAT(alone, testing::MatchesRegex("record_scenes.* libc.* record_scenes[^ ]* root"));
    EXPECT_EQ(most_common_stack({.draining = 2, .unwinding = 3}), alone);
  }

  bool on_sample(const ingest::ResolvedSample& sample) override {
    std::string text;
    for (const ingest::StackFrame& frame : sample.stack) {
      const Module& module = sample.locator.machine().modules()[frame.address.module];
      text += fmt::format("{}+{:x} ", module.name, frame.address.offset);
    }
    ++stacks_[text + (sample.is_cut() ? "cut" : "root")];
    return true;
  }

  test::ScratchFolder folder_;
  std::string program_ = test::build_workload(folder_, "record_scenes.c", {"-pthread"});
  RecorderOptions options_;
  std::map<std::string, uint64_t> stacks_;
};

TEST_F(ManyThreads, UnwindTheKernelsCopies) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT(x86_64_or_aarch64());
  options_.capture.stack_size = 4096;
  expect_the_stacks_of_one_thread();
}

TEST_F(ManyThreads, UnwindThePiecesOfBpf) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT(bpf_sampling());
  options_.capture.bpf = capture::BpfUse::always;
  expect_the_stacks_of_one_thread();
}

}  // namespace
}  // namespace scorch::recorder
