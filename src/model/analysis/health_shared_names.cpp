#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/analysis/health_checks.h"

namespace scorch::analysis::health {
namespace {

/// Below this share of an event's samples, a wrong name changes no conclusion.
constexpr double least_doubtful_share = 0.01;
constexpr size_t most_doubtful_functions = 5;
constexpr uint32_t no_doubt = UINT32_MAX;

/// A function whose name is one of several.
struct DoubtfulFunction {
  profile::FunctionId function{};
  const profile::SharedName* shared = nullptr;
  /// By event: the samples in it or under it.
  std::map<EventId, uint64_t> samples;
  const profile::Entry* last_counted = nullptr;
};

const profile::SharedName* shared_name_at(const profile::Health& health, const CodeAddress& address) {
  const auto end_of = [](const profile::SharedName& shared) { return std::pair(shared.module, shared.last_offset); };
  const auto found =
      std::ranges::lower_bound(health.shared_names, std::pair(address.module, address.offset), {}, end_of);
  const bool covers =
      found != health.shared_names.end() && found->module == address.module && found->first_offset <= address.offset;
  return covers ? &*found : nullptr;
}

/// Fills `doubts`, and gives each location's position in it.
IdVector<profile::LocationId, uint32_t> find_doubts(const profile::Profile& profile,
                                                    std::vector<DoubtfulFunction>& doubts) {
  IdVector<profile::LocationId, uint32_t> positions;
  std::map<profile::FunctionId, uint32_t> by_function;
  for (const profile::Location& location : profile.locations) {
    const profile::SharedName* shared = shared_name_at(profile.health, location.address);
    if (shared == nullptr) {
      positions.add(no_doubt);
      continue;
    }
    const auto [entry, is_new] = by_function.try_emplace(location.symbol, static_cast<uint32_t>(doubts.size()));
    if (is_new) doubts.push_back({.function = location.symbol, .shared = shared});
    positions.add(entry->second);
  }
  return positions;
}

std::vector<DoubtfulFunction> weigh_doubts(const profile::Profile& profile) {
  using profile::StackId;
  std::vector<DoubtfulFunction> doubts;
  const IdVector<profile::LocationId, uint32_t> doubt_at = find_doubts(profile, doubts);
  // For each stack, its innermost frame that is in doubt, so that a sample's walk can skip all the other frames.
  IdVector<StackId, StackId> innermost;
  const auto next_from = [&](StackId stack) { return stack == StackId::none ? stack : innermost[stack]; };
  for (const StackId stack : profile.stacks.ids()) {
    innermost.add(doubt_at[profile.stacks[stack].location] != no_doubt ? stack
                                                                       : next_from(profile.stacks[stack].caller));
  }

  for (const profile::Entry& entry : profile.entries) {
    if (profile.is_derived(entry)) continue;
    const auto count = [&](profile::LocationId location) {
      if (doubt_at[location] == no_doubt) return;
      DoubtfulFunction& doubt = doubts[doubt_at[location]];
      if (std::exchange(doubt.last_counted, &entry) != &entry) doubt.samples[entry.event] += entry.weight.samples;
    };
    count(entry.leaf);
    for (StackId at = next_from(entry.callers); at != StackId::none; at = next_from(profile.stacks[at].caller)) {
      count(profile.stacks[at].location);
    }
  }
  return doubts;
}

std::string doubt_text(const profile::Profile& profile, const DoubtfulFunction& doubt, double share) {
  const profile::SharedName& shared = *doubt.shared;
  std::string others = fmt::format("{}", fmt::join(shared.others, ", "));
  if (shared.other_count > shared.others.size()) {
    others += fmt::format(" or {} more", shared.other_count - shared.others.size());
  }
  const Module& module = profile.modules[shared.module];
  const std::string cause =
      module.kind == ModuleKind::jit
          ? fmt::format("{} names the same addresses more than once, and has no times. A jitdump file tells them apart",
                        module.path)
          : fmt::format("they share one copy of identical code in {}. Link with --icf=none to tell them apart",
                        module.name);
  return fmt::format("{} of samples are in or under {}, but may belong to {}: {}.", percent_text(share),
                     profile.functions[doubt.function].name, others, cause);
}

}  // namespace

void check_shared_names(const profile::Profile& profile, Findings& findings) {
  if (profile.health.shared_names.empty()) return;
  const std::vector<DoubtfulFunction> doubts = weigh_doubts(profile);
  for (const EventId event : findings.sampled_events()) {
    std::vector<std::pair<double, const DoubtfulFunction*>> hot;
    for (const DoubtfulFunction& doubt : doubts) {
      const auto found = doubt.samples.find(event);
      const double share = found == doubt.samples.end() ? 0 : ratio(found->second, profile.events[event].total.samples);
      if (share >= least_doubtful_share) hot.emplace_back(share, &doubt);
    }
    std::ranges::stable_sort(hot, std::greater(), &std::pair<double, const DoubtfulFunction*>::first);
    for (size_t rank = 0; rank < std::min(hot.size(), most_doubtful_functions); ++rank) {
      std::string text = doubt_text(profile, *hot[rank].second, hot[rank].first);
      if (rank + 1 == most_doubtful_functions && hot.size() > most_doubtful_functions) {
        text += fmt::format(" The names of {} more hot functions are in doubt too.", hot.size() - rank - 1);
      }
      findings.add(event, Finding::Kind::missing_names, text);
    }
  }
}

}  // namespace scorch::analysis::health
