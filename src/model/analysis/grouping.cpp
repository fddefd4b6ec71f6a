#include "model/analysis/grouping.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "base/hash_map.h"
#include "base/text.h"

namespace scorch::analysis {
namespace {

constexpr uint32_t ungrouped = UINT32_MAX;

bool has_symbol_key(const Keys& keys) {
  return std::ranges::any_of(
      keys, [](const Key& key) { return key.aspect() == Aspect::function && !key.definition().sees_inlined; });
}

/// For each module, the first of the same name.
IdVector<ModuleId, ModuleId> classify_modules(const Modules& modules) {
  HashMap<std::string_view, ModuleId> first;
  IdVector<ModuleId, ModuleId> classes;
  for (const ModuleId id : modules.ids()) {
    classes.add(first.try_emplace(modules[id].name, id).first->second);
  }
  return classes;
}

/// Fills `values` with one item per group of threads, and returns each thread's group.
std::vector<uint32_t> group_threads(const profile::Profile& profile, Keys keys, std::vector<KeyValues>& values) {
  std::erase_if(keys, [](const Key& key) { return key.aspect() != Aspect::thread; });
  const auto compare = [&](profile::ThreadId left, profile::ThreadId right) {
    return compare_keys(profile, keys, {.thread = left}, {.thread = right});
  };
  std::vector<profile::ThreadId> order;
  for (const profile::ThreadId id : profile.threads.ids()) {
    order.push_back(id);
  }
  std::stable_sort(order.begin(), order.end(), [&](auto left, auto right) { return std::is_lt(compare(left, right)); });

  std::vector<uint32_t> groups(order.size());
  for (const profile::ThreadId id : order) {
    if (values.empty() || std::is_neq(compare(values.back().thread, id))) values.push_back({.thread = id});
    groups[raw(id)] = static_cast<uint32_t>(values.size() - 1);
  }
  return groups;
}

/// Finds, for a set of attributes, the first set that was equal to it under the keys.
class AttributeClasses {
 public:
  AttributeClasses(const profile::Profile& profile, Keys keys) : profile_(profile), keys_(std::move(keys)) {
    std::erase_if(keys_, [](const Key& key) { return key.aspect() != Aspect::attributes; });
    if (!keys_.empty()) classes_.resize(profile.attributes.size());
  }

  profile::AttributeSetId of(profile::AttributeSetId set) {
    if (keys_.empty()) return profile::AttributeSetId::none;
    std::optional<profile::AttributeSetId>& known = set == profile::AttributeSetId::none ? of_none_ : classes_[set];
    if (known) return *known;
    values_.clear();
    for (const Key& key : keys_) {
      const KeyValue value = key.value(profile_, {.attributes = set});
      values_.emplace_back(value.text, value.number, value.address);
    }
    known = firsts_.try_emplace(values_, set).first->second;
    return *known;
  }

 private:
  using Values = std::vector<std::tuple<std::string_view, int64_t, uint64_t>>;

