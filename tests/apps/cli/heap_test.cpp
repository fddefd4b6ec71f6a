// `record --alloc` on programs whose allocations are known. A sum of 20 MB has 2,000 samples at 10 kB, fewer where the
// rate is limited, so 25% is many standard errors.
#include "apps/cli/record_fixture.h"

namespace scorch::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Heap : public RecordScenes {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    SKIP_WITHOUT(x86_64_or_aarch64());
    build_workload(folder_, "heap_scenes.cpp", {"-std=c++20", "-fno-ipa-icf"});
  }

  Finished record(const std::string& arguments, const Arguments& environment = {}) const {
    RunOptions options{.folder = folder_.path(), .environment = environment};
    options.environment.push_back("XDG_CACHE_HOME=" + folder_.path());
    return run(scorch(words_of("record -q --alloc=10K " + arguments)), options);
  }

  double megabytes(const std::string& event, std::string_view symbol, const std::string& flags = "-i perf.data") const {
    const json report = report_of(flags + " --event " + event);
    for (const json& each : report["events"]) {
      if (each["name"] == event) return static_cast<double>(field_of(each, symbol, "total_period")) / 1e6;
    }
    return -1;
  }

  void expect_every_form(const Arguments& environment) const {
    ASSERT_EQ(record("./heap_scenes forms", environment).status, 0);
    const json report = report_of();
    ASSERT_EQ(report["events"][3]["name"], "heap-live");
    // These are the functions' own bytes, so no frame of an allocator is left on top.
    for (const char* name : {"by_malloc", "by_calloc", "by_realloc", "by_memalign", "by_new", "by_aligned_new"}) {
      EXPECT_NEAR(static_cast<double>(field_of(report["events"][3], name, "period")), 20e6, 5e6) << name;
    }
    EXPECT_NEAR(static_cast<double>(field_of(report["events"][1], "churn", "period")), 20e6, 6e6);
    EXPECT_EQ(field_of(report["events"][3], "churn", "period"), 0U);
  }
};

TEST_F(Heap, EveryFormOfAllocationCountsOnce) {
  expect_every_form({});
}

TEST_F(Heap, OtherAllocatorsCountToo) {
  SKIP_WITHOUT(no_sanitizer());
  for (const std::string library : {"libjemalloc.so.2", "libtcmalloc_minimal.so.4"}) {
    if (is_available(needs::library(library))) expect_every_form({"LD_PRELOAD=" + library});
  }
}

TEST_F(Heap, ThePeakTheEndAndAWindowDiffer) {
  ASSERT_EQ(record("./heap_scenes leak 40").status, 0);
  EXPECT_EQ(megabytes("heap-peak", "hoard"), 100);
  EXPECT_EQ(megabytes("heap-peak", "by_malloc"), 0);
  EXPECT_EQ(megabytes("heap-live", "hoard"), 0);
  EXPECT_NEAR(megabytes("heap-live", "by_malloc"), 40, 10);
  const std::string samples = succeed("script --format json --event alloc -S hoard");
  const uint64_t time = json::parse(samples)["time"].get<uint64_t>() + 100'000'000;
  EXPECT_EQ(
      megabytes("heap-live", "hoard", fmt::format("--time ,{}.{:09}", time / 1'000'000'000, time % 1'000'000'000)),
      100);

  const json leak = report_of()["heap"]["live"][0];
  EXPECT_EQ(leak["caller"], "by_malloc");
  EXPECT_THAT(leak["callsite"], testing::StartsWith("heap_scenes.cpp:"));
  EXPECT_NEAR(leak["blocks"], 40'000, 10'000);
  EXPECT_NEAR(leak["bytes"], 40e6, 3 * leak["error"].get<double>());
  EXPECT_THAT(succeed("report --stdio"), testing::StartsWith("# Not freed by the end: "));
  EXPECT_THAT(succeed("export --format folded --event heap-peak"), HasSubstr(";main;hoard 100000000\n"));
  if (is_available(needs::program("perf"))) {
    EXPECT_THAT(output_of(words_of("perf report --stdio"), here()), HasSubstr("of event 'alloc'"));
  }
}

