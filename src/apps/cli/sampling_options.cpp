#include "apps/cli/sampling_options.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>

#include "apps/cli/messages.h"
#include "base/lists.h"
#include "base/quantities.h"
#include "base/text.h"
#include "perf/kernel/core_kinds.h"
#include "perf/kernel/event_groups.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/open_event.h"
#include "perf/kernel/ring.h"
#include "sources/capture/event_choice.h"
#include "sources/capture/metric_events.h"
#include "sources/capture/precise_events.h"

namespace scorch::cli {
namespace {

using capture::CaptureOptions;
using capture::StackMode;

Result<> add_frequency(const std::string& value, SamplingOptions& options) {
  uint64_t frequency = capture::highest_frequency;
  if (const std::string text = lower_case(value); text != "max") {
    SCORCH_ASSIGN(frequency,
                  parse_count(text.ends_with("hz") ? value.substr(0, value.size() - 2) : value, 1, UINT32_MAX));
  }
  options.rates.push_back({.lists_before = options.event_lists.size(), .frequency = frequency});
  return {};
}

Result<> add_period(const std::string& value, SamplingOptions& options) {
  SCORCH_ASSIGN(const uint64_t period, parse_count(value, 1, INT64_MAX));
  options.rates.push_back({.lists_before = options.event_lists.size(), .period = period});
  return {};
}

/// Element N is the rate of the Nth -e, and element 0 that of the events which have none of their own.
///
/// A single -F or -c holds for every event wherever it stands, as in perf. Of several, each belongs to the -e before
/// it.
Result<std::vector<RateOption>> rates_by_event_list(const SamplingOptions& options) {
  const auto is_given = [](const RateOption& rate) { return rate.frequency != 0 || rate.period != 0; };
  std::vector<RateOption> rates(options.event_lists.size() + 1);
  const bool in_one_place =
      options.rates.empty() || options.rates.front().lists_before == options.rates.back().lists_before;
  for (const RateOption& rate : options.rates) {
    RateOption& place = rates[in_one_place ? 0 : rate.lists_before];
    if (is_given(place) && (place.period == 0) != (rate.period == 0)) {
      return fail_usage("-F and -c both set the rate: give only one, or one after each -e");
    }
    if (is_given(place)) {
      warn(fmt::format("{} is given twice for the same events, and the last one holds. Put each after its own -e.",
                       rate.period == 0 ? "-F" : "-c"));
    }
    place = rate;
  }
  if (rates.size() > 1 && is_given(rates[0]) && is_given(rates[1])) {
    warn(
        fmt::format("{} takes the -F or -c that follows it. The one before it holds only for events that none follows.",
                    options.event_lists[0]));
  }
  return rates;
}

Result<> set_ring_size(const std::string& value, CaptureOptions& options) {
  constexpr uint64_t largest = uint64_t{1} << 30;
  SCORCH_ASSIGN(const uint64_t amount, parse_size(value));
  const uint64_t unit = std::isdigit(static_cast<unsigned char>(value.back())) != 0 ? kernel::page_size() : 1;
  if (amount > largest / unit) return fail("{} is too large: the most is 1G", value);
  options.ring_bytes = std::bit_ceil(std::max<size_t>(amount * unit, kernel::page_size()));
  return {};
}

Result<> set_call_graph(const std::string& typed, CaptureOptions& options) {
  const std::string value = lower_case(typed);
  options.stack_size = 0;
  if (value.starts_with("dwarf,")) {
    SCORCH_ASSIGN(const uint64_t size, parse_size(value.substr(value.find(',') + 1)));
    if (size > 65536) return fail("{} is too large: the kernel copies at most 64K of a stack", size);
    options.stack_size = std::min(static_cast<uint32_t>((size + 7) / 8 * 8), capture::largest_stack_size);
    options.stacks = StackMode::dwarf;
  } else if (value == "dwarf") {
    options.stacks = StackMode::dwarf;
  } else if (value == "fp") {
    options.stacks = StackMode::frame_pointer;
  } else if (value == "lbr") {
    options.stacks = StackMode::lbr;
  } else if (value == "none" || value == "no") {
    options.stacks = StackMode::none;
  } else {
    return fail("'{}' is not one of dwarf, dwarf,SIZE, fp, lbr and none", typed);
  }
  return {};
}

/// What the event's own term `call-graph` asks for.
Result<std::optional<StackMode>> stacks_of(const kernel::EventSpec& spec) {
  if (spec.call_graph.empty()) return std::nullopt;
  CaptureOptions own;
  if (const Result<> set = set_call_graph(spec.call_graph, own); !set) {
    return fail_usage("call-graph in {}: {}", spec.name, set.error().message);
  }
  return own.stacks;
}

/// Every guide to profiling JIT code says `-k mono` or `-k 1`.
Result<> check_clock(const std::string& value) {
  constexpr std::array<std::string_view, 4> spellings = {"1", "mono", "monotonic", "clock_monotonic"};
  if (std::ranges::find(spellings, lower_case(value)) != spellings.end()) return {};
  return fail("scorch records only on CLOCK_MONOTONIC, not on '{}'", value);
}

struct BranchKind {
  std::string_view name;
  uint64_t bit;
};

constexpr std::array<BranchKind, 19> branch_kinds{{
    {"any", PERF_SAMPLE_BRANCH_ANY},
    {"any_call", PERF_SAMPLE_BRANCH_ANY_CALL},
    {"any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN},
    {"ind_call", PERF_SAMPLE_BRANCH_IND_CALL},
    {"ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP},
    {"call", PERF_SAMPLE_BRANCH_CALL},
    {"cond", PERF_SAMPLE_BRANCH_COND},
    {"stack", PERF_SAMPLE_BRANCH_CALL_STACK},
    {"abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX},
    {"in_tx", PERF_SAMPLE_BRANCH_IN_TX},
    {"no_tx", PERF_SAMPLE_BRANCH_NO_TX},
    {"no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS},
    {"no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES},
    {"save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE},
    {"hw_index", PERF_SAMPLE_BRANCH_HW_INDEX},
    {"priv", PERF_SAMPLE_BRANCH_PRIV_SAVE},
    {"u", PERF_SAMPLE_BRANCH_USER},
    {"k", PERF_SAMPLE_BRANCH_KERNEL},
    {"hv", PERF_SAMPLE_BRANCH_HV},
}};

Result<> set_branch_filter(const std::string& value, CaptureOptions& options) {
  options.branch_filter = 0;
  const std::string names = lower_case(value);
  for (const std::string_view name : split_list(names)) {
    const auto* kind = std::ranges::find(branch_kinds, name, &BranchKind::name);
    if (kind == branch_kinds.end()) return fail("'{}' is not a kind of branch, such as any, any_call or cond", name);
    options.branch_filter |= kind->bit;
  }
  if ((options.branch_filter & ~uint64_t{PERF_SAMPLE_BRANCH_PLM_ALL}) == 0) {
    options.branch_filter |= PERF_SAMPLE_BRANCH_ANY;
  }
  return {};
}

Option option_setting_bits(std::string names, std::string help, uint64_t& target, uint64_t bits) {
  return {.names = std::move(names), .help = std::move(help), .action = Option::OnFlag([&target, bits] {
                                                                target |= bits;
                                                              })};
}

Option option_choosing_bpf(std::string names, std::string help, CaptureOptions& options, capture::BpfUse use) {
  return newer({.names = std::move(names), .help = std::move(help), .action = Option::OnFlag([&options, use] {
                                                                      options.bpf = use;
                                                                    })});
}

Option::OnValue applied_to(CaptureOptions& options, Result<> (*set)(const std::string&, CaptureOptions&)) {
  return [&options, set](const std::string& value) { return set(value, options); };
}

/// A hybrid processor needs one for each kind of core.
std::vector<capture::EventRequest> in_one_group(const std::vector<capture::EventRequest>& requests) {
  std::vector<kernel::EventSpec> specs(requests.size());
  std::ranges::transform(requests, specs.begin(), &capture::EventRequest::spec);
  std::vector<capture::EventRequest> grouped;
  for (kernel::GroupMember& member : kernel::group_by_pmu(specs)) {
    grouped.emplace_back(requests[member.source]).spec = std::move(member.event);
  }
  return grouped;
}

}  // namespace

std::vector<Option> sampling_options(SamplingOptions& options) {
  CaptureOptions& capture = options.capture;
  const auto take_stacks = [&options] {
    options.stacks_given = true;
    if (options.capture.stacks == StackMode::none) options.capture.stacks = StackMode::dwarf;
  };
  const auto choose_stacks = [&options](const std::string& value) {
    options.stacks_given = true;
    return set_call_graph(value, options.capture);
  };
  std::vector<Option> all = event_options("What to sample (default: cycles, or else cpu-clock). See 'scorch list'",
                                          options.event_lists, options.filters);
  std::ranges::move(level_options(options.level), std::back_inserter(all));
  std::ranges::move(metric_options(options.metrics), std::back_inserter(all));
  std::vector<Option> how{
      flag("--group", "Put all events in one group", options.one_group),
      parsed("-F,--freq", "HZ", "Samples a second, or 'max' (default: 999)",
             [&options](const std::string& value) { return add_frequency(value, options); }),
      parsed("-c,--count", "PERIOD", "One sample every PERIOD events. Of several -c or -F, each follows its -e",
             [&options](const std::string& value) { return add_period(value, options); }),
      parsed("-m,--mmap-pages", "SIZE", "Each CPU's ring buffer, in pages or with a unit such as 16M",
             applied_to(capture, set_ring_size)),
      count("-r,--realtime", "PRIORITY", "Read the rings with this SCHED_FIFO priority", capture.realtime_priority, 1,
            99),
      {.names = "-g", .help = "Take call stacks", .action = Option::OnFlag(take_stacks)},
      parsed("--call-graph", "METHOD", "How to take stacks: dwarf[,SIZE], fp, lbr or none", choose_stacks),
      newer(flag("--wall", "Also account for the time that threads are blocked or wait for a CPU", capture.wall)),
      option_choosing_bpf("--bpf", "Fail if BPF cannot be used. It gives deep stacks, and sees short threads", capture,
                          capture::BpfUse::always),
      option_choosing_bpf("--no-bpf", "Sample without BPF, even where it is allowed", capture, capture::BpfUse::never),
      newer(flag("--no-cmdline", "Leave out the arguments of processes, which can hold secrets", capture.command_lines,
                 false)),
      newer(flag("--no-runtimes", "Leave out Python's and Java's functions, and add nothing to NODE_OPTIONS",
                 capture.runtimes, false)),
  };
  std::ranges::move(how, std::back_inserter(all));
  return all;
}

std::vector<Option> sample_content_options(SamplingOptions& options) {
  CaptureOptions& capture = options.capture;
  uint64_t& fields = capture.sample_fields;
  return {
      flag("--off-cpu", "The same as --wall", capture.wall),
      newer(flag("--switch-events", "Record every switch of a thread, for 'scorch script --show-switch-events'",
                 capture.switch_events)),
      flag("--raw-stacks", "Store stack memory, as perf does, and unwind it when reading", capture.raw_stacks),
      flag("--mem", "Sample loads and stores, with IBS or PEBS; without stacks unless -g is given", options.memory),
      option_setting_bits("-d,--data", "Record data addresses and their sources", fields,
                          PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC),
      option_setting_bits("--phys-data", "Record physical data addresses", fields, PERF_SAMPLE_PHYS_ADDR),
      option_setting_bits("-W,--weight", "Record each sample's cost, such as a load's latency", fields,
                          PERF_SAMPLE_WEIGHT_STRUCT),
      option_setting_bits("-R,--raw-samples", "Record the PMU's raw data", fields, PERF_SAMPLE_RAW),
      option_setting_bits("--sample-cpu", "Record the CPU, which is always done", fields, PERF_SAMPLE_CPU),
      option_setting_bits("-T,--timestamp", "Record the time, which is always done", fields, PERF_SAMPLE_TIME),
      parsed("-k,--clockid", "CLOCK", "The clock of sample times, which is always 'monotonic'", check_clock),
      option_setting_bits("-b,--branch-any", "Record the latest taken branches", capture.branch_filter,
                          PERF_SAMPLE_BRANCH_ANY),
      parsed("-j,--branch-filter", "KINDS", "Record only these branches, such as any_call,u",
             applied_to(capture, set_branch_filter)),
  };
}

Result<CaptureOptions> complete_sampling(const SamplingOptions& options, const kernel::EventRoots& roots) {
  CaptureOptions capture = options.capture;
  SCORCH_ASSIGN(std::vector<RateOption> rates, rates_by_event_list(options));
  if (!options.rates.empty()) {
    capture.frequency = rates[0].frequency;
    capture.period = rates[0].period;
  }
  if (capture.raw_stacks && capture.stacks != StackMode::dwarf) {
    return fail_usage("--raw-stacks goes only with --call-graph dwarf");
  }
  if (capture.branch_filter != 0 && capture.stacks == StackMode::lbr) {
    return fail_usage("--call-graph lbr uses the same registers as -b and -j: give only one");
  }
  std::vector<std::string> event_lists = options.event_lists;
  if (options.memory) {
    capture.sample_fields |= capture::memory_fields;
    // Copying stacks would push the program's own data out of the caches.
    if (!options.stacks_given && !capture.raw_stacks && !capture.wall) capture.stacks = StackMode::none;
    if (event_lists.empty()) {
      SCORCH_ASSIGN(event_lists, capture::memory_events(roots));
    }
  }
  if (event_lists.empty() && options.metrics.empty() && options.level == CpuLevel::unknown) return capture;
  capture.falls_back_to_clock = options.metrics.empty() && !options.memory;
  if (event_lists.empty()) event_lists.emplace_back(capture::default_event_name(capture));

  // The events that --mem chose have no rates of their own.
  rates.resize(event_lists.size() + 1);
  std::vector<std::string> filters = options.filters;
  filters.resize(event_lists.size());
  for (size_t list = 0; list < event_lists.size(); ++list) {
    SCORCH_ASSIGN(std::vector<kernel::EventSpec> specs,
                  kernel::parse_events({&event_lists[list], 1}, roots, {&filters[list], 1}));
    kernel::drop_unchosen_core_kinds(specs, capture.target.cpus);
    warn_all(kernel::missing_core_kinds_warnings(specs));
    const RateOption& rate = rates[list + 1];
    for (kernel::EventSpec& spec : specs) {
      if (spec.is_elapsed_time) return fail_usage("{} takes no samples. It is for 'scorch stat'", spec.name);
      SCORCH_ASSIGN(const std::optional<StackMode> stacks, stacks_of(spec));
      kernel::keep_to_level(spec, options.level);
      capture.events.push_back(
          {.spec = std::move(spec), .stacks = stacks, .frequency = rate.frequency, .period = rate.period});
    }
  }
  if (options.one_group) capture.events = in_one_group(capture.events);
  SCORCH_ASSIGN(const std::vector<std::string> warnings, capture::apply_ibs_rules(capture, roots));
  warn_all(warnings);
  SCORCH_ASSIGN(const std::vector<std::string> caveats,
                capture::add_metric_events(options.metrics, roots, options.stacks_given, options.level, capture));
  warn_all(caveats);
  return capture;
}

}  // namespace scorch::cli
