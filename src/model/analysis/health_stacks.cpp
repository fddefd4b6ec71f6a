// Warns of stacks that end before their root.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "model/analysis/health_checks.h"
#include "model/analysis/stack_advice.h"

namespace scorch::analysis::health {
namespace {

// Below these shares, a fault changes no conclusion and a warning would only teach people to skip warnings.
constexpr double least_cut_share = 0.005;
constexpr double least_unrooted_share = 0.5;
/// Of the cut stacks.
constexpr double least_share_of_a_cause = 0.1;
constexpr double nearly_all = 0.95;

/// The marks of each entry's functions, all together. `mark_of` gives a function's bits.
template <class MarkOf>
std::vector<uint8_t> marks_of_entries(const profile::Profile& profile, MarkOf mark_of) {
  IdVector<profile::FunctionId, uint8_t> of_function;
  for (const profile::Function& function : profile.functions) {
    of_function.add(mark_of(function));
  }
  std::vector<uint8_t> of_location(profile.locations.size());
  std::ranges::transform(profile.locations, of_location.begin(),
                         [&](const profile::Location& location) { return of_function[location.symbol]; });
  // The first stands for no stack, whose id is one below 0.
  std::vector<uint8_t> of_stack(profile.stacks.size() + 1);
  const auto marks = [own = of_location.data(), outer = of_stack.data()](profile::LocationId location,
                                                                         profile::StackId caller) {
    return static_cast<uint8_t>(own[raw(location)] | outer[raw(caller) + 1]);
  };
  std::ranges::transform(profile.stacks, of_stack.begin() + 1,
                         [=](const profile::StackNode& node) { return marks(node.location, node.caller); });
  std::vector<uint8_t> of_entry(profile.entries.size());
  std::ranges::transform(profile.entries, of_entry.begin(),
                         [=](const profile::Entry& entry) { return marks(entry.leaf, entry.callers); });
  return of_entry;
}

/// The samples whose stacks were cut for one cause.
struct CutStacks {
  CutCause cause;
  uint64_t samples = 0;
  std::map<ModuleId, uint64_t> by_last_module;

