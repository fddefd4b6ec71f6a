#include "apps/top/decay.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "base/hash_map.h"
#include "model/profile/builder.h"

namespace scorch::top {
namespace {

using profile::Entry;
using profile::LocationId;
using profile::Profile;

constexpr uint64_t decay_divisor = 8;
constexpr Nanoseconds least_faded_wait = 50'000;

void copy_entries(const Profile& from, std::span<const Entry> entries, profile::Builder& builder) {
  IdVector<LocationId, std::optional<LocationId>> copies;
  copies.resize(from.locations.size());
  std::vector<LocationId> stack;
  for (Entry entry : entries) {
    stack.clear();
    from.walk_stack(entry, [&](LocationId id) {
      std::optional<LocationId>& copy = copies[id];
      if (!copy) copy = builder.location(from, id);
      stack.push_back(*copy);
    });
    entry.thread = builder.thread(from.threads[entry.thread]);
    // No attribute of a live sample is a location, so they need no translation.
    for (const auto& [name, value] :
         from.attributes.list(std::exchange(entry.attributes, profile::AttributeSetId::none))) {
      entry.attributes = builder.attributes().with(entry.attributes, name, value);
    }
    builder.add(entry, stack);
  }
}

void copy_name_problems(const Profile& earlier, const Profile& fresh, Profile& sum) {
  HashMap<std::string_view, std::string_view> problems;
  for (const Profile* part : {&earlier, &fresh}) {
    for (const auto& [module, problem] : part->health.name_problems) {
      problems[part->modules[module].path] = problem;
    }
  }
  sum.health.name_problems.clear();
  for (const ModuleId id : sum.modules.ids()) {
    const auto found = problems.find(sum.modules[id].path);
    if (found != problems.end()) sum.health.name_problems.emplace_back(id, found->second);
  }
}

}  // namespace

std::vector<Entry> decayed_entries(const Profile& profile, uint64_t round) {
  std::vector<Entry> entries = profile.entries;
  std::ranges::stable_sort(entries, {}, [&](const Entry& entry) {
    return std::tuple(entry.event, profile.locations[entry.leaf].symbol, entry.leaf);
  });
  // Each round starts at another sample. Since 3 and the divisor have no common factor, even a lone sample is dropped
  // within eight rounds.
  uint64_t passed = round * 3 % decay_divisor;
  for (Entry& entry : entries) {
    profile::Weight& weight = entry.weight;
    if (has_waits(profile.events[entry.event].kind)) {
      // One sample may be all of a thread's time, so it fades and is not dropped at once.
      weight = {weight.samples - weight.samples / decay_divisor, weight.period - weight.period / decay_divisor};
      if (weight.period < least_faded_wait) weight = {};
      continue;
    }
    passed += weight.samples;
    const uint64_t dropped = passed / decay_divisor;
    passed %= decay_divisor;
    if (dropped == 0) continue;
    weight.period -=
        weight.period / weight.samples * dropped + weight.period % weight.samples * dropped / weight.samples;
    weight.samples -= dropped;
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.weight.samples == 0; });
  return entries;
}

Profile combined(const Profile& earlier, std::span<const Entry> entries, const Profile& fresh) {
  profile::Builder builder(fresh.detail);
  for (const profile::Event& event : fresh.events) {
    builder.event(event);
  }
  copy_entries(fresh, fresh.entries, builder);
  copy_entries(earlier, entries, builder);
  Profile sum = std::move(builder).finish();
  canonicalize(sum);

  sum.metadata = fresh.metadata;
  if (!entries.empty()) {
    sum.metadata.first_sample = earlier.metadata.first_sample;
    sum.metadata.last_sample = std::max(earlier.metadata.last_sample, fresh.metadata.last_sample);
  }
  sum.health = fresh.health;
  sum.health.lost_samples += earlier.health.lost_samples;
  sum.health.throttles += earlier.health.throttles;
  sum.health.is_thinned |= earlier.health.is_thinned;
  copy_name_problems(earlier, fresh, sum);
  return sum;
}

}  // namespace scorch::top
