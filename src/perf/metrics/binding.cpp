#include "perf/metrics/binding.h"

namespace scorch::metrics {

Result<records::Metric> bind_metric(const ChosenMetric& metric, std::span<const PlacedPart> parts) {
  const std::string scale(yardstick);
  std::map<std::string, std::vector<uint32_t>> places;
  const auto operand_for = [&](const std::string& event, size_t part) {
    const std::string name = part > 0 && event == scale ? fmt::format("{}#{}", event, part + 1) : event;
    places[name] = parts[part].places.at(event);
    return fmt::format("{{{}}}", name);
  };
  const std::string text = metric.formula.rewritten([&](const Formula::Operand& operand) {
    size_t part = 0;
    while (!parts[part].places.contains(operand.text)) {
      ++part;
    }
    if (!parts[part].needs_yardstick || operand.means_samples) return operand_for(operand.text, part);
    return fmt::format("({} * {} / {})", operand_for(operand.text, part), operand_for(scale, 0),
                       operand_for(scale, part));
  });

  records::Metric bound{.name = metric.name, .pmu = metric.core->kind(), .unit = metric.unit, .formula = text};
  SCORCH_ASSIGN(const Formula formula, Formula::parse(text));
  for (const std::string& event : formula.events()) {
    bound.events.push_back(places[event]);
  }
  return bound;
}

}  // namespace scorch::metrics
