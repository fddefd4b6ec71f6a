#include <gmock/gmock.h>

#include "sources/ingest/loaded.h"

namespace scorch::ingest {
namespace {

using Lines = std::vector<std::string>;

/// make, which ran before, starts a shell. That forks a child and then execs. The shell's command line comes last.
test::RecordingBuilder shell_under_make(uint64_t more_fields = 0) {
  using test::RecordingBuilder;
  RecordingBuilder builder({RecordingBuilder::event("cpu-clock"),
                            RecordingBuilder::event("unused", RecordingBuilder::default_fields | more_fields)});
  builder.at(0).task(records::RecordType::fork, {.pid = 5, .parent_pid = 1, .tid = 5, .synthesized = true});
  builder.at(0).comm(5, "make").command_line({.pid = 5, .text = "make -j"});
  builder.at(100).fork(5, 7).at(110).sample(7, {0x1000});
  builder.at(200).exec(7, "sh").at(210).sample(7, {0x1000}).at(220).sample(7, {0x1000});
  builder.at(300).fork(7, 8).at(310).sample(8, {0x1000}).at(320).exit(8);
  builder.at(400).exec(7, "cc").at(410).thread(7, 9).at(420).comm({.pid = 7, .tid = 9, .name = "helper"});
  builder.at(430).sample({.level = CpuLevel::user, .pid = 7, .tid = 9, .period = 1});
  builder.at(500).exit(7).at(600).task(records::RecordType::exit, {7, 5, 9, 5});
  for (Timestamp round = 0; round < 8; ++round) {
    builder.round().at(1000 + round).sample(5, {0x1000});
  }
  builder.command_line({.time = 200, .pid = 7, .text = "sh -c cc"});
  return builder;
}

std::map<std::string, uint64_t> samples_by_process(const profile::Profile& profile) {
  std::map<std::string, uint64_t> samples;
  for (const profile::Entry& entry : profile.entries) {
    const profile::Thread& thread = profile.threads[entry.thread];
    samples[fmt::format("{} under {}", thread.command_line, thread.parent_pid)] += entry.weight.samples;
  }
  return samples;
}

TEST(Processes, ALateCommandLineHoldsFromItsExecOnAndForChildren) {
  const std::map<std::string, uint64_t> expected = {{"make -j under 1", 8},
                                                    {"make -j under 5", 1},
                                                    {"sh -c cc under 5", 2},
                                                    {"sh -c cc under 7", 1},
                                                    {"cc under 5", 1}};
  // An event that reads counters has the whole file read in time order, and not in parallel.
  for (const uint64_t fields : {uint64_t{0}, uint64_t{PERF_SAMPLE_READ}}) {
    EXPECT_EQ(samples_by_process(loaded(shell_under_make(fields), {.command_lines = true})), expected);
  }
}

TEST(Processes, AreListedWithEachProgramUntilTheirLastThreadEnds) {
  const test::RecordingBuilder builder = shell_under_make();
  const auto shown = [](const auto& value) { return value ? std::to_string(*value) : "?"; };
  const profile::Profile profile = loaded(builder, {.command_lines = true});
  Lines lines;
  lines.reserve(profile.processes.size());
  for (const profile::Process& process : profile.processes) {
    lines.push_back(fmt::format("{} under {} {}-{} {}{}", process.pid, shown(process.parent_pid), shown(process.start),
                                shown(process.end), process.began_with_exec ? "exec " : "", process.command_line));
  }
  EXPECT_EQ(lines, (Lines{"5 under 1 ?-? make -j", "7 under 5 100-200 make -j", "7 under 5 200-400 exec sh -c cc",
                          "8 under 7 300-320 sh -c cc", "7 under 5 400-600 exec cc"}));

  const profile::Profile plain = loaded(builder, {});
  EXPECT_TRUE(plain.processes.empty());
  EXPECT_THAT(samples_by_process(plain), testing::ElementsAre(testing::Pair(" under -1", 13)));
}

}  // namespace
}  // namespace scorch::ingest
