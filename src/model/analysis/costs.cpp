#include "model/analysis/costs.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "base/hash_map.h"
#include "model/analysis/grouping.h"
#include "model/analysis/heap_estimates.h"

namespace scorch::analysis {
namespace {

/// The kernel cuts a thread's name, which starts as its program's, to this length.
constexpr size_t longest_comm = 15;

std::string matching_text(const profile::Profile& profile, const Key& key, const KeyValues& values,
                          const Renames& renames) {
  const auto renamed = [&](const std::string& name) { return renames.contains(name) ? renames.at(name) : name; };
  if (key.definition().aspect == Aspect::function) {
    const profile::Function& function = key.function(profile, values);
    if (!function.named) return unnamed_code_in(renamed(profile.modules[function.module].name));
  }
  std::string text = key.text(profile, values);
  if (key.definition().aspect == Aspect::binary || key.name() == profile::attribute::data_module) return renamed(text);
  if (key.name() == "comm") {
    for (const auto& [from, to] : renames) {
      if (from.substr(0, longest_comm) == text) return to.substr(0, longest_comm);
    }
  }
  return text;
}

/// Groups under their names: those that are called the same become one.
struct NamedGroups {
  NamedGroups(const profile::Profile& profile, const Keys& keys, bool of_code, const std::vector<KeyValues>& groups,
              const Renames& renames) {
    HashMap<RowName, uint32_t> known;
    for (const KeyValues& values : groups) {
      RowName name(keys.size());
      for (size_t index = 0; index < keys.size(); ++index) {
        if (keys[index].describes_code() == of_code) name[index] = matching_text(profile, keys[index], values, renames);
      }
      const auto [place, is_new] = known.try_emplace(name, static_cast<uint32_t>(names.size()));
      if (is_new) names.push_back(std::move(name));
      of_group.push_back(place->second);
    }
  }

  std::vector<uint32_t> of_group;
  /// Keys of the other kind are empty.
  std::vector<RowName> names;
};

/// A target without a name shows as its address, which two binaries can share, but its row is named after the binary.
Keys with_binaries_of_targets(Keys keys) {
  const auto is_target_function = [](const Key& key) {
    return key.definition().aspect == Aspect::function && !key.describes_code();
  };
  if (std::ranges::any_of(keys, is_target_function)) keys.push_back(Key::named("dso").at(Key::BranchEnd::target));
  return keys;
}

using FunctionsByBinary = std::map<std::string_view, std::set<std::string_view>>;

FunctionsByBinary functions_by_binary(const profile::Profile& profile) {
  FunctionsByBinary binaries;
  for (const profile::Location& location : profile.locations) {
    const profile::Function& function = profile.functions[location.symbol];
    const Module& module = profile.modules[function.module];
    if (module.kind != ModuleKind::file && module.kind != ModuleKind::jit) continue;
    std::set<std::string_view>& names = binaries[module.name];
    if (function.named) names.insert(function.symbol);
  }
  return binaries;
}

}  // namespace

Cost cost_of(const profile::Profile& profile, const profile::Entry& entry) {
  const Weight& weight = entry.weight;
  const profile::Event& event = profile.events[entry.event];
  if (profile.measure(entry, profile::Measure::block_size)) {
    return {weight.samples, weight.period, static_cast<__uint128_t>(HeapEstimate::of(profile, entry).variance)};
  }
  const uint64_t amount = event.total.period > 0 ? weight.period : weight.samples;
  const __uint128_t squares = __uint128_t{amount} * amount / std::max<uint64_t>(weight.samples, 1);
  // The branches of one sample come and go together. At worst they all lie in one row, and count as one large sample.
  return {weight.samples, amount, squares * event.largest_cluster};
}

std::string unnamed_code_in(const std::string& binary) {
  return binary.starts_with('[') ? binary : '[' + binary + ']';
}

Costs gather_costs(const profile::Profile& profile, EventId event, const Keys& keys, bool children,
                   const Renames& renames) {
  const SampleGroups samples = group_samples(profile, {event}, with_binaries_of_targets(keys));
  const CodeGroups code(profile, keys, classify_functions(profile, false));
  const NamedGroups sample_names(profile, keys, false, samples.values, renames);
  const NamedGroups code_names(profile, keys, true, code.values(), renames);

  Costs costs;
  HashMap<std::tuple<uint32_t, profile::LocationId, profile::StackId>, Cost> stacks;
  for (size_t index = 0; index < profile.entries.size(); ++index) {
    if (samples.of_entry[index] == SampleGroups::unselected) continue;
    const profile::Entry& entry = profile.entries[index];
    const Cost cost = cost_of(profile, entry);
    const profile::StackId callers = children ? entry.callers : profile::StackId::none;
    stacks[{sample_names.of_group[samples.of_entry[index]], entry.leaf, callers}] += cost;
    costs.total += cost;
  }

  HashMap<std::pair<uint32_t, uint32_t>, Cost> rows;
  std::vector<const Cost*> last_counted(code_names.names.size());
  for (const auto& stack : stacks) {
    const profile::Entry entry{.leaf = std::get<1>(stack.first), .callers = std::get<2>(stack.first)};
    profile.walk_stack(entry, [&](profile::LocationId location) {
      for (uint32_t frame = 0; frame < (children ? profile.locations[location].frame_count : 1); ++frame) {
        const uint32_t name = code_names.of_group[code.of(location, frame)];
        if (std::exchange(last_counted[name], &stack.second) == &stack.second) continue;
        rows[{std::get<0>(stack.first), name}] += stack.second;
      }
    });
  }

  for (const auto& [groups, cost] : rows) {
    RowName name = sample_names.names[groups.first];
    for (size_t index = 0; index < name.size(); ++index) {
      name[index] += code_names.names[groups.second][index];
    }
    costs.rows.emplace(std::move(name), cost);
  }
  return costs;
}

Renames find_renamed_binaries(const profile::Profile& before, const profile::Profile& after) {
  const FunctionsByBinary old_binaries = functions_by_binary(before);
  FunctionsByBinary new_binaries = functions_by_binary(after);
  Renames renames;
  for (const auto& [old_name, old_functions] : old_binaries) {
    if (new_binaries.contains(old_name)) continue;
    std::string_view best;
    size_t most_shared = 0;
    for (const auto& candidate : new_binaries) {
      if (old_binaries.contains(candidate.first)) continue;
      // Every program has these.
      const auto is_shared = [&](std::string_view name) {
        return name != "main" && name != "_start" && candidate.second.contains(name);
      };
      const auto shared = static_cast<size_t>(std::ranges::count_if(old_functions, is_shared));
      if (shared > most_shared && 2 * (shared + 1) >= std::min(old_functions.size(), candidate.second.size())) {
        best = candidate.first;
        most_shared = shared;
      }
    }
    if (most_shared == 0) continue;
    renames.emplace(old_name, best);
    new_binaries.erase(best);
  }
  return renames;
}

}  // namespace scorch::analysis
