#include "views/counters/listing_output.h"

#include <array>

#include "base/ids.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace scorch::counters {
namespace {

using kernel::ListedEvent;

struct KindHeading {
  std::string_view kind;
  std::string_view heading;
};

constexpr std::array<KindHeading, 7> kind_headings{{
    {"hardware", "Hardware events"},
    {"software", "Software events"},
    {"cache", "Cache events"},
    {"pmu", "Events that the kernel's PMUs name"},
    {"vendor", "Vendor events"},
    {"tracepoint", "Tracepoints"},
    {"breakpoint", "Breakpoints"},
}};

// Both by EventAccess.
constexpr std::array<std::string_view, 4> access_names{"allowed", "user-only", "denied", "unsupported"};
constexpr std::array<std::string_view, 4> access_remarks{"", "[user level only] ", "[needs privileges] ",
                                                         "[not on this machine] "};

std::string listing_row(const ListedEvent& event, bool with_description) {
  const std::string names = event.alias.empty() ? event.name : event.name + " OR " + event.alias;
  std::string row = fmt::format("  {} {}", padded(printable(names), 42), access_remarks[raw(event.access)]);
  if (event.is_uncore) row += "[whole system] ";
  if (with_description) row += printable(event.description);
  if (with_description && !event.unit.empty()) row += ", in " + printable(event.unit);
  row.erase(row.find_last_not_of(' ') + 1);
  return row;
}

}  // namespace

void write_listing_text(const kernel::EventListing& listing, bool with_descriptions, Output& output) {
  bool is_first_section = true;
  for (const KindHeading& section : kind_headings) {
    bool has_heading = false;
    for (const ListedEvent& event : listing.events) {
      if (event.kind != section.kind) continue;
      if (!std::exchange(has_heading, true)) {
        output.print("{}{}:\n", std::exchange(is_first_section, false) ? "" : "\n", section.heading);
      }
      output.print("{}\n", listing_row(event, with_descriptions));
    }
  }
}

void write_listing_json(const kernel::EventListing& listing, Output& output) {
  JsonWriter json(output);
  json.begin_object().key("events").begin_array();
  for (const ListedEvent& event : listing.events) {
    json.begin_object().field("name", event.name);
    if (!event.alias.empty()) json.field("alias", event.alias);
    json.field("kind", event.kind).field("description", event.description);
    if (!event.unit.empty()) json.field("unit", event.unit);
    json.field("access", access_names[raw(event.access)]);
    json.field("system_wide_only", event.is_uncore).field("template", event.is_template).end_object();
  }
  json.end_array().key("warnings").begin_array();
  for (const std::string& note : listing.notes) {
    json.value(note);
  }
  json.end_array().end_object().end_line();
}

void write_listing_names(const kernel::EventListing& listing, Output& output) {
  for (const ListedEvent& event : listing.events) {
    if (event.is_template) continue;
    output.print("{}\n", printable(event.name));
    if (!event.alias.empty()) output.print("{}\n", event.alias);
  }
}

}  // namespace scorch::counters