  const profile::Profile& profile_;
  Keys keys_;
  IdVector<profile::AttributeSetId, std::optional<profile::AttributeSetId>> classes_;
  std::optional<profile::AttributeSetId> of_none_;
  HashMap<Values, profile::AttributeSetId> firsts_;
  Values values_;
};

/// Splits groups of threads by the keys that read the entry itself.
void split_by_entry(const profile::Profile& profile, const Keys& keys, SampleGroups& groups) {
  const bool by_cpu = has_aspect(keys, Aspect::cpu);
  const bool by_time = has_aspect(keys, Aspect::time);
  const bool by_level = has_aspect(keys, Aspect::level);
  const bool by_stack_end = has_aspect(keys, Aspect::stack_end);
  AttributeClasses attributes(profile, keys);

  HashMap<std::tuple<uint32_t, int32_t, Nanoseconds, CpuLevel, records::StackEnd, profile::AttributeSetId>, uint32_t>
      numbers;
  std::vector<KeyValues> finer;
  for (size_t index = 0; index < profile.entries.size(); ++index) {
    uint32_t& group = groups.of_entry[index];
    if (group == SampleGroups::unselected) continue;
    const profile::Entry& entry = profile.entries[index];
    KeyValues values = groups.values[group];
    if (by_cpu) values.cpu = entry.cpu;
    if (by_time) values.time = entry.time;
    if (by_level) values.level = entry.level;
    if (by_stack_end) values.stack_end = entry.stack_end;
    values.attributes = attributes.of(entry.attributes);
    const auto [place, is_new] =
        numbers.try_emplace({group, values.cpu, values.time, values.level, values.stack_end, values.attributes},
                            static_cast<uint32_t>(finer.size()));
    if (is_new) finer.push_back(values);
    group = place->second;
  }
  groups.values = std::move(finer);
}

}  // namespace

FunctionClasses classify_functions(const profile::Profile& profile, bool merge_names) {
  // Functions are distinct within a module, so only those of modules that share a name need looking up.
  const IdVector<ModuleId, ModuleId> modules = classify_modules(profile.modules);
  std::vector<bool> shares_name(modules.size());
  for (const ModuleId id : modules.ids()) {
    if (modules[id] != id) shares_name[raw(modules[id])] = true;
  }

  HashMap<std::pair<ModuleId, std::string_view>, profile::FunctionId> first;
  FunctionClasses classes;
  classes.reserve(profile.functions.size());
  for (const profile::FunctionId id : profile.functions.ids()) {
    const profile::Function& function = profile.functions[id];
    const ModuleId module = merge_names ? ModuleId::unknown : modules[function.module];
    const bool may_repeat = merge_names || shares_name[raw(module)];
    classes.add(may_repeat ? first.try_emplace({module, function.name}, id).first->second : id);
  }
  return classes;
}

SampleGroups group_samples(const profile::Profile& profile, const Selection& selection, const Keys& keys) {
  SampleGroups groups;
  const std::vector<uint32_t> of_thread = group_threads(profile, keys, groups.values);
  groups.of_entry.reserve(profile.entries.size());
  for (const profile::Entry& entry : profile.entries) {
    groups.of_entry.push_back(selection.holds(entry) ? of_thread[raw(entry.thread)] : SampleGroups::unselected);
  }
  const auto reads_entry = [](const Key& key) { return key.aspect() != Aspect::thread && !key.describes_code(); };
  if (std::ranges::any_of(keys, reads_entry)) split_by_entry(profile, keys, groups);
  return groups;
}

CodeGroups::CodeGroups(const profile::Profile& profile, const Keys& keys, const FunctionClasses& functions) {
  const bool by_symbol = has_symbol_key(keys);
  const bool by_dso = has_aspect(keys, Aspect::binary);
  const IdVector<ModuleId, ModuleId> modules = classify_modules(profile.modules);

  // Merged names may span binaries, which a dso key tells apart again.
  const FunctionClasses per_binary =
      has_aspect(keys, Aspect::function) && by_dso ? classify_functions(profile, false) : functions;
  std::vector<uint32_t> numbers(std::max(profile.functions.size(), modules.size()), ungrouped);
  of_location_.reserve(profile.locations.size());
  for (const profile::Location& location : profile.locations) {
    uint32_t slot = 0;
    if (by_symbol) {
      slot = raw(per_binary[location.symbol]);
    } else if (by_dso) {
      slot = raw(modules[profile.functions[location.symbol].module]);
    }
    if (numbers[slot] == ungrouped) {
      numbers[slot] = static_cast<uint32_t>(values_.size());
      values_.push_back({.symbol = per_binary[location.symbol]});
    }
    of_location_.push_back(numbers[slot]);
  }

  if (has_source_key(keys) || has_inlined_rows(keys)) split_by_frame(profile, keys, per_binary);
}

void CodeGroups::split_by_frame(const profile::Profile& profile, const Keys& keys, const FunctionClasses& functions) {
  const bool by_function = has_inlined_rows(keys);
  const bool by_file = has_source_key(keys);
  const bool by_line = has_aspect(keys, Aspect::source_line);
  const bool keeps_symbol = !by_function || has_symbol_key(keys);
  HashMap<std::tuple<uint32_t, profile::FunctionId, uint32_t, std::string_view>, uint32_t> numbers;
  std::vector<KeyValues> finer;
  for (const profile::LocationId id : profile.locations.ids()) {
    first_frame_.push_back(static_cast<uint32_t>(of_frame_.size()));
    const uint32_t group = of_location_[raw(id)];
    uint32_t frame_index = profile.locations[id].first_frame;
    for (const profile::Frame& frame : profile.frames_at(id)) {
      const profile::FunctionId function = by_function ? functions[frame.function] : profile::FunctionId{};
      const auto [place, is_new] =
          numbers.try_emplace({group, function, by_line ? frame.line : 0, by_file ? base_name(frame.file) : ""},
                              static_cast<uint32_t>(finer.size()));
      if (is_new) finer.push_back({.symbol = keeps_symbol ? values_[group].symbol : function, .frame = frame_index});
      of_frame_.push_back(place->second);
      ++frame_index;
    }
  }
  values_ = std::move(finer);
  by_frame_ = true;
}

}  // namespace scorch::analysis
