#include "perf/kernel/generic_events.h"

#include <fmt/core.h>

#include <array>
#include <span>

#include "base/text.h"

namespace scorch::kernel {
namespace {

struct NumberedEvent {
  std::string_view name;
  std::string_view alias;
  std::string_view description;
};

// In each of these tables, an entry's position is its number in the kernel's interface.
constexpr std::array<NumberedEvent, 10> hardware_event_names{{
    {"cpu-cycles", "cycles", "Core clock cycles while not halted"},
    {"instructions", "", "Retired instructions"},
    {"cache-references", "", "Cache accesses, usually of the last level"},
    {"cache-misses", "", "Cache misses, usually of the last level"},
    {"branch-instructions", "branches", "Retired branches"},
    {"branch-misses", "", "Mispredicted branches"},
    {"bus-cycles", "", "Cycles of the bus clock"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", "Cycles in which fetch and decode delivered nothing"},
    {"stalled-cycles-backend", "idle-cycles-backend", "Cycles in which execution made no progress"},
    {"ref-cycles", "", "Cycles at the nominal frequency, whatever the actual one"},
}};

constexpr std::array<NumberedEvent, 12> software_event_names{{
    {"cpu-clock", "", "Time, by a timer on each CPU"},
    {"task-clock", "", "Time that a task spent on a CPU"},
    {"page-faults", "faults", "Page faults of every kind"},
    {"context-switches", "cs", "Times that a task left a CPU"},
    {"cpu-migrations", "migrations", "Times that a task moved to another CPU"},
    {"minor-faults", "", "Page faults served from memory"},
    {"major-faults", "", "Page faults that waited for storage"},
    {"alignment-faults", "", "Unaligned accesses that the kernel fixed up"},
    {"emulation-faults", "", "Instructions that the kernel emulated"},
    {"dummy", "", "Counts nothing; carries mappings and task records"},
    {"bpf-output", "", "Data that BPF programs write"},
    {"cgroup-switches", "", "Context switches to a task of another cgroup"},
}};

struct CacheWord {
  /// Comma-separated, the usual one first.
  std::string_view spellings;
  std::string_view description;
  /// For a cache: a bit for each operation that it has.
  unsigned operations = 0;
};

constexpr std::array<CacheWord, 7> cache_units{{
    {"L1-dcache,l1-d,l1d,L1-data", "level 1 data cache", 0b111},
    {"L1-icache,l1-i,l1i,L1-instruction", "level 1 instruction cache", 0b101},
    {"LLC,L2", "last-level cache", 0b111},
    {"dTLB,d-tlb,Data-TLB", "data TLB", 0b111},
    {"iTLB,i-tlb,Instruction-TLB", "instruction TLB", 0b001},
    {"branch,bpu,btb,bpc", "branch predictor", 0b001},
    {"node", "local memory node", 0b111},
}};
constexpr std::array<CacheWord, 3> cache_operations{{
    {"load,loads,read", "Loads"},
    {"store,stores,write", "Stores"},
    {"prefetch,prefetches,speculative-read,speculative-load", "Prefetches"},
}};
constexpr std::array<CacheWord, 2> cache_results{{{"refs,reference,ops,access", "reach"}, {"misses,miss", "miss"}}};

GenericEvent cache_event(size_t unit, size_t operation, size_t result) {
  const std::string_view cache = split(cache_units[unit].spellings, ',')[0];
  const std::vector<std::string_view> verbs = split(cache_operations[operation].spellings, ',');
  return {.name = result == 0 ? fmt::format("{}-{}", cache, verbs[1]) : fmt::format("{}-{}-misses", cache, verbs[0]),
          .alias = {},
          .type = PERF_TYPE_HW_CACHE,
          .config = unit | operation << 8 | result << 16,
          .description = fmt::format("{} that {} the {}", cache_operations[operation].description,
                                     cache_results[result].description, cache_units[unit].description)};
}

bool cache_has_operation(size_t unit, size_t operation) {
  return (cache_units[unit].operations >> operation & 1) != 0;
}

/// Removes one of `words` and its dash from the start of `rest`, and returns its number.
std::optional<size_t> take_cache_word(std::string_view& rest, std::span<const CacheWord> words) {
  for (size_t number = 0; number < words.size(); ++number) {
    for (const std::string_view spelling : split(words[number].spellings, ',')) {
      if (!rest.starts_with(lower_case(spelling) + '-')) continue;
      rest.remove_prefix(spelling.size() + 1);
      return number;
    }
  }
  return std::nullopt;
}

std::optional<GenericEvent> find_cache_event(const std::string& lower_name) {
  const std::string dashed = lower_name + '-';
  std::string_view rest = dashed;
  const std::optional<size_t> unit = take_cache_word(rest, cache_units);
  std::optional<size_t> operation = take_cache_word(rest, cache_operations);
  const std::optional<size_t> result = take_cache_word(rest, cache_results);
  if (!operation) operation = take_cache_word(rest, cache_operations);
  if (!unit || !rest.empty() || !cache_has_operation(*unit, operation.value_or(0))) return std::nullopt;
  return cache_event(*unit, operation.value_or(0), result.value_or(0));
}

std::vector<GenericEvent> numbered_events() {
  std::vector<GenericEvent> events;
  const auto add = [&](uint32_t type, std::span<const NumberedEvent> table) {
    for (size_t number = 0; number < table.size(); ++number) {
      const NumberedEvent& entry = table[number];
      events.push_back(
          {std::string(entry.name), std::string(entry.alias), type, number, std::string(entry.description)});
    }
  };
  add(PERF_TYPE_HARDWARE, hardware_event_names);
  add(PERF_TYPE_SOFTWARE, software_event_names);
  return events;
}

}  // namespace

std::vector<GenericEvent> generic_events() {
  std::vector<GenericEvent> events = numbered_events();
  for (size_t unit = 0; unit < cache_units.size(); ++unit) {
    for (size_t operation = 0; operation < cache_operations.size(); ++operation) {
      if (!cache_has_operation(unit, operation)) continue;
      events.push_back(cache_event(unit, operation, PERF_COUNT_HW_CACHE_RESULT_ACCESS));
      events.push_back(cache_event(unit, operation, PERF_COUNT_HW_CACHE_RESULT_MISS));
    }
  }
  return events;
}

std::optional<GenericEvent> find_generic_event(std::string_view name) {
  if (name.empty()) return std::nullopt;
  const std::string lower_name = lower_case(name);
  for (GenericEvent& event : numbered_events()) {
    if (event.name == lower_name || event.alias == lower_name) return std::move(event);
  }
  return find_cache_event(lower_name);
}

std::optional<uint64_t> parse_raw_event(std::string_view name) {
  if (!name.starts_with('r') && !name.starts_with('R')) return std::nullopt;
  return parse_integer<uint64_t>(name.substr(1), 16);
}

}  // namespace scorch::kernel
