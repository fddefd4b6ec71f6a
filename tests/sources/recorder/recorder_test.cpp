#include "sources/recorder/recorder.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "perf/kernel/event_parser.h"
#include "sources/ingest/sample_stream.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::recorder {
namespace {

struct ModuleCounter final : ingest::SampleVisitor {
  bool on_sample(const ingest::ResolvedSample& sample) override {
    const std::string& module = sample.locator.machine().modules()[sample.address.module].name;
    ++counts[fmt::format("{} in {}", sample.comm, module)];
    ++total;
    return true;
  }
  std::map<std::string, uint64_t> counts;
  uint64_t total = 0;
};

ModuleCounter count_modules(const std::string& path) {
  ingest::Recording recording = test::must(ingest::Recording::open({.path = path}));
  EXPECT_TRUE(recording.header().trailer);
  ModuleCounter counter;
  test::must(stream_samples(recording, {}, counter));
  return counter;
}

TEST(Recorder, EachFileStandsAloneAfterASwitch) {
  SKIP_WITHOUT_SAMPLING();
  const test::ScratchFolder folder;
  const std::string program = test::build_workload(folder, "record_scenes.c", {"-pthread"});
  RecorderOptions options{.destination = {.path = folder / "first.data"}};
  options.capture.target.command = {"sh", "-c", R"(cd "$0" && exec "$1" serve)", folder.path(), program};
  options.capture.events = {{.spec = test::must(kernel::parse_events("page-faults:u")).at(0)}};
  options.capture.period = 1;
  const auto recorder = test::must(Recorder::prepare(options));

  std::unique_ptr<RecordingFile> first;
  uint64_t samples_in_first = 0;
  const RecordingOutcome outcome = test::must(recorder->record([&](const capture::CaptureStats& stats) {
    // Starting the shell and the program takes fewer faults than this.
    if (!first && stats.samples > 300 && std::filesystem::exists(folder / "serving")) {
      first = test::must(recorder->switch_file({.path = folder / "second.data"}));
      samples_in_first = stats.samples;
    }
    if (first && stats.samples > samples_in_first + 20) std::filesystem::remove(folder / "serving");
  }));
  ASSERT_TRUE(first);
  test::must(recorder->complete(*first));

  ModuleCounter second = count_modules(folder / "second.data");
  EXPECT_EQ(count_modules(folder / "first.data").total, samples_in_first);
  EXPECT_EQ(second.total, outcome.stats.samples - samples_in_first);
  EXPECT_GE(second.counts["record_scenes in record_scenes"], 10U);
}

}  // namespace
}  // namespace scorch::recorder
