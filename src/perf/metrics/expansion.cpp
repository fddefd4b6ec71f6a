#include "perf/metrics/expansion.h"

#include <algorithm>

namespace scorch::metrics {

Expander::Expander(std::span<const Definition> definitions, Facts facts)
    : definitions_(definitions), facts_(std::move(facts)) {
  if (facts_.pmu_slots != 0) {
    texts_.emplace("pmu_slots", std::to_string(facts_.pmu_slots));
  } else {
    texts_.emplace("pmu_slots", fail("the kernel does not tell how many slots this core has"));
  }
}

Result<Formula> Expander::expand(const std::string& name) {
  return text_of(name).and_then(Formula::parse);
}

Result<Formula> Expander::expand(const Formula& formula) {
  return with_names_replaced(formula).and_then(Formula::parse);
}

Result<std::string> Expander::text_of(const std::string& name) {
  // The entry holds this failure only while the name's own definition is being looked at.
  const auto [entry, is_new] = texts_.try_emplace(name, fail("{} is defined by itself", name));
  if (is_new) entry->second = choose(name);
  return entry->second;
}

/// Of several failures, that of the last definition is given, since it asks the least of the machine.
Result<std::string> Expander::choose(const std::string& name) {
  Result<std::string> text = fail("scorch knows no formula for it on this processor");
  for (const Definition& definition : definitions_) {
    if (definition.name != name || !definition.conditions.are_met_by(facts_.conditions)) continue;
    const std::vector<std::string>& events = definition.formula.events();
    if (const auto missing = std::ranges::find_if_not(events, facts_.has_event); missing != events.end()) {
      text = fail("this machine cannot {} {}", facts_.conditions.counting ? "count" : "sample", *missing);
      continue;
    }
    text = with_names_replaced(definition.formula);
    if (!text) continue;
    chosen_.push_back(&definition);
    break;
  }
  return text;
}

Result<std::string> Expander::with_names_replaced(const Formula& formula) {
  // Each level of definitions can double the text.
  constexpr size_t longest_text = 32 << 10;
  size_t size = formula.text().size();
  for (const Formula::Operand& operand : formula.operands()) {
    if (operand.is_event) continue;
    SCORCH_ASSIGN(const std::string text, text_of(operand.text));
    size += text.size();
  }
  if (size > longest_text) return fail("its formula is too long when written out");
  return formula.rewritten([&](const Formula::Operand& operand) {
    return operand.is_event ? fmt::format("{{{}}}", operand.text) : fmt::format("({})", *text_of(operand.text));
  });
}

}  // namespace scorch::metrics
