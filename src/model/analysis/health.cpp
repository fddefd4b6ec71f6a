#include "model/analysis/health.h"

#include <algorithm>
#include <array>

#include "base/hash_map.h"
#include "base/text.h"

namespace scorch::analysis {
namespace {

using Findings = std::vector<Finding>;

// Below these shares, a fault changes no conclusion and a warning would only teach people to skip warnings.
constexpr double least_cut_share = 0.005;
constexpr double least_nameless_share = 0.01;
constexpr double least_unrooted_share = 0.5;
constexpr double least_uncovered_share = 0.2;
constexpr Nanoseconds least_uncovered_time = 100'000'000;
constexpr double nearly_all = 0.95;
constexpr size_t most_nameless_modules = 5;

double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent_text(double share) {
  if (share > 0 && share < 0.001) return "under 0.1%";
  return fmt::format("{:.{}f}%", share * 100, share < 0.1 ? 1 : 0);
}

uint64_t kept_samples(const profile::Profile& profile) {
  uint64_t samples = 0;
  for (const profile::Event& event : profile.events) {
    if (!event.derived_from) samples += event.total.samples;
  }
  return samples;
}

void check_losses(const profile::Profile& profile, bool filtered, Findings& findings) {
  const profile::Health& health = profile.health;
  if (health.lost_samples > 0) {
    const double lost = ratio(health.lost_samples, health.lost_samples + kept_samples(profile));
    findings.push_back(
        {Finding::Kind::lost_samples,
         fmt::format("{} {} lost while recording{}. Record with a larger ring (-m) or a lower rate (-F).",
                     with_separators(health.lost_samples), health.lost_samples == 1 ? "sample was" : "samples were",
                     filtered ? "" : " (" + percent_text(lost) + ")")});
  }
  if (health.throttles > 0) {
    findings.push_back({Finding::Kind::throttling,
                        fmt::format("The kernel throttled sampling {} time{}, so busy stretches count for too little. "
                                    "Record at a lower rate (-F), or raise kernel.perf_event_max_sample_rate.",
                                    with_separators(health.throttles), health.throttles == 1 ? "" : "s")});
  }
}

std::string fix_for_cut_stacks(const profile::Health& health) {
  if (health.shortened_stacks > 0) {
    return fmt::format("The recorder shortened {} to keep up: record with a larger ring (-m) or a lower rate (-F).",
                       with_separators(health.shortened_stacks));
  }
  if (health.frame_pointer_stacks) {
    return "They follow frame pointers up to the kernel's limit. Record with --call-graph dwarf, or raise "
           "kernel.perf_event_max_stack if the code has frame pointers and is that deep.";
  }
  constexpr uint32_t near_kernel_limit = 56 << 10;
  if (health.stack_size > 0 && health.stack_size < near_kernel_limit) {
    return fmt::format(
        "Only {} bytes of each stack were copied: record with --call-graph dwarf,65528. "
        "If that does not help, their code has no unwind rules.",
        with_separators(health.stack_size));
  }
  return "They are deeper than the kernel copies, or pass through code without unwind rules or whose binary is "
         "missing, or hold a page that was never written, at which the kernel's copy stops. Build with "
         "-fasynchronous-unwind-tables, or with frame pointers for --call-graph fp.";
}

/// The marks of each entry's functions, all together. `mark_of` gives a function's bits.
template <class MarkOf>
std::vector<uint8_t> marks_of_entries(const profile::Profile& profile, MarkOf mark_of) {
  IdVector<profile::FunctionId, uint8_t> of_function;
  for (const profile::Function& function : profile.functions) {
    of_function.add(mark_of(function));
  }
  IdVector<profile::StackId, uint8_t> of_stack;
  of_stack.reserve(profile.stacks.size());
  const auto marks = [&](profile::LocationId location, profile::StackId caller) {
    const uint8_t outer = caller == profile::StackId::none ? uint8_t{0} : of_stack[caller];
    return static_cast<uint8_t>(outer | of_function[profile.locations[location].symbol]);
  };
  for (const profile::StackNode& node : profile.stacks) {
    of_stack.add(marks(node.location, node.caller));
  }
  std::vector<uint8_t> of_entry;
  of_entry.reserve(profile.entries.size());
  for (const profile::Entry& entry : profile.entries) {
    of_entry.push_back(marks(entry.leaf, entry.callers));
  }
  return of_entry;
}

/// The kernel has dropped the old program's stack by then, so no way of recording gets these whole.
uint64_t samples_cut_in_execve(const profile::Profile& profile) {
  constexpr uint8_t is_cut = 1;
  constexpr uint8_t in_execve = 2;
  const std::vector<uint8_t> marks = marks_of_entries(profile, [&](const profile::Function& function) -> uint8_t {
    if (function.module == ModuleId::truncated) return is_cut;
    const bool executes = function.name.find("execve") != std::string_view::npos;
    return executes && profile.modules[function.module].in_kernel() ? in_execve : 0;
  });
  uint64_t samples = 0;
  for (size_t index = 0; index < marks.size(); ++index) {
    const profile::Entry& entry = profile.entries[index];
    if (marks[index] == (is_cut | in_execve) && !profile.is_derived(entry)) samples += entry.weight.samples;
  }
  return samples;
}

void check_cut_stacks(const profile::Profile& profile, Findings& findings) {
  uint64_t cut = 0;
  uint64_t with_stacks = 0;
  for (const profile::Event& event : profile.events) {
    if (event.derived_from) continue;
    cut += event.truncated_samples;
    if (event.has_stacks) with_stacks += event.total.samples;
  }
  if (ratio(cut, with_stacks) < least_cut_share) return;

  const uint64_t in_execve = std::min(cut, samples_cut_in_execve(profile));
  std::string advice = fix_for_cut_stacks(profile.health);
  if (ratio(in_execve, cut) >= nearly_all) {
    advice = "They were taken inside execve, where the old stack is gone, so no option helps. Kernel frames are whole.";
  } else if (ratio(in_execve, with_stacks) >= least_cut_share) {
    advice = fmt::format("{} That will not help the {} of them that were taken inside execve.", advice,
                         percent_text(ratio(in_execve, cut)));
  }
  findings.push_back({Finding::Kind::cut_stacks,
                      fmt::format("{} of stacks end before their root and are marked [truncated], so their outer "
                                  "callers count for too little. {}",
                                  percent_text(ratio(cut, with_stacks)), advice)});
}

/// Whether a stack that holds this function has come as far out as frame pointers go.
bool is_root_function(std::string_view name) {
  constexpr std::array<std::string_view, 16> roots = {"main",
                                                      "_start",
                                                      "start_thread",
                                                      "__libc_start_main",
                                                      "__libc_start_call_main",
                                                      "clone",
                                                      "__clone",
                                                      "clone3",
                                                      "__clone3",
                                                      "_dl_start",
                                                      "_dl_start_user",
                                                      "thread_start",
                                                      "__start_context",
                                                      "start",
                                                      "runtime.goexit",
                                                      "runtime.mstart"};
  return std::ranges::find(roots, name.substr(0, name.find('@'))) != roots.end() || name.ends_with(".abi0");
}

void check_frame_pointers(const profile::Profile& profile, Findings& findings) {
  if (!profile.health.frame_pointer_stacks || !profile.detail.stacks) return;
  constexpr uint8_t in_user_code = 1;
  constexpr uint8_t settled = 2;

  const std::vector<uint8_t> marks = marks_of_entries(profile, [&](const profile::Function& function) -> uint8_t {
    if (profile.modules[function.module].in_kernel()) return 0;
    const bool is_settled = function.module == ModuleId::truncated || is_root_function(function.name);
    return is_settled ? in_user_code | settled : in_user_code;
  });

  uint64_t user = 0;
  uint64_t unrooted = 0;
  for (size_t index = 0; index < marks.size(); ++index) {
    const profile::Entry& entry = profile.entries[index];
    if (!profile.events[entry.event].has_stacks || profile.is_derived(entry)) continue;
    const uint8_t found = marks[index];
    if (found != 0) user += entry.weight.samples;
    if (found == in_user_code) unrooted += entry.weight.samples;
  }
  if (ratio(unrooted, user) < least_unrooted_share) return;
  findings.push_back({Finding::Kind::cut_stacks,
                      fmt::format("{} of stacks do not reach main or the start of a thread: they follow frame "
                                  "pointers, which this code seems to lack. Record with --call-graph dwarf, or build "
                                  "with -fno-omit-frame-pointer.",
                                  percent_text(ratio(unrooted, user)))});
}

std::string why_nameless(const profile::Profile& profile, ModuleId id) {
  for (const auto& [module, problem] : profile.health.name_problems) {
    if (module == id) return problem.ends_with('.') ? problem : problem + '.';
  }
  const Module& module = profile.modules[id];
  if (module.kind == ModuleKind::jit) return "have the runtime write a perf map or a jitdump file.";
  if (module.in_kernel()) return "run as root, or give --kallsyms or -k.";
  if (module.kind == ModuleKind::file) return "install its debug package, or set DEBUGINFOD_URLS.";
  return "no recorded mapping of code covers these addresses.";
}

void check_names(const profile::Profile& profile, Findings& findings) {
  IdVector<profile::LocationId, uint64_t> at_location;
  at_location.resize(profile.locations.size());
  for (const profile::Entry& entry : profile.entries) {
    if (!profile.is_derived(entry)) at_location[entry.leaf] += entry.weight.samples;
  }
  IdVector<ModuleId, uint64_t> in_module;
  in_module.resize(profile.modules.size());
  for (const profile::LocationId id : profile.locations.ids()) {
    const profile::Function& function = profile.functions[profile.locations[id].symbol];
    if (!function.named) in_module[function.module] += at_location[id];
  }

  // Many processes of one runtime each have their own JIT module, and share one cause.
  struct Nameless {
    std::string name;
    std::string why;
    uint64_t samples = 0;
  };
  std::vector<Nameless> nameless;
  std::vector<ModuleId> modules;
  for (const ModuleId id : profile.modules.ids()) {
    if (in_module[id] > 0 && profile.modules[id].kind != ModuleKind::vdso) modules.push_back(id);
  }
  std::ranges::stable_sort(modules, [&](ModuleId left, ModuleId right) { return in_module[left] > in_module[right]; });
  HashMap<std::string_view, size_t> places;
  for (const ModuleId id : modules) {
    const Module& module = profile.modules[id];
    const std::string_view name = module.kind == ModuleKind::jit ? "JIT code" : std::string_view(module.name);
    const auto [place, is_new] = places.try_emplace(name, nameless.size());
    if (is_new) nameless.push_back({std::string(name), why_nameless(profile, id)});
    nameless[place->second].samples += in_module[id];
  }
  std::ranges::stable_sort(nameless, std::greater(), &Nameless::samples);

  const uint64_t all = kept_samples(profile);
  nameless.resize(std::min(nameless.size(), most_nameless_modules));
  for (const Nameless& item : nameless) {
    if (ratio(item.samples, all) < least_nameless_share) break;
    findings.push_back(
        {Finding::Kind::missing_names, fmt::format("{} of samples are in {} and have no name: {}",
                                                   percent_text(ratio(item.samples, all)), item.name, item.why)});
  }
}

void check_coverage(const profile::Profile& profile, Findings& findings) {
  Nanoseconds covered = 0;
  bool has_clock = false;
  for (const profile::Event& event : profile.events) {
    if (event.kind != profile::EventKind::cpu_time) continue;
    has_clock = true;
    covered += event.total.period;
  }
  const Nanoseconds used = profile.health.target_cpu_time;
  if (!has_clock || used < covered + least_uncovered_time || ratio(used - covered, used) < least_uncovered_share)
    return;

  const bool has_kernel =
      std::ranges::any_of(profile.entries, [](const profile::Entry& entry) { return entry.level == CpuLevel::kernel; });
  findings.push_back(
      {Finding::Kind::uncovered_time,
       fmt::format("The samples cover {:.2f} s of the {:.2f} s of CPU time that the target used. {}",
                   static_cast<double>(covered) / 1e9, static_cast<double>(used) / 1e9,
                   has_kernel
                       ? "Threads that live for less than one period go unseen: record at a higher rate (-F), or "
                         "the whole system (-a)."
                       : "Time in the kernel was not sampled: record without :u, as root or with "
                         "kernel.perf_event_paranoid at 1 or less.")});
}

}  // namespace

std::vector<Finding> check_health(const profile::Profile& profile, bool filtered) {
  Findings findings;
  for (const std::string& warning : profile.health.warnings) {
    findings.push_back({Finding::Kind::damage, warning});
  }
  for (const std::string& warning : profile.health.unmatched_items) {
    findings.push_back({Finding::Kind::unmatched_item, warning});
  }
  check_losses(profile, filtered, findings);
  check_cut_stacks(profile, findings);
  check_frame_pointers(profile, findings);
  check_names(profile, findings);
  if (!filtered) check_coverage(profile, findings);
  return findings;
}

}  // namespace scorch::analysis
