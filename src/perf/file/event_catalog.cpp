#include "perf/file/event_catalog.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "perf/file/layout.h"

namespace scorch::perfdata {
namespace {

/// Longer than any event's terms, and short enough for every table to hold a copy.
constexpr size_t longest_event_name = 1024;

/// The rest of the line of a tracepoint's format that starts with `key`.
std::string_view format_value(std::string_view format, std::string_view key) {
  const size_t start = format.find(key);
  if (start == std::string_view::npos) return {};
  const std::string_view rest = format.substr(start + key.size());
  return rest.substr(0, rest.find('\n'));
}

/// Moves past all that precedes the formats of the tracepoint systems.
ByteCursor seek_tracepoint_systems(Bytes tracing_data) {
  ByteCursor preamble(tracing_data);
  preamble.skip(std::string_view("\x17\x08\x44tracing").size());
  preamble.c_string();
  const bool big_endian = preamble.u8() != 0;
  // The sizes of a long and of a page.
  preamble.skip(1 + 4);

  ByteCursor cursor(preamble.rest(), big_endian != (std::endian::native == std::endian::big));
  for (int header = 0; header < 2; ++header) {
    cursor.c_string();
    cursor.skip(cursor.u64());
  }
  for (uint32_t ftrace_formats = cursor.u32(); ftrace_formats > 0 && cursor.ok(); --ftrace_formats) {
    cursor.skip(cursor.u64());
  }
  return cursor;
}

}  // namespace

Result<> EventCatalog::add(const perf_event_attr& attr, std::vector<uint64_t> ids) {
  id_count_ += ids.size();
  if (events_.size() == limits::events) return fail("it has more than {} events, the limit", limits::events);
  if (id_count_ > limits::event_ids) return fail("it has more than {} event ids, the limit", limits::event_ids);
  std::string name = std::move(early_names_by_position_[events_.size()]);
  for (const uint64_t id : ids) {
    positions_by_id_.try_emplace(id, events_.size());
    if (const auto early = early_names_by_id_.find(id); early != early_names_by_id_.end()) name = early->second;
  }
  events_.push_back({.attr = attr, .name = std::move(name), .ids = std::move(ids)});
  ++revision_;
  return {};
}

Result<> EventCatalog::add_id(size_t position, uint64_t id) {
  if (!positions_by_id_.try_emplace(id, position).second) return {};
  if (++id_count_ > limits::event_ids) return fail("it has more than {} event ids, the limit", limits::event_ids);
  events_[position].ids.push_back(id);
  ++revision_;
  return {};
}

void EventCatalog::name_by_type(uint32_t type, uint64_t config, std::string_view name) {
  for (size_t position = 0; position < events_.size(); ++position) {
    const perf_event_attr& attr = events_[position].attr;
    if (attr.type != type || attr.config != config || name.empty() || !events_[position].name.empty()) continue;
    const std::string_view level = attr.exclude_kernel == attr.exclude_user ? ""
                                   : attr.exclude_kernel != 0               ? ":u"
                                                                            : ":k";
    name_by_position(position, fmt::format("{}{}", name, level));
  }
}

void EventCatalog::name_by_position(size_t position, std::string_view name) {
  name = name.substr(0, longest_event_name);
  if (position >= events_.size() && position < limits::events) early_names_by_position_[position] = name;
  if (position >= events_.size() || name.empty() || events_[position].name == name) return;
  events_[position].name = name;
  ++revision_;
}

void EventCatalog::name_by_id(uint64_t id, std::string_view name) {
  if (const auto found = positions_by_id_.find(id); found != positions_by_id_.end()) {
    name_by_position(found->second, name);
  } else if (id == 0 || events_.size() == 1) {
    name_by_position(0, name);
  } else if (early_names_by_id_.size() < limits::events) {
    early_names_by_id_[id] = name.substr(0, longest_event_name);
  }
}

void EventCatalog::name_by_config(uint64_t config, std::string_view name) {
  if (name.empty() || names_by_config_.size() >= limits::events) return;
  if (names_by_config_.try_emplace(config, name.substr(0, longest_event_name)).second) ++revision_;
}

void EventCatalog::name_tracepoints(Bytes tracing_data) {
  ByteCursor cursor = seek_tracepoint_systems(tracing_data);
  for (uint32_t systems = cursor.u32(); systems > 0 && cursor.ok(); --systems) {
    const std::string_view system = cursor.c_string().substr(0, longest_event_name);
    for (uint32_t formats = cursor.u32(); formats > 0 && cursor.ok(); --formats) {
      const std::string_view format = as_text(cursor.bytes(cursor.u64()));
      if (const auto id = parse_integer<uint64_t>(format_value(format, "\nID: "))) {
        name_by_config(*id, fmt::format("{}:{}", system, format_value(format, "name: ")));
      }
    }
  }
}

std::string EventCatalog::name_of(const records::Event& event, size_t events_with_config) const {
  if (!event.name.empty()) return event.name;
  // A config alone does not tell cycles from cpu-clock.
  const bool is_unambiguous = event.attr.type == PERF_TYPE_TRACEPOINT || events_with_config == 1;
  const auto found = names_by_config_.find(event.attr.config);
  return is_unambiguous && found != names_by_config_.end() ? found->second : records::default_event_name(event.attr);
}

const records::EventTable& EventCatalog::table() {
  if (table_revision_ == revision_) return table_;
  HashMap<uint64_t, size_t> config_counts;
  for (const records::Event& event : events_) {
    ++config_counts[event.attr.config];
  }
  std::vector<records::Event> events = events_;
  for (records::Event& event : events) {
    event.name = name_of(event, config_counts[event.attr.config]);
    effort_ += (sizeof event + event.name.size()) / 8 + event.ids.size();
  }
  table_ = records::EventTable(std::move(events));
  table_revision_ = revision_;
  return table_;
}

Result<> EventCatalog::check_effort() const {
  if (effort_ > 4 * limits::event_ids) return fail("its events change more often than those of any real recording");
  return {};
}

bool are_only_counted(const records::EventTable& events) {
  return events.size() > 0 && std::ranges::all_of(events.all(), [](const records::Event& event) {
           constexpr uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
           const perf_event_attr& attr = event.attr;
           // In a file perf asks for the identifier, and in a pipe for nothing.
           const bool has_sample_fields = (attr.sample_type & ~uint64_t{PERF_SAMPLE_IDENTIFIER}) != 0;
           return attr.sample_period == 0 && !has_sample_fields && (attr.read_format & times) == times;
         });
}

}  // namespace scorch::perfdata
