#include "views/page/page.h"

#include <algorithm>

#include "base/text.h"
#include "model/analysis/diff.h"
#include "model/analysis/metric_columns.h"
#include "views/page/assets.h"
#include "views/page/entry_table.h"
#include "views/page/site_tree.h"
#include "views/page/titles.h"

namespace scorch::page {
namespace {

/// Raise it, and `DATA_VERSION` in web/logic/data.js, with any change that the older script would misread.
constexpr int data_version = 1;

void write_texts(JsonWriter& json, std::string_view name, std::span<const std::string> texts) {
  json.key(name).begin_array();
  for (const std::string& text : texts) {
    json.value(printable(text));
  }
  json.end_array();
}

void write_recording(JsonWriter& json, const profile::Profile& profile, std::string_view source) {
  const profile::Metadata& metadata = profile.metadata;
  json.begin_object();
  json.field("source", printable(source));
  json.field("command", printable(recorder_command(profile)));
  json.field("host", printable(metadata.hostname));
  json.field("kernel", printable(metadata.os_release));
  json.field("cpu", printable(metadata.cpu_description));
  json.field("duration", metadata.last_sample - metadata.first_sample);
  json.end_object();
}

void write_series(JsonWriter& json, const profile::Profile& profile, const profile::Event& event) {
  json.begin_object().field("name", printable(event_title(profile, event))).field("unit", profile::name_of(event.unit));
  json.field("isWall", event.kind == profile::EventKind::wall_time);
  json.field("isWakers", event.kind == profile::EventKind::blocked_time && !event.is_listed);
  json.field("hiddenSamples", event.filtered_out.samples).field("hiddenCost", event.filtered_out.period).end_object();
}

/// Who records waits or allocations wants to see those first. An event that --event names is the only one with samples.
EventId opening_event(const profile::Profile& profile) {
  const auto shown_count = std::ranges::count_if(profile.events, &profile::Event::is_shown);
  const auto is_wanted = [&](const profile::Event& event) {
    const bool is_wall = event.kind == profile::EventKind::wall_time && shown_count > 1;
    return event.total.samples > 0 && (is_wall || event.kind == profile::EventKind::allocated_bytes);
  };
  auto found = std::ranges::find_if(profile.events, is_wanted);
  if (found == profile.events.end()) found = std::ranges::find_if(profile.events, &profile::Event::is_shown);
  return static_cast<EventId>(found == profile.events.end() ? 0 : found - profile.events.begin());
}

void write_metric(JsonWriter& json, const analysis::MetricColumn& column) {
  json.begin_object()
      .field("heading", printable(column.heading()))
      .field("formula", printable(column.metric().formula));
  json.field("isShare", column.metric().is_share()).field("leastSamples", column.least_samples());
  json.key("series").begin_array();
  for (const std::vector<uint32_t>& places : column.metric().events) {
    json.begin_array();
    for (const uint32_t place : places) {
      json.value(place);
    }
    json.end_array();
  }
  json.end_array().key("steps").begin_array();
  for (const metrics::Formula::Step& step : column.formula().steps()) {
    json.begin_array().value(raw(step.operation)).value(step.number).value(step.event).end_array();
  }
  json.end_array().end_object();
}

/// `write_fields(JsonWriter&, Pieces&)` supplies the data.
template <class WriteFields>
void fill_page(Output& output, std::string_view title, const PageNotes& notes, WriteFields&& write_fields) {
  std::string_view rest = assets::page;
  const auto copy_until = [&](std::string_view marker) {
    const size_t place = rest.find(marker);
    output.write(rest.substr(0, place));
    rest.remove_prefix(place + marker.size());
  };
  copy_until("{{hash}}");
  output.write(base64(assets::script_sha256));
  copy_until("{{style}}");
  output.write(assets::style);
  copy_until("{{data}}");
  JsonWriter json(output);
  json.begin_object().field("version", data_version).field("title", printable(title));
  write_texts(json, "warnings", notes.warnings);
  write_texts(json, "filters", notes.filters);
  Pieces pieces;
  write_fields(json, pieces);
  json.end_object();
  copy_until("{{pieces}}");
  for (const std::string& piece : pieces) {
    output.print("<data>{}</data>", base64(piece));
  }
  copy_until("{{script}}");
  output.write(assets::script);
  output.write(rest);
}

}  // namespace

void write_flame_page(Output& output, const profile::Profile& profile, const PageNotes& notes,
                      std::span<const Listing> listings) {
  fill_page(output, title_of(profile), notes, [&](JsonWriter& json, Pieces& pieces) {
    // A wait that is charged to its waker has no place in the lane of either thread.
    json.field("timeStep", profile.detail.waits.by_waker ? 0 : profile.detail.time_step)
        .field("openingSeries", raw(opening_event(profile)));
    write_recording(json.key("recordings").begin_array(), profile, base_name(profile.metadata.source));
    json.end_array().key("series").begin_array();
    for (const profile::Event& event : profile.events) {
      write_series(json, profile, event);
    }
    json.end_array().key("metrics").begin_array();
    const analysis::MetricColumns metrics(profile);
    for (const analysis::MetricColumn* column : metrics.overview()) {
      write_metric(json, *column);
    }
    json.end_array();

    const Lanes lanes(profile);
    lanes.write(json, pieces);
    SiteTable names;
    SiteTree tree;
    const std::vector<uint32_t> nodes = tree.add(profile, names.add(profile));
    std::move(tree).write(json, pieces);
    tabulate_entries(profile, lanes, nodes, names).write(json, pieces, "entries");
    write_listings(json, listings, names);
    std::move(names).write(json, pieces);
  });
}

void write_diff_page(Output& output, const DiffSide& before, const DiffSide& after, const PageNotes& notes,
                     bool shares) {
  SiteTable names(analysis::find_renamed_binaries(before.profile, after.profile));
  SiteTree tree;
  // The first to come names a function's binary.
  const std::vector<uint32_t> nodes_after = tree.add(after.profile, names.add(after.profile), after.event);
  const std::vector<uint32_t> nodes_before = tree.add(before.profile, names.add(before.profile), before.event);
  const std::string title = title_of_comparison(before.profile.metadata.source, after.profile.metadata.source);
  fill_page(output, title, notes, [&](JsonWriter& json, Pieces& pieces) {
    json.key("comparison").begin_object().field("byShare", shares).field("shareOfTotal", analysis::share_of_a_total);
    json.field("totalLimit", analysis::row_deviations(1));
    json.field("partLimit", analysis::row_deviations(names.function_count())).end_object();
    json.field("openingSeries", 1).key("recordings").begin_array();
    for (const DiffSide* side : {&before, &after}) {
      write_recording(json, side->profile, side->profile.metadata.source);
    }
    json.end_array().key("series").begin_array();
    for (const DiffSide* side : {&before, &after}) {
      write_series(json, side->profile,
                   side->profile.events.empty() ? profile::Event{} : side->profile.events[side->event]);
    }
    json.end_array();
    std::move(tree).write(json, pieces);
    tabulate_comparison({before.profile, before.event, nodes_before}, {after.profile, after.event, nodes_after})
        .write(json, pieces, "entries");
    std::move(names).write(json, pieces);
  });
}

bool is_page(std::string_view start) {
  return start.starts_with(assets::page.substr(0, assets::page.find("{{hash}}")));
}

}  // namespace scorch::page
