// Warns of samples in code that has no name.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "base/hash_map.h"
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

struct Nameless {
  std::string name;
  ModuleId largest_module{};
  uint64_t samples = 0;
};

/// Largest first. Many processes of one runtime each have their own JIT module and share one cause, so they are one.
std::vector<Nameless> nameless_code(const profile::Profile& profile, EventId event) {
  IdVector<ModuleId, uint64_t> in_module;
  in_module.resize(profile.modules.size());
  for (const profile::Entry& entry : profile.entries) {
    if (entry.event != event) continue;
    const profile::Function& function = profile.functions[profile.locations[entry.leaf].symbol];
    if (!function.named) in_module[function.module] += entry.weight.samples;
  }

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
    if (is_new) nameless.push_back({std::string(name), id});
    nameless[place->second].samples += in_module[id];
  }
  std::ranges::stable_sort(nameless, std::greater(), &Nameless::samples);
  return nameless;
}

/// For the binaries that get no warning of their own.
void warn_of_the_rest(const profile::Profile& profile, EventId event, std::span<const Nameless> rest,
                      Findings& findings) {
  uint64_t samples = 0;
  for (const Nameless& item : rest) {
    samples += item.samples;
  }
  const double share = ratio(samples, profile.events[event].total.samples);
  if (share < least_nameless_share) return;
  findings.add(
      event, Finding::Kind::missing_names,
      fmt::format("{} of samples have no name and are spread over {} smaller binaries, which --sort dso,symbol "
                  "shows. The largest is {}: {}",
                  percent_text(share), rest.size(), rest[0].name, why_nameless(profile, rest[0].largest_module)));
}

}  // namespace

void check_names(const profile::Profile& profile, Findings& findings) {
  for (const EventId event : findings.sampled_events()) {
    const std::vector<Nameless> nameless = nameless_code(profile, event);
    size_t listed = 0;
    for (; listed < nameless.size(); ++listed) {
      const Nameless& item = nameless[listed];
      const double share = ratio(item.samples, profile.events[event].total.samples);
      const bool is_last = listed + 1 == nameless.size();
      if (share < least_nameless_share || (listed == most_nameless_modules && !is_last)) break;
      findings.add(event, Finding::Kind::missing_names,
                   fmt::format("{} of samples are in {} and have no name: {}", percent_text(share), item.name,
                               why_nameless(profile, item.largest_module)));
    }
    warn_of_the_rest(profile, event, std::span(nameless).subspan(listed), findings);
  }
}

}  // namespace scorch::analysis::health
