#include "sources/ingest/stored_metrics.h"

#include <algorithm>

#include "model/analysis/metric_columns.h"
#include "model/profile/recorded_events.h"

namespace scorch::ingest {

void add_stored_metrics(const perfdata::Header& header, profile::Profile& profile) {
  if (!header.trailer || header.trailer->notes.metrics.list.empty()) return;
  const records::Metrics& stored = header.trailer->notes.metrics;
  const std::vector<profile::RecordedEvent> recorded = profile::recorded_events(profile);
  for (records::Metric metric : stored.list) {
    if (!analysis::MetricColumn::of(metric, recorded.size())) {
      profile.health.warnings.push_back(
          fmt::format("the metric {} is left out: it is damaged, or needs a newer scorch.", metric.full_name()));
      continue;
    }
    for (std::vector<uint32_t>& places : metric.events) {
      std::ranges::transform(places, places.begin(), [&](uint32_t place) { return raw(recorded[place].event); });
      // The parts of a sum have become one event.
      std::ranges::sort(places);
      places.erase(std::unique(places.begin(), places.end()), places.end());
    }
    profile.metadata.metrics.push_back(std::move(metric));
  }
  profile.metadata.metric_events_take_turns = stored.take_turns;
  for (const uint32_t place : stored.added_events) {
    if (place > 0 && place < recorded.size()) profile.events[recorded[place].event].serves_metrics = true;
  }
}

}  // namespace scorch::ingest
