#include <algorithm>

#include "base/short_name.h"
#include "base/text.h"
#include "code/symbols/symbolizer.h"
#include "views/annotate/annotate.h"

namespace scorch::annotate {
namespace {

using profile::FunctionId;

std::vector<FunctionId> sampled_functions(const profile::Profile& profile, const analysis::Selection& selection) {
  IdVector<FunctionId, Weight> own;
  own.resize(profile.functions.size());
  IdVector<FunctionId, Weight> inlined = own;
  for (const profile::Entry& entry : profile.entries) {
    if (!selection.holds(entry)) continue;
    const std::span<const profile::Frame> frames = profile.frames_at(entry.leaf);
    for (const profile::Frame& frame : frames) {
      (&frame == &frames.back() ? own : inlined)[frame.function] += entry.weight;
    }
  }
  std::vector<FunctionId> functions;
  for (const FunctionId id : own.ids()) {
    if (own[id] != Weight() || inlined[id] != Weight()) functions.push_back(id);
  }
  std::ranges::stable_sort(functions, [&](FunctionId left, FunctionId right) {
    return own[left] != own[right] ? analysis::heavier(own[left], own[right])
                                   : analysis::heavier(inlined[left], inlined[right]);
  });
  return functions;
}

/// "memcpy" of "memcpy@@GLIBC_2.14". A stub in the PLT is another function.
std::string_view without_version(std::string_view name) {
  return name.ends_with("@plt") ? name : name.substr(0, name.find('@'));
}

}  // namespace

Result<std::vector<FunctionId>> find_functions(const profile::Profile& profile, const analysis::Selection& selection,
                                               std::string_view name) {
  const std::vector<FunctionId> sampled = sampled_functions(profile, selection);
  if (sampled.empty()) return fail("there are no samples to annotate.");
  const auto those = [&](const auto& matches) {
    std::vector<FunctionId> found = sampled;
    std::erase_if(found, [&](FunctionId id) {
      return !matches(profile.functions[id].name) && !matches(profile.functions[id].symbol);
    });
    return found;
  };

  const std::string wanted = symbols::demangled(name);
  std::vector<FunctionId> found = sampled;
  std::erase_if(found, [&](FunctionId id) { return name.empty() || profile.functions[id].linkage_name != name; });
  if (found.empty())
    found = those([&](std::string_view other) { return name.empty() || other == name || other == wanted; });
  if (found.empty()) found = those([&](std::string_view other) { return without_version(other) == wanted; });
  if (found.empty()) found = those([end = "::" + wanted](std::string_view other) { return other.ends_with(end); });
  if (found.empty()) {
    found = those([&](std::string_view other) { return is_short_for(wanted, other); });
  }
  if (!found.empty()) return found;

  const std::string part = lower_case(wanted);
  found = those([&](std::string_view other) { return lower_case(other).find(part) != std::string::npos; });
  if (!found.empty()) {
    return fail("no samples fell in a function named '{}'. Did you mean '{}'?", name, profile.functions[found[0]].name);
  }
  return fail("no samples fell in a function named '{}'. The hottest is '{}'.", name,
              profile.functions[sampled[0]].name);
}

}  // namespace scorch::annotate