TEST_F(Heap, ABusyThreadGetsFewerSamplesAndTheSameSum) {
  ASSERT_EQ(record("./heap_scenes busy").status, 0);
  EXPECT_NEAR(megabytes("alloc", "huge_churn"), 200'000, 50'000);
  EXPECT_LT(report_of()["events"][1]["samples"], 200'000);
  EXPECT_EQ(megabytes("heap-live", "huge_churn"), 0);
  EXPECT_LT(megabytes("heap-peak", "huge_churn"), 1);
  // The flood does not hide a large block, and neither does a `realloc` that fails.
  EXPECT_EQ(megabytes("heap-live", "leak_once"), 1);
}

TEST_F(Heap, AWindowMayEndBetweenTheLastSampleAndARelease) {
  ASSERT_EQ(record("-e major-faults ./heap_scenes holding").status, 0);
  EXPECT_EQ(megabytes("heap-live", "hoard", "--time 0%-80%"), 100);
  EXPECT_EQ(megabytes("heap-live", "hoard"), 0);
}

TEST_F(Heap, APlugInKeepsItsOwnNewAndTheLoaderItsErrors) {
  build_workload(folder_, "heap_host.c");
  build_workload(folder_, "heap_plug_in.cpp", {"-shared", "-fPIC"});
  EXPECT_EQ(output_of({"./heap_host", "./heap_plug_in"}, here()), "1\nthrown 1 1\n");
  EXPECT_EQ(record("./heap_host ./heap_plug_in").out, "1\nthrown 1 1\n");
}

TEST_F(Heap, StacksAreWholeInThreadsChildrenAndCoroutines) {
  ASSERT_EQ(record("./heap_scenes everywhere").status, 0);
  for (const char* name : {"in_thread", "in_coroutine", "descend"}) {
    EXPECT_EQ(megabytes("heap-live", name), 20) << name;
  }
  const double in_child = megabytes("heap-live", "by_malloc");
  EXPECT_NEAR(in_child, 20, 5);
  EXPECT_NEAR(megabytes("heap-live", "main"), 30 + 20 + in_child, 0.2);
}

TEST_F(Heap, AKilledProgramShowsWhatItHeld) {
  EXPECT_EQ(record("./heap_scenes killed").status, 128 + SIGKILL);
  EXPECT_NEAR(megabytes("heap-live", "by_malloc"), 20, 5);
}

TEST_F(Heap, TheProgramNoticesNothingEvenIfScorchDies) {
  EXPECT_EQ(record("./heap_scenes failures").out, output_of({"./heap_scenes", "failures"}, here()));
  EXPECT_EQ(record("./heap_scenes orphaned").status, 128 + SIGKILL);
  wait_for_file("survived");
  EXPECT_EQ(contents("errors"), "");
}

TEST_F(Heap, DiffFindsANewLeak) {
  record("-o before ./heap_scenes leak 0");
  record("-o after ./heap_scenes leak 20");
  EXPECT_EQ(attempt("diff --event heap-live --fail-above 10 before after").status, 3);
  EXPECT_EQ(attempt("diff --event heap-peak --fail-above 10 before after").status, 0);
}

TEST_F(Heap, PythonsFunctionsHaveTheirOwnAllocations) {
  SKIP_WITHOUT_PROGRAM("python3");
  folder_.write("keep.py",
                "import os, time\nkept = []\n"
                "def small(): kept.append(bytearray(1_000_000))\n"
                "def large(): kept.append(bytearray(3_000_000))\n"
                "time.sleep(1.5)\nfor _ in range(20): small(); large()\nos._exit(0)\n");
  ASSERT_EQ(record("python3 keep.py").status, 0);
  EXPECT_NEAR(megabytes("heap-live", "small"), 20, 2.1);
  EXPECT_NEAR(megabytes("heap-live", "large"), 60, 6.1);
}

TEST_F(Heap, WhatCannotWorkIsRefusedAtOnce) {
  build_workload(folder_, "record_scenes.c", {"-static"});
  EXPECT_THAT(record("./record_scenes busy 1").err, HasSubstr("is linked statically"));
  EXPECT_EQ(record(fmt::format("-p {}", getpid())).status, 2);
  EXPECT_EQ(contents("perf.data"), "absent");
  EXPECT_THAT(record("--alloc=1G env -i ./heap_scenes killed").err, HasSubstr("no allocation was sampled"));
}

}  // namespace
}  // namespace scorch::test
