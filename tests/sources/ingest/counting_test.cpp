// The shortcuts that flat views take must count as the long way does.
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "sources/ingest/loaded.h"
#include "support/binaries.h"
#include "support/programs.h"

namespace scorch::ingest {
namespace {

using test::RecordingBuilder;

std::map<std::string, uint64_t> samples_by_function(const profile::Profile& profile) {
  std::map<std::string, uint64_t> samples;
  for (const profile::Entry& entry : profile.entries) {
    samples[std::string(profile.functions[profile.locations[entry.leaf].symbol].name)] += entry.weight.samples;
  }
  return samples;
}

/// Two samples at every byte of a file.
RecordingBuilder sampled_all_over(const std::string& path) {
  constexpr uint64_t start = 0x10000000;
  const uint64_t size = std::filesystem::file_size(path);
  RecordingBuilder builder;
  builder.comm(7, "app").mmap({.pid = 7,
                               .tid = 7,
                               .start = RuntimeAddress{start},
                               .length = size,
                               .build_id = test::build_id_by_readelf(path),
                               .protection = PROT_READ | PROT_EXEC,
                               .path = path});
  for (uint64_t step = 0; step < 2 * size; ++step) {
    builder.sample(7, {start + step % size});
  }
  return builder;
}

TEST(WholeFunctions, EachGetsTheSamplesOfItsOwnBytes) {
  const test::ScratchFolder folder;
  const std::string program = test::build_workload(folder, "named.c", {"-g0"});
  const RecordingBuilder builder = sampled_all_over(program);
  const profile::Profile by_address = loaded(builder, {});
  const profile::Profile by_function = loaded(builder, {.whole_functions = true});
  EXPECT_LT(by_function.locations.size(), by_address.locations.size());

  const auto samples = samples_by_function(by_function);
  EXPECT_EQ(samples, samples_by_function(by_address));
  for (const char* name : {"main", "local_function", "exported_function"}) {
    EXPECT_EQ(samples.at(name), 2 * test::symbols_by_nm(program).at(name).size) << name;
  }
}

TEST(WholeFunctions, StrippedOnesKeepTheirBounds) {
  const test::ScratchFolder folder;
  const RecordingBuilder builder = sampled_all_over(test::build_workload(folder, "named.c", {"-s"}));
  const auto samples = samples_by_function(loaded(builder, {.whole_functions = true}));
  EXPECT_EQ(samples, samples_by_function(loaded(builder, {})));
  // One unwind rule covers all stubs and their nameless head, which must not swallow them.
  constexpr uint64_t stub_size = 16;
  EXPECT_EQ(samples.at("strlen@plt"), 2 * stub_size);
}

TEST(WholeFunctions, KeepEveryAddressWhereLinesAreWanted) {
  const test::ScratchFolder folder;
  const RecordingBuilder builder = sampled_all_over(test::build_workload(folder, "named.c", {"-g"}));
  EXPECT_EQ(stack_counts(loaded(builder, {.lines = true, .whole_functions = true})), stack_counts(loaded(builder, {})));
}

TEST(SampleRuns, EndAtEveryChangeOfEventThreadLevelNameOrMapping) {
  using Key = std::tuple<uint32_t, Pid, CpuLevel, std::string, std::string>;
  std::map<Key, std::pair<uint64_t, uint64_t>> expected;
  RecordingBuilder builder({RecordingBuilder::event("one"), RecordingBuilder::event("two")});
  std::mt19937 random(5);
  uint32_t event = 0;
  Pid tid = 7;
  CpuLevel level = CpuLevel::user;
  std::map<Pid, std::string> names = {{7, "a"}, {8, "a"}};
  std::string library = "x";
  builder.comm(7, "a").thread(7, 8).mmap(7, 0x1000, 0x1000, "/absent/x");
  for (int step = 0; step < 5000; ++step) {
    const auto change = random() % 40;
    if (change == 0) builder.use_event(event ^= 1);
    if (change == 1) tid = 15 - tid;
    if (change == 2) level = level == CpuLevel::user ? CpuLevel::hypervisor : CpuLevel::user;
    if (change == 3) builder.comm({.pid = 7, .tid = tid, .name = names[tid] = names[tid] == "a" ? "b" : "a"});
    if (change == 4) builder.mmap(7, 0x1000, 0x1000, "/absent/" + (library = library == "x" ? "y" : "x"));
    const uint64_t period = 1 + random() % 100;
    builder.sample(
        {.level = level, .ip = RuntimeAddress{0x1000 + random() % 64}, .pid = 7, .tid = tid, .period = period});
    auto& [samples, periods] =
        expected[{event, tid, level, names[tid], level == CpuLevel::user ? library : "[unknown]"}];
    ++samples;
    periods += period;
  }

  const profile::Profile profile = loaded(builder, {.threads = true});
  decltype(expected) counted;
  for (const profile::Entry& entry : profile.entries) {
    const profile::Thread& thread = profile.threads[entry.thread];
    const Module& module = profile.modules[profile.locations[entry.leaf].address.module];
    auto& [samples, periods] =
        counted[{raw(entry.event), thread.tid, entry.level, std::string(thread.comm), module.name}];
    samples += entry.weight.samples;
    periods += entry.weight.period;
  }
  EXPECT_EQ(counted, expected);
}

TEST(Periods, StayApartOnRequest) {
  RecordingBuilder builder;
  builder.comm(7, "app").mmap(7, 0x1000, 0x1000, "/absent/x");
  for (const uint64_t period : {10U, 10U, 30U, 10U}) {
    builder.sample(7, {0x1000}, period);
  }
  std::vector<profile::Weight> weights;
  for (const profile::Entry& entry : loaded(builder, {.periods = true}, {}, 1).entries) {
    weights.push_back(entry.weight);
  }
  EXPECT_THAT(weights, testing::UnorderedElementsAre(profile::Weight{3, 30}, profile::Weight{1, 30}));
}

TEST(Progress, IsToldWhileAPipeWithTheFileLayoutIsCopied) {
  RecordingBuilder builder;
  const ByteBuffer file = builder.comm(7, "app").sample(7, {0x1000}).bytes();
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  const FileDescriptor reading(ends[0]);
  const FileDescriptor writing(ends[1]);
  test::must(write_all(writing.get(), file));

  // The copy would wait for more, if this did not end the stream.
  std::vector<std::pair<uint64_t, uint64_t>> reports;
  const auto on_progress = [&](uint64_t done, uint64_t total) {
    reports.emplace_back(done, total);
    dup2(reading.get(), writing.get());
  };
  test::must(Recording::open({.path = fmt::format("/proc/self/fd/{}", reading.get()), .on_progress = on_progress}));
  EXPECT_EQ(reports.at(0), std::pair(uint64_t{file.size()}, uint64_t{0}));
}

}  // namespace
}  // namespace scorch::ingest
