#include <gtest/gtest.h>

#include <random>

#include "code/unwind/call_chain.h"
#include "perf/records/runtime_code.h"
#include "sources/ingest/loaded.h"
#include "sources/ingest/sample_stream.h"

namespace scorch::ingest {
namespace {

using records::StackEnd;
using test::RecordingBuilder;

RecordingBuilder app_recording(std::vector<records::Event> events = {RecordingBuilder::event("cpu-clock")}) {
  RecordingBuilder builder(std::move(events));
  builder.mmap(
      {CpuLevel::kernel, -1, 0, RuntimeAddress{0xf000}, 0x1000, 0xf000, {}, {}, 0, 0, "[kernel.kallsyms]_text"});
  builder.comm(7, "app").mmap(7, 0x1000, 0x1000, "/absent/a");
  return builder;
}

void add_chain(RecordingBuilder& builder, CpuLevel level, uint64_t ip, const std::vector<uint64_t>& chain) {
  builder.sample({.level = level,
                  .ip = RuntimeAddress{ip},
                  .pid = 7,
                  .tid = 7,
                  .period = 1,
                  .callchain = Words(std::span(chain))});
}

std::vector<StackEnd> ends_of(const RecordingBuilder& builder) {
  struct Collector : SampleVisitor {
    bool on_sample(const ResolvedSample& sample) override {
      ends.push_back(sample.end);
      return true;
    }
    std::vector<StackEnd> ends;
  } collector;
  const test::ScratchFolder folder;
  Recording recording = test::must(Recording::open({.path = builder.write(folder / "perf.data")}));
  test::must(stream_samples(recording, {}, collector));
  return collector.ends;
}

TEST(Stacks, OnlyReturnAddressesStepBackIntoTheirCall) {
  RecordingBuilder builder = app_recording();
  add_chain(builder, CpuLevel::kernel, 0xf010,
            {PERF_CONTEXT_KERNEL, 0xf010, 0xf020, PERF_CONTEXT_USER, 0x1030, 0x1040});
  // The same outer words, but 0x1030 is now a return address.
  add_chain(builder, CpuLevel::user, 0x1010, {PERF_CONTEXT_USER, 0x1010, 0x1030, 0x1040});
  // A chain without the kernel's part does not repeat the sampled instruction.
  add_chain(builder, CpuLevel::kernel, 0xf010, {PERF_CONTEXT_USER, 0x1030, 0x1040});
  EXPECT_EQ(stack_counts(loaded(builder)),
            (StackCounts{{"app;a+3f;a+30;[kernel.kallsyms]+f01f;[kernel.kallsyms]+f010", 1},
                         {"app;a+3f;a+2f;a+10", 1},
                         {"app;a+3f;a+30;[kernel.kallsyms]+f010", 1}}));
}

/// One sample in the Python function `work`, which native code in `a` evaluates. A second event takes no stacks.
RecordingBuilder python_beside_an_event_without_stacks() {
  constexpr uint64_t without_stacks = RecordingBuilder::default_fields & ~uint64_t{PERF_SAMPLE_CALLCHAIN};
  RecordingBuilder builder =
      app_recording({RecordingBuilder::event("cpu-clock"), RecordingBuilder::event("faults", without_stacks)});
  ByteBuffer code;
  records::append_runtime_code({.number = 0, .function = "work", .file = "app.py"}, code);
  builder.record(records::RecordType::finished_init, records::RecordView(code.data()).body(),
                 records::runtime_code_misc);
  builder.sample(7, {0x1010, raw(records::runtime_address(0)), 0x1021});
  return builder;
}

bool has_function(const profile::Profile& profile, std::string_view name) {
  return std::ranges::count(profile.functions, name, &profile::Function::symbol) > 0;
}

TEST(Stacks, OnlyAMetricsEventWithoutStacksHidesARuntimesFunctions) {
  RecordingBuilder builder = python_beside_an_event_without_stacks();
  EXPECT_TRUE(has_function(loaded(builder), "work"));

  builder.trailer.emplace().notes.metrics.list = {{.name = "rate", .formula = "faults", .events = {{1}}}};
  EXPECT_FALSE(has_function(loaded(builder), "work"));
}

TEST(Stacks, ManyDistinctChainsAreEachKeptOnce) {
  std::mt19937 random(1);
  RecordingBuilder builder = app_recording();
  StackCounts expected;
  std::vector<std::vector<uint64_t>> chains = {{}};
  for (int sample = 0; sample < 8000; ++sample) {
    // A chain shares any number of outer frames with the one before, or with an earlier one. They are outermost first.
    std::vector<uint64_t> chain = random() % 2 == 0 ? chains.back() : chains[random() % chains.size()];
    chain.resize(random() % (chain.size() + 1));
    for (const size_t depth = 8 + random() % 20; chain.size() < depth;) {
      chain.push_back(0x1011 + random() % 3 * 0x10);
    }
    std::string text = "app";
    for (const uint64_t address : chain) {
      text += fmt::format(";a+{:x}", address - 0x1001);
    }
    ++expected[text + ";a+100"];
    chains.push_back(chain);
    chain.push_back(0x1100);
    builder.sample(7, {chain.rbegin(), chain.rend()});
  }

  const profile::Profile alone = loaded(builder, {.stacks = true}, {}, 1);
  ASSERT_GT(alone.stacks.size(), 48U << 10) << "too few for chains to be followed in batches";
  EXPECT_EQ(alone.entries.size(), expected.size());
  EXPECT_EQ(stack_counts(alone), expected);
  EXPECT_EQ(stack_counts(loaded(builder, {.stacks = true}, {}, 5)), expected);
}

TEST(Stacks, EqualChainsDifferOnceAnotherLibraryIsMapped) {
  RecordingBuilder builder = app_recording();
  builder.sample(7, {0x1010, 0x1021}).mmap(7, 0x1000, 0x1000, "/absent/b").sample(7, {0x1010, 0x1021});
  EXPECT_EQ(stack_counts(loaded(builder)), (StackCounts{{"app;a+20;a+10", 1}, {"app;b+20;b+10", 1}}));
}

TEST(Stacks, TheOldProgramIsOnlySeenFromInsideExec) {
  RecordingBuilder builder = app_recording();
  builder.exec(7, "next");
  add_chain(builder, CpuLevel::kernel, 0xf010, {PERF_CONTEXT_KERNEL, 0xf010, PERF_CONTEXT_USER, 0x1030});
  builder.sample(7, {0x1030});
  EXPECT_EQ(stack_counts(loaded(builder)),
            (StackCounts{{"next;a+30;[kernel.kallsyms]+f010", 1}, {"next;[unknown]+0", 1}}));
}

TEST(Stacks, AChainAtTheKernelsLimitIsTruncated) {
  records::Event event = RecordingBuilder::event("cpu-clock");
  event.attr.sample_max_stack = 3;
  RecordingBuilder builder = app_recording({event});
  builder.sample(7, {0x1010, 0x1021}).sample(7, {0x1010, 0x1011, 0x1021});
  const profile::Profile profile = loaded(builder);
  EXPECT_EQ(stack_counts(profile), (StackCounts{{"app;a+20;a+10", 1}, {"app;[truncated]+0;a+20;a+10;a+10", 1}}));
  EXPECT_EQ(ends_of(builder), (std::vector{StackEnd::root, StackEnd::depth_limit}));
  EXPECT_EQ(profile.events[EventId{}].truncated_samples, 1U);
}

TEST(Stacks, AnUnwoundChainIsTruncatedOnlyWhereItIsMarked) {
  records::Event event = RecordingBuilder::event("cpu-clock");
  event.attr.sample_max_stack = unwind::unwound_max_stack;
  RecordingBuilder builder = app_recording({event});
  builder.sample(7, std::vector<uint64_t>(PERF_MAX_STACK_DEPTH, 0x1010));
  builder.sample(7, {0x1010, records::truncated_chain_marker});
  EXPECT_EQ(loaded(builder).events[EventId{}].truncated_samples, 1U);
}

TEST(Stacks, TheNumberOfMarksSaysWhyARecordedStackEnded) {
  records::Event event = RecordingBuilder::event("cpu-clock");
  event.attr.sample_max_stack = unwind::unwound_max_stack;
  // Recordings hold these numbers. The last is one that only a later version could write.
  const std::vector by_marks{
      StackEnd::root,        StackEnd::unexplained,       StackEnd::copy_too_short,        StackEnd::no_unwind_rule,
      StackEnd::depth_limit, StackEnd::branch_stack_full, StackEnd::deferred_part_missing, StackEnd::unexplained};
  using Chain = std::vector<uint64_t>;
  for (Chain chain : {Chain{PERF_CONTEXT_USER, 0x1010}, Chain{PERF_CONTEXT_KERNEL, 0xf010, PERF_CONTEXT_USER}}) {
    RecordingBuilder builder = app_recording({event});
    for (size_t marks = 0; marks < by_marks.size(); ++marks) {
      add_chain(builder, CpuLevel::user, 0x1010, chain);
      chain.push_back(PERF_CONTEXT_USER);
    }
    EXPECT_EQ(ends_of(builder), by_marks);
  }
}

TEST(Stacks, BranchRecordsGiveTheCallers) {
  records::Event event = RecordingBuilder::event("cycles", RecordingBuilder::default_fields | PERF_SAMPLE_BRANCH_STACK);
  event.attr.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER;
  RecordingBuilder builder = app_recording({event});
  const std::vector<uint64_t> calls = {0x1200, 0x1100, 0, 0x1300, 0x11f0, 0};
  builder.sample(
      {.level = CpuLevel::user, .ip = RuntimeAddress{0x1110}, .pid = 7, .tid = 7, .branches = Words(std::span(calls))});
  EXPECT_EQ(stack_counts(loaded(builder)), (StackCounts{{"app;a+300;a+200;a+110", 1}}));

  const std::vector<uint64_t> full(size_t{3} * 32, 0x1200);
  builder.sample({.level = CpuLevel::user, .pid = 7, .tid = 7, .branches = Words(std::span(full))});
  EXPECT_EQ(ends_of(builder), (std::vector{StackEnd::root, StackEnd::branch_stack_full}));
}

TEST(Stacks, ADeferredChainJoinsItsSamplesRoundsLater) {
  records::Event event = RecordingBuilder::event("cpu-clock");
  uint8_t* flags = reinterpret_cast<uint8_t*>(&event.attr.read_format) + 8;
  store_unaligned(flags, load_unaligned<uint64_t>(flags) | uint64_t{1} << 38);
  RecordingBuilder builder = app_recording({event});
  for (const uint64_t cookie : {99U, 99U, 100U}) {
    add_chain(builder, CpuLevel::kernel, 0xf010, {PERF_CONTEXT_KERNEL, 0xf010, unwind::deferred_chain_marker, cookie});
    builder.round().comm(8, "other").round();
  }
  const std::vector<uint64_t> body = {99, 2, 0x1030, 0x1041};
  builder.record(records::RecordType::callchain_deferred, Words(std::span(body)).bytes(), 0, 7);
  EXPECT_EQ(stack_counts(loaded(builder)), (StackCounts{{"app;a+40;a+30;[kernel.kallsyms]+f010", 2},
                                                        {"app;[truncated]+0;[kernel.kallsyms]+f010", 1}}));
  EXPECT_EQ(ends_of(builder), (std::vector{StackEnd::root, StackEnd::root, StackEnd::deferred_part_missing}));
}

}  // namespace
}  // namespace scorch::ingest
