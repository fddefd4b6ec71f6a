#include "base/json_writer.h"
#include "views/report/report.h"

namespace scorch::report {
namespace {

void write_json_row(JsonWriter& json, const profile::Profile& profile, const ReportView& view,
                    const analysis::Row& row) {
  json.begin_object().field("samples", row.self.samples).field("period", row.self.period);
  if (view.children) json.field("total_samples", row.total.samples).field("total_period", row.total.period);
  for (const analysis::Key& key : view.keys) {
    if (const std::optional<int32_t> number = analysis::key_number(profile, key, row.values)) {
      json.field(key.name, *number);
    } else {
      json.field(key.name, analysis::key_text(profile, key, row.values));
    }
  }
  json.end_object();
}

}  // namespace

void write_report_json(Output& output, const profile::Profile& profile, const ReportView& view,
                       std::span<const analysis::Finding> findings) {
  JsonWriter json(output);
  json.begin_object().key("events").begin_array();
  for (const EventId id : profile.events.ids()) {
    const profile::Event& event = profile.events[id];
    json.begin_object().field("name", event.name);
    json.field("samples", event.total.samples).field("period", event.total.period);
    json.key("rows").begin_array();
    if (event.total.samples > 0) {
      const analysis::Table table(profile, {.selection = {id}, .keys = view.keys, .children = view.children});
      for (const analysis::Row& row : view.shown_rows(table, event)) {
        write_json_row(json, profile, view, row);
      }
    }
    json.end_array().end_object();
  }
  json.end_array().field("lost", profile.health.lost_samples).key("warnings").begin_array();
  for (const analysis::Finding& finding : findings) {
    json.value(finding.text);
  }
  json.end_array().end_object().end_line();
}

}  // namespace scorch::report
