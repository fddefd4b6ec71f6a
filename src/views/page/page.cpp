#include "views/page/page.h"

#include "base/text.h"
#include "model/analysis/diff.h"
#include "views/page/assets.h"
#include "views/page/page_data.h"

namespace scorch::page {
namespace {

void write_recording(JsonWriter& json, const profile::Profile& profile, std::span<const analysis::Finding> findings) {
  const profile::Metadata& metadata = profile.metadata;
  json.begin_object();
  json.field("source", printable(base_name(metadata.source)));
  json.key("command").begin_array();
  for (const std::string& word : metadata.command_line) {
    json.value(printable(word));
  }
  json.end_array();
  json.field("host", printable(metadata.hostname));
  json.field("kernel", printable(metadata.os_release));
  json.field("cpu", printable(metadata.cpu_description));
  json.field("duration", metadata.last_sample - metadata.first_sample);
  json.key("findings").begin_array();
  for (const analysis::Finding& finding : findings) {
    json.value(printable(finding.text));
  }
  json.end_array().end_object();
}

void write_series(JsonWriter& json, const profile::Event& event) {
  json.begin_object().field("name", printable(event.name)).field("unit", profile::name_of(event.unit)).end_object();
}

void write_threads(JsonWriter& json, const profile::Profile& profile) {
  json.key("threads").begin_array();
  for (const profile::Thread& thread : profile.threads) {
    json.begin_object().field("name", printable(thread.comm)).field("tid", thread.tid).end_object();
  }
  json.end_array();
}

/// `write_fields(JsonWriter&)` supplies the data.
template <class WriteFields>
void fill_page(Output& output, WriteFields&& write_fields) {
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
  write_fields(json.begin_object());
  json.end_object();
  copy_until("{{script}}");
  output.write(assets::script);
  output.write(rest);
}

}  // namespace

void write_flame_page(Output& output, const profile::Profile& profile, std::span<const analysis::Finding> findings) {
  PageData data;
  data.add_all(profile);
  fill_page(output, [&](JsonWriter& json) {
    json.field("compares", "nothing").field("timeStep", profile.detail.time_step);
    write_recording(json.key("recordings").begin_array(), profile, findings);
    json.end_array().key("series").begin_array();
    for (const profile::Event& event : profile.events) {
      write_series(json, event);
    }
    write_threads(json.end_array(), profile);
    std::move(data).write_fields(json);
  });
}

void write_diff_page(Output& output, const DiffSide& before, const DiffSide& after, bool shares) {
  PageData data(analysis::find_renamed_binaries(before.profile, after.profile));
  // The first to come names a function's binary.
  data.add_event(after.profile, after.event, 1);
  data.add_event(before.profile, before.event, 0);
  fill_page(output, [&](JsonWriter& json) {
    json.key("noiseLimits").begin_object().field("whole", analysis::row_deviations(1));
    json.field("part", analysis::row_deviations(data.function_count())).end_object();
    json.field("compares", shares ? "shares" : "cost").field("timeStep", 0).key("recordings").begin_array();
    for (const DiffSide* side : {&before, &after}) {
      write_recording(json, side->profile, side->findings);
    }
    json.end_array().key("series").begin_array();
    for (const DiffSide* side : {&before, &after}) {
      write_series(json, side->profile.events.empty() ? profile::Event{} : side->profile.events[side->event]);
    }
    json.end_array().key("threads").begin_array().end_array();
    std::move(data).write_fields(json);
  });
}

}  // namespace scorch::page
