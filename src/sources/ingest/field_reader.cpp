#include "sources/ingest/field_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/analysis/keys.h"
#include "perf/file/tracing_data.h"

namespace scorch::ingest {
namespace {

std::vector<std::vector<records::TraceField>> fields_by_event(const perfdata::Header& header) {
  const perfdata::TracingData data = perfdata::parse_tracing_data(header.features.tracing_data);
  std::vector<std::vector<records::TraceField>> fields;
  for (const records::Event& event : header.events.all()) {
    fields.emplace_back();
    if (event.attr.type == PERF_TYPE_TRACEPOINT) fields.back() = data.fields(event.attr.config);
  }
  return fields;
}

/// The event may go with or without its system: "sched:sched_wakeup.pid" or "sched_wakeup.pid".
bool names_field(std::string_view name, std::string_view event, std::string_view field) {
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return name == field;
  return name.substr(dot + 1) == field &&
         fmt::format(":{}:", event).find(fmt::format(":{}:", name.substr(0, dot))) != std::string::npos;
}

}  // namespace

FieldReader::FieldReader(const perfdata::Header& header, std::span<const std::string> names)
    : byte_swapped_(header.features.byte_swapped) {
  for (const std::vector<records::TraceField>& all : fields_by_event(header)) {
    const std::string& event = header.events.all()[fields_.size()].name;
    std::vector<records::TraceField>& wanted = fields_.emplace_back();
    for (const std::string& name : names) {
      const auto field = std::ranges::find_if(all, [&](const auto& it) { return names_field(name, event, it.name); });
      if (field != all.end()) wanted.emplace_back(*field).name = name;
    }
  }
}

profile::AttributeSetId FieldReader::attributes_of(EventId event, Bytes raw_data, profile::AttributeSets& sets) const {
  profile::AttributeSetId set = profile::AttributeSetId::none;
  if (raw(event) >= fields_.size()) return set;
  for (const records::TraceField& field : fields_[raw(event)]) {
    set = sets.with(set, field.name, std::string_view(field.text_in(raw_data, byte_swapped_)));
  }
  return set;
}

Result<> FieldReader::check(const perfdata::Header& header, std::span<const std::string> names) {
  if (names.empty()) return {};
  const FieldReader reader(header, names);
  for (const std::string& name : names) {
    const auto has_it = [&](const auto& fields) {
      return std::ranges::count(fields, name, &records::TraceField::name) > 0;
    };
    if (std::ranges::any_of(reader.fields_, has_it)) continue;
    std::set<std::string> known;
    for (const std::vector<records::TraceField>& fields : fields_by_event(header)) {
      for (const records::TraceField& field : fields) {
        known.insert(field.name);
      }
    }
    Error error = analysis::no_such_key(name, {}).value();
    if (!known.empty()) error.message += fmt::format(", or the tracepoints' fields: {}", fmt::join(known, ", "));
    return Failure(std::move(error));
  }
  return {};
}

}  // namespace scorch::ingest
