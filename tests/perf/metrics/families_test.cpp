// The data files, against what vendors, perf and libpfm4 have published.
#include <dlfcn.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/fake_machine.h"
#include "perf/metrics/expansion.h"
#include "perf/metrics/meanings.h"
#include "support/needs.h"
#include "support/results.h"

namespace scorch::metrics {
namespace {

using test::must;
using Words = std::vector<std::string>;

std::vector<Words> lines_of_fixture(const std::string& name) {
  const std::string text = must(read_file(test::source_path("tests/fixtures/metrics/" + name)));
  std::vector<Words> lines;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (!words.empty() && !line.starts_with('#')) lines.emplace_back(words.begin(), words.end());
  }
  return lines;
}

struct PublishedCase {
  std::string source;
  std::string cpu;
  Facts facts;
  std::map<std::string, double> counts;

  double value_of(std::span<const Family> families, const std::string& name) {
    facts.has_event = [this](const std::string& event) { return counts.contains(event); };
    const Family family = family_of_core(families, cpu);
    const Formula formula = must(Expander(family.definitions, facts).expand(name));
    std::vector<Amount> amounts;
    for (const std::string& event : formula.events()) {
      amounts.push_back({counts[event]});
    }
    return shown_value({.unit = std::string(meaning_of(name)->unit)}, formula.evaluate(amounts).value());
  }
};

TEST(Families, GiveThePublishedResults) {
  const std::vector<Family> families = must(built_in_families());
  PublishedCase current;
  size_t results = 0;
  for (const Words& words : lines_of_fixture("published.txt")) {
    const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
    if (words[0] == "source") current = {.source = fmt::format("{}", fmt::join(words, " "))};
    if (words[0] == "cpu") current.cpu = words[1];
    if (words[0] == "facts") current.facts.conditions = {has("smt"), has("whole_cores"), has("counting")};
    if (words[0] == "pmu_slots") current.facts.pmu_slots = std::stoull(words[1]);
    if (words[0] == "count") current.counts[words[1]] = std::stod(words[2]);
    if (words[0] != "expect") continue;
    ++results;
    EXPECT_NEAR(current.value_of(families, words[1]), std::stod(words[2]), std::stod(words[3]))
        << words[1] << " of " << current.source;
  }
  EXPECT_GT(results, 90U);
}

TEST(Families, EachHasTheFirstLevelBothWays) {
  const std::vector<Family> families = must(built_in_families());
  for (const char* cpu : {"intel-6-55/cpu", "intel-6-6a/cpu", "intel-6-8f/cpu", "intel-6-97/cpu_core",
                          "intel-6-97/cpu_atom", "intel-6-aa/cpu_atom", "intel-6-bd/cpu_core", "intel-6-bd/cpu_atom",
                          "amd-19-11/cpu", "amd-1a-02/cpu", "arm-41-d49-r0p2/armv8", "arm-41-d4f-r0p0/armv8"}) {
    const Family family = family_of_core(families, cpu);
    for (const bool counting : {false, true}) {
      const auto has_event = [&](const std::string& event) { return counting || !event.starts_with("topdown-"); };
      Expander expander(family.definitions, {.conditions = {.counting = counting}, .has_event = has_event});
      for (const char* name : {"ipc", "frontend_bound", "bad_speculation", "backend_bound", "retiring"}) {
        EXPECT_EQ(test::error_of(expander.expand(name)), "no error") << name << " on " << cpu;
      }
    }
  }
  EXPECT_EQ(family_of_core(families, "amd-19-01/cpu").name, "generic");
  EXPECT_EQ(family_of_core(families, "arm-41-d49-r0p2/armv8").name, "neoverse-n2-early");
  EXPECT_EQ(family_of_core(families, "arm-41-d49-r0p3/armv8").name, "neoverse-n2");
}

/// libpfm4's `pfm_perf_encode_arg_t`, whose header clashes with the kernel's.
struct PfmArguments {
  perf_event_attr* attr = nullptr;
  char** full_name = nullptr;
  size_t size = sizeof(PfmArguments);
  std::array<int, 4> results{};
};

TEST(Families, EncodeTheirEventsAsLibpfmDoes) {
  SKIP_WITHOUT(x86_64());
  SKIP_WITHOUT(library("libpfm.so.4"));
  setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
  void* library = dlopen("libpfm.so.4", RTLD_NOW);
  ASSERT_EQ(reinterpret_cast<int (*)()>(dlsym(library, "pfm_initialize"))(), 0);
  const auto encode =
      reinterpret_cast<int (*)(const char*, int, int, void*)>(dlsym(library, "pfm_get_os_event_encoding"));
  const test::FakeMachine machine;
  machine.add_core("cpu", 4, {{"format/any", "config:21"}, {"format/inv", "config:23"}});
  machine.add_pmu("armv8", 9, {{"format/event", "config:0-15"}});

  std::map<std::pair<std::string, std::string>, std::string> evidence;
  for (const Words& words : lines_of_fixture("encodings.txt")) {
    evidence[{words[0], words[1]}] = words[2];
  }
  for (const Family& family : must(built_in_families())) {
    for (const auto& [name, terms] : family.events) {
      const std::string& other_name = evidence[{family.name, name}];
      ASSERT_NE(other_name, "") << name << " of " << family.name << " has no line in encodings.txt";
      const char* pmu = family.name.starts_with("neoverse") ? "armv8" : "cpu";
      const uint64_t ours =
          must(kernel::parse_events(fmt::format("{}/{}/", pmu, terms), machine.roots())).front().attr.config;
      if (other_name == "table") continue;
      constexpr int all_levels = 9;
      constexpr int for_perf_events = 1;
      std::array<perf_event_attr, 4> room{};
      PfmArguments arguments{.attr = room.data()};
      ASSERT_EQ(encode(other_name.c_str(), all_levels, for_perf_events, &arguments), 0) << other_name;
      // The kernel sets the bits for levels, interrupts and enabling itself.
      EXPECT_EQ(ours, room[0].config & ~uint64_t{0x530000}) << other_name;
    }
  }
}

}  // namespace
}  // namespace scorch::metrics