  std::string advice(const profile::Profile& profile) const {
    const auto most = std::ranges::max_element(by_last_module, {}, [](const auto& item) { return item.second; });
    return advice_on_cut_stacks(profile, cause, most->first);
  }
};

struct CutsOfEvent {
  /// Most samples first.
  std::vector<CutStacks> causes;
  /// The kernel has dropped the old program's stack by then, so no way of recording gets these whole.
  uint64_t in_execve = 0;
};

CutsOfEvent gather_cuts(const profile::Profile& profile, EventId event) {
  const std::vector<uint8_t> in_execve = marks_of_entries(profile, [&](const profile::Function& function) -> uint8_t {
    const bool executes = function.name.find("execve") != std::string_view::npos;
    return executes && profile.modules[function.module].in_kernel() ? 1 : 0;
  });
  const Runtimes runtimes(profile);
  CutsOfEvent cuts;
  for (size_t index = 0; index < profile.entries.size(); ++index) {
    const profile::Entry& entry = profile.entries[index];
    if (entry.event != event || entry.stack_end == records::StackEnd::root) continue;
    if (in_execve[index] != 0) {
      cuts.in_execve += entry.weight.samples;
      continue;
    }
    const profile::Function& last = outermost_function(profile, entry);
    const bool was_unwound =
        entry.stack_end == records::StackEnd::copy_too_short || entry.stack_end == records::StackEnd::no_unwind_rule;
    const CutCause cause{entry.stack_end, was_unwound ? runtimes.of(last, entry) : Runtime::native,
                         was_copied_by_bpf(profile, event)};
    auto stacks = std::ranges::find(cuts.causes, cause, &CutStacks::cause);
    if (stacks == cuts.causes.end()) stacks = cuts.causes.insert(stacks, {.cause = cause});
    stacks->samples += entry.weight.samples;
    stacks->by_last_module[last.module] += entry.weight.samples;
  }
  std::ranges::sort(cuts.causes, {}, &CutStacks::cause);
  std::ranges::stable_sort(cuts.causes, std::greater(), &CutStacks::samples);
  return cuts;
}

std::string advice_on_cuts(const profile::Profile& profile, const profile::Event& event, CutsOfEvent cuts) {
  const uint64_t cut = event.truncated_samples;
  if (cuts.causes.empty() || ratio(cuts.in_execve, cut) >= nearly_all) {
    return "They were taken inside execve, where the old stack is gone, so no option helps. Kernel frames are whole.";
  }
  while (cuts.causes.size() > 1 && ratio(cuts.causes.back().samples, cut) < least_share_of_a_cause) {
    cuts.causes.pop_back();
  }
  std::string advice;
  for (const CutStacks& stacks : cuts.causes) {
    if (!advice.empty()) advice += ' ';
    if (cuts.causes.size() > 1) advice += fmt::format("For {} of them: ", percent_text(ratio(stacks.samples, cut)));
    advice += stacks.advice(profile);
  }
  if (ratio(cuts.in_execve, event.total.samples) < least_cut_share) return advice;
  return fmt::format("{} That will not help the {} of them that were taken inside execve.", advice,
                     percent_text(ratio(cuts.in_execve, cut)));
}

void check_cut_stacks(const profile::Profile& profile, EventId id, Findings& findings) {
  const profile::Event& event = profile.events[id];
  const double share = ratio(event.truncated_samples, event.total.samples);
  if (share < least_cut_share) return;
  findings.add(id, Finding::Kind::cut_stacks,
               fmt::format("{} of stacks end before their root and are marked [truncated], so their outer "
                           "callers count for too little. {}",
                           percent_text(share), advice_on_cuts(profile, event, gather_cuts(profile, id))));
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

void check_frame_pointers(const profile::Profile& profile, EventId event, Findings& findings) {
  const auto& sampling = profile.events[event].sampling;
  if (!profile.detail.stacks || !(sampling ? sampling->frame_pointer_stacks : profile.health.frame_pointer_stacks))
    return;
  constexpr uint8_t in_user_code = 1;
  constexpr uint8_t settled = 2;

  const std::vector<uint8_t> marks = marks_of_entries(profile, [&](const profile::Function& function) -> uint8_t {
    if (profile.modules[function.module].in_kernel()) return 0;
    const bool is_settled = function.module == ModuleId::truncated || is_root_function(function.symbol);
    return is_settled ? in_user_code | settled : in_user_code;
  });

  const auto count_unrooted = [&](const auto& counts) {
    uint64_t samples = 0;
    for (size_t index = 0; index < marks.size(); ++index) {
      const profile::Entry& entry = profile.entries[index];
      if (marks[index] == in_user_code && entry.event == event && counts(entry)) samples += entry.weight.samples;
    }
    return samples;
  };
  const uint64_t unrooted = count_unrooted([](const profile::Entry&) { return true; });
  if (unrooted == 0) return;
  uint64_t user = 0;
  for (size_t index = 0; index < marks.size(); ++index) {
    if (profile.entries[index].event == event && marks[index] != 0) user += profile.entries[index].weight.samples;
  }
  if (ratio(unrooted, user) < least_unrooted_share) return;

  // A wrong frame pointer leads anywhere, so the outermost frame says less here than the sampled one.
  const Runtimes runtimes(profile);
  const uint64_t in_java = count_unrooted([&](const profile::Entry& entry) {
    return runtimes.of(profile.functions[profile.locations[entry.leaf].symbol], entry) == Runtime::java;
  });
  findings.add(event, Finding::Kind::cut_stacks,
               fmt::format("{} of stacks do not reach main or the start of a thread: they follow frame "
                           "pointers, which this code seems to lack. {}",
                           percent_text(ratio(unrooted, user)),
                           advice_on_frame_pointers(2 * in_java > unrooted ? Runtime::java : Runtime::native)));
}

void check_stacks_of_branches(const profile::Profile& profile, Findings& findings) {
  for (const EventId id : profile.events.ids()) {
    const profile::Event& event = profile.events[id];
    const double cut = ratio(event.truncated_samples, event.total.samples);
    if (event.kind != profile::EventKind::branches || cut < least_cut_share) continue;
    findings.add(id, Finding::Kind::cut_stacks,
                 fmt::format("{} of branches stand under [truncated], because their callers could not be worked "
                             "out. Record with -j any,save_type and whole stacks, or give the binaries with --symfs.",
                             percent_text(cut)));
  }
}

}  // namespace

void check_stacks(const profile::Profile& profile, Findings& findings) {
  check_stacks_of_branches(profile, findings);
  for (const EventId event : findings.sampled_events()) {
    if (!profile.events[event].has_stacks) continue;
    check_cut_stacks(profile, event, findings);
    check_frame_pointers(profile, event, findings);
  }
}

}  // namespace scorch::analysis::health
