#include "perf/metrics/listing.h"

#include "perf/metrics/cores.h"
#include "perf/metrics/meanings.h"

namespace scorch::metrics {
namespace {

ListedFamily what_holds_on(Core& core) {
  Expander expander(core.family().definitions, core.facts({.counting = true}));
  for (const Meaning& meaning : meanings()) {
    std::ignore = expander.expand(std::string(meaning.name));
  }
  Family family{.name = core.family().name, .title = core.family().title};
  for (const Definition* definition : expander.chosen()) {
    family.definitions.push_back(*definition);
    for (const std::string& event : definition->formula.events()) {
      const auto declared = core.family().events.find(event);
      if (declared != core.family().events.end()) family.events.insert(*declared);
    }
  }
  return {.family = std::move(family), .is_this_machine = true, .kind = core.kind()};
}

}  // namespace

Result<std::vector<ListedFamily>> list_families(const kernel::EventRoots& roots, bool all) {
  SCORCH_ASSIGN(std::vector<Core> cores, Core::all_of(roots));
  std::vector<ListedFamily> listed;
  listed.reserve(cores.size());
  for (Core& core : cores) {
    listed.push_back(what_holds_on(core));
  }
  if (!all) return listed;
  SCORCH_ASSIGN(std::vector<Family> families, built_in_families());
  for (Family& family : families) {
    listed.push_back({.family = std::move(family)});
  }
  return listed;
}

}  // namespace scorch::metrics
