// Warns of samples in code that has no name.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "base/hash_map.h"
#include "base/shared_library.h"
#include "model/analysis/health_checks.h"

namespace scorch::analysis::health {
namespace {

/// Below this share, missing names change no conclusion, and a warning would only teach people to skip warnings.
constexpr double least_nameless_share = 0.01;
constexpr size_t most_nameless_modules = 5;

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

/// Advice is stored in the recording and may come from another build, so this build's limit is added when it is shown.
std::string with_limit_of_build(std::string advice) {
  if (SharedLibrary::is_supported() || advice.find("DEBUGINFOD_URLS") == std::string::npos) return advice;
  return advice + " The portable build cannot use debuginfod: for that, open the recording with the ordinary build.";
}

struct Nameless {
  std::string name;
  /// Why this one lacks names stands for all that share the name.
  ModuleId module{};
  IdVector<EventId, uint64_t> samples;
  /// Of any one event.
  double largest_share = 0;

  void add(const Nameless& other, const profile::Profile& profile) {
    samples.resize(profile.events.size());
    for (const EventId event : other.samples.ids()) {
      samples[event] += other.samples[event];
      largest_share = std::max(largest_share, ratio(samples[event], profile.events[event].total.samples));
    }
  }
};

/// Largest first. Many processes of one runtime each have their own JIT module and share one cause, so they are one.
std::vector<Nameless> nameless_code(const profile::Profile& profile) {
  IdVector<ModuleId, Nameless> in_module;
  in_module.resize(profile.modules.size());
  // Entries come in no order of place, and this small table spares each of them two cache misses.
  IdVector<profile::LocationId, Nameless*> of_location;
  of_location.reserve(profile.locations.size());
  for (const profile::Location& location : profile.locations) {
    const profile::Function& function = profile.functions[location.symbol];
    of_location.add(function.named ? nullptr : &in_module[function.module]);
  }
  for (const profile::Entry& entry : profile.entries) {
    Nameless* const code = of_location[entry.leaf];
    if (code == nullptr || profile.is_derived(entry)) continue;
    code->samples.resize(profile.events.size());
    code->samples[entry.event] += entry.weight.samples;
  }

  std::vector<Nameless> modules;
  for (const ModuleId id : profile.modules.ids()) {
    const Module& module = profile.modules[id];
    if (in_module[id].samples.empty() || module.kind == ModuleKind::vdso) continue;
    modules.push_back({.name = module.kind == ModuleKind::jit ? "JIT code" : module.name, .module = id});
    modules.back().add(in_module[id], profile);
  }
  std::ranges::stable_sort(modules, std::greater(), &Nameless::largest_share);

  std::vector<Nameless> nameless;
  HashMap<std::string_view, size_t> places;
  for (const Nameless& module : modules) {
    const auto [place, is_new] = places.try_emplace(module.name, nameless.size());
    if (is_new) nameless.push_back({.name = module.name, .module = module.module});
    nameless[place->second].add(module, profile);
  }
  std::ranges::stable_sort(nameless, std::greater(), &Nameless::largest_share);
  return nameless;
}

/// "14% of samples". The events of a profile mostly lack the same names, so one warning has all their shares: "14% of
/// cycles samples and 2.0% of page-faults samples".
std::string nameless_shares(const profile::Profile& profile, const Nameless& code, const Findings& findings) {
  if (findings.sampled_events().size() == 1) return percent_text(code.largest_share) + " of samples";
  std::vector<std::string> parts;
  for (const EventId event : findings.sampled_events()) {
    const double share = ratio(code.samples[event], profile.events[event].total.samples);
    if (share >= least_nameless_share)
      parts.push_back(fmt::format("{} of {} samples", percent_text(share), profile.events[event].name));
  }
  if (parts.size() == 1) return parts[0];
  return fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

/// Python's interpreter has names, but not those that its user is looking for.
void check_python(const profile::Profile& profile, Findings& findings) {
  // A recorder that could not read the interpreter has left a warning of its own.
  if (std::ranges::count(profile.modules, "[python]", &Module::name) != 0 || !profile.health.warnings.empty()) return;
  uint64_t evaluating = 0;
  uint64_t all = 0;
  const auto evaluator = std::ranges::find(profile.functions, "_PyEval_EvalFrameDefault", &profile::Function::symbol);
  if (evaluator == profile.functions.end()) return;
  for (const profile::Entry& entry : profile.entries) {
    all += entry.weight.samples;
    if (profile.locations[entry.leaf].address.module == evaluator->module) evaluating += entry.weight.samples;
  }
  if (ratio(evaluating, all) < 0.05) return;
  const auto lacks_stacks = [](const profile::Event& event) { return event.serves_metrics && !event.has_stacks; };
  if (std::ranges::any_of(profile.events, lacks_stacks)) {
    return findings.add(
        Finding::Kind::missing_names,
        "Python's own functions are not shown, since the events of the metrics have no stacks. Record with -g.");
  }
  findings.add(Finding::Kind::missing_names,
               "Python's own functions are not shown. They take 'scorch record' with its default stacks, or "
               "'scorch top -g', and neither --no-runtimes nor --native.");
}

}  // namespace

void check_names(const profile::Profile& profile, Findings& findings) {
  check_python(profile, findings);
  const std::vector<Nameless> nameless = nameless_code(profile);
  size_t listed = 0;
  for (; listed < nameless.size(); ++listed) {
    const Nameless& code = nameless[listed];
    const bool is_last = listed + 1 == nameless.size();
    if (code.largest_share < least_nameless_share || (listed == most_nameless_modules && !is_last)) break;
    findings.add(Finding::Kind::missing_names,
                 fmt::format("{} are in {} and have no name: {}", nameless_shares(profile, code, findings), code.name,
                             with_limit_of_build(why_nameless(profile, code.module))));
  }

  const std::span<const Nameless> others = std::span(nameless).subspan(listed);
  Nameless rest;
  for (const Nameless& code : others) {
    rest.add(code, profile);
  }
  if (rest.largest_share < least_nameless_share) return;
  findings.add(Finding::Kind::missing_names,
               fmt::format("{} have no name and are spread over {} smaller binaries, "
                           "which --sort dso,symbol shows. The largest is {}: {}",
                           nameless_shares(profile, rest, findings), others.size(), others[0].name,
                           with_limit_of_build(why_nameless(profile, others[0].module))));
}

}  // namespace scorch::analysis::health
