#include "base/csv.h"
#include "views/report/report.h"

namespace scorch::report {

void write_report_csv(Output& output, const profile::Profile& profile, const ReportView& view) {
  output.write("event,percent,samples,period");
  if (view.children) output.write(",total_percent,total_samples,total_period");
  for (const analysis::Key& key : view.keys) {
    output.print(",{}", csv_field(key.name));
  }
  output.put('\n');

  for (const EventId id : profile.events.ids()) {
    const profile::Event& event = profile.events[id];
    if (event.total.samples == 0) continue;
    const std::string name = csv_field(event.name);
    const auto write_weight = [&](const profile::Weight& weight) {
      output.print(",{:.2f},{},{}", 100 * analysis::share(weight, view.whole(event)), weight.samples, weight.period);
    };

    const analysis::Table table(profile, {.selection = {id}, .keys = view.keys, .children = view.children});
    for (const analysis::Row& row : view.shown_rows(table, event)) {
      output.write(name);
      write_weight(row.self);
      if (view.children) write_weight(row.total);
      for (const analysis::Key& key : view.keys) {
        const std::string text = analysis::key_text(profile, key, row.values);
        output.put(',');
        output.write(analysis::key_number(profile, key, row.values) ? text : csv_field(text));
      }
      output.put('\n');
    }
  }
}

}  // namespace scorch::report
