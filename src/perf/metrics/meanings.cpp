#include "perf/metrics/meanings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace scorch::metrics {
namespace {

// The notable percentages are those at which Intel's own tools flag a share.
// clang-format off
constexpr auto all_meanings = std::to_array<Meaning>({
    {"ipc", "IPC", "", "", "Instructions per cycle"},

    {"frontend_bound", "Frontend", topdown_level_1, "%", "Slots that were empty for lack of instructions",
     "", 15, "slots wait for instructions", "scorch record -M cache,tlb"},
    {"fetch_latency", "FetchLat", topdown_level_2, "%", "Slots in cycles when nothing at all was fetched",
     "frontend_bound", 0, "slots wait for code to be fetched", "scorch record -M cache,tlb"},
    {"fetch_bandwidth", "FetchBw", topdown_level_2, "%", "Slots that slow decoding left empty",
     "frontend_bound", 0, "slots wait for code to be decoded", "scorch annotate, for long or unaligned loops"},
    {"bad_speculation", "BadSpec", topdown_level_1, "%", "Slots whose work was thrown away",
     "", 15, "slots do work that is thrown away", "scorch record -M branch"},
    {"branch_mispredicts", "Mispred", topdown_level_2, "%", "Slots lost to mispredicted branches",
     "bad_speculation", 0, "slots are lost to mispredicted branches", "scorch record -e branch-misses"},
    {"machine_clears", "Clears", topdown_level_2, "%", "Slots lost to other flushes of the pipeline",
     "bad_speculation", 0, "slots are lost to flushes of the pipeline", "scorch record --mem, for shared cache lines"},
    {"backend_bound", "Backend", topdown_level_1, "%", "Slots that the execution units could not take",
     "", 20, "slots wait for data or execution units", "scorch record -M cache,tlb"},
    {"memory_bound", "Memory", topdown_level_2, "%", "Slots that waited for loads and stores",
     "backend_bound", 0, "slots wait for memory", "scorch record --mem"},
    {"core_bound", "Core", topdown_level_2, "%", "Slots that waited for execution units or for each other's results",
     "backend_bound", 0, "slots wait for execution units", "scorch annotate, for divisions and chains of results"},
    {"retiring", "Retiring", topdown_level_1, "%", "Slots that did useful work",
     "", 70, "slots do useful work", "scorch annotate, to do less of it"},
    {"heavy_operations", "Heavy", topdown_level_2, "%", "Useful slots of microcoded or other long instructions",
     "retiring", 0, "slots go to long or microcoded instructions", "scorch annotate"},
    {"light_operations", "Light", topdown_level_2, "%", "Useful slots of all other instructions",
     "retiring", 0, "slots do useful work", "scorch annotate, to do less of it"},
    {"smt_contention", "SMT", topdown_level_1, "%", "Slots that the core's other thread took",
     "", 20, "slots go to the core's other thread", "taskset, to give it a core of its own"},

    {"frontend_stalls", "FeStall", stalls_set, "%", "Cycles that stalled for lack of instructions",
     "", 15, "cycles wait for instructions", "scorch record -M cache,tlb,branch"},
    {"backend_stalls", "BeStall", stalls_set, "%", "Cycles that stalled for data or execution units",
     "", 20, "cycles wait for data or execution units", "scorch record -M cache,tlb"},

    {"branch_mpki", "BrMPKI", "branch", "", "Mispredicted branches per thousand instructions"},
    {"branch_miss_rate", "BrMiss", "branch", "%", "Branches that were mispredicted"},
    {"l1d_mpki", "L1dMPKI", "cache", "", "Misses of the first data cache per thousand instructions"},
    {"l1i_mpki", "L1iMPKI", "cache", "", "Misses of the instruction cache per thousand instructions"},
    {"l2_mpki", "L2MPKI", "cache", "", "Misses of the second cache per thousand instructions"},
    {"llc_mpki", "LlcMPKI", "cache", "", "Misses of the last cache per thousand instructions"},
    {"dtlb_mpki", "dTlbMPKI", "tlb", "", "Page walks for data per thousand instructions"},
    {"itlb_mpki", "iTlbMPKI", "tlb", "", "Page walks for code per thousand instructions"},
    {"memory_bandwidth", "MemGB/s", "memory", "GB/s", "Reads and writes of memory, by the whole system"},
});
// clang-format on

}  // namespace

std::span<const Meaning> meanings() {
  return all_meanings;
}

const Meaning* meaning_of(std::string_view name) {
  const auto* found = std::ranges::find(all_meanings, name, &Meaning::name);
  return found == all_meanings.end() ? nullptr : found;
}

double shown_value(const records::Metric& metric, double result) {
  return metric.is_share() ? 100 * std::clamp(result, 0.0, 1.0) : result;
}

std::string value_text(double shown, bool is_share) {
  if (is_share) return fmt::format("{:.1f}%", shown);
  const double size = std::abs(shown);
  if (size >= 1e8 || (size < 0.1 && size > 0)) return fmt::format("{:.2g}", shown);
  return fmt::format("{:.{}f}", shown, size < 1000 ? 2 : 0);
}

std::optional<Verdict> verdict_on(std::span<const ShownValue> values) {
  const auto largest = [&](const auto& qualifies) {
    const ShownValue* best = nullptr;
    for (const ShownValue& shown : values) {
      const Meaning* meaning = meaning_of(shown.name);
      if (meaning == nullptr || meaning->finding.empty() || !qualifies(*meaning, shown.value)) continue;
      if (best == nullptr || shown.value > best->value) best = &shown;
    }
    return best;
  };
  const ShownValue* whole = largest(
      [](const Meaning& meaning, double value) { return meaning.parent.empty() && value >= meaning.notable_percent; });
  const ShownValue* part = largest([&](const Meaning& meaning, double value) {
    return whole != nullptr && meaning.parent == whole->name && value > whole->value / 2;
  });
  const ShownValue* chosen = part != nullptr ? part : whole;
  if (chosen == nullptr) return std::nullopt;
  const Meaning& meaning = *meaning_of(chosen->name);
  return Verdict{meaning.name, fmt::format("{:.0f}% of its {}", chosen->value, meaning.finding), meaning.next_step};
}

}  // namespace scorch::metrics
