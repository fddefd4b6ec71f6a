#include "perf/records/event.h"

#include <algorithm>
#include <bit>

#include "base/hash_map.h"
#include "perf/records/command_line.h"
#include "perf/records/sideband.h"
#include "perf/records/stale_end.h"

namespace scorch::records {
namespace {

/// Where a field lies: in a sample, in bytes from its start; in other records, in bytes from their end. 0 if absent.
struct FieldPlace {
  size_t in_sample = 0;
  size_t from_end = 0;
  bool operator==(const FieldPlace&) const = default;

  /// `trailer_size` matters only for a record that may have a stale end.
  std::optional<size_t> position_in(RecordView record, size_t trailer_size) const {
    if (record.type() == RecordType::sample) {
      if (in_sample == 0 || in_sample + 8 > record.size()) return std::nullopt;
      return in_sample;
    }
    if (from_end == 0 || from_end + RecordView::header_size > record.size()) return std::nullopt;
    const size_t end = written_size(record, std::max(trailer_size, from_end));
    return end - from_end;
  }
};

FieldPlace place_of(const perf_event_attr& attr, uint64_t field, uint64_t before_in_sample, uint64_t after_in_trailer) {
  if (!(attr.sample_type & field)) return {};
  const size_t before = std::popcount(attr.sample_type & before_in_sample);
  const size_t after = std::popcount(attr.sample_type & after_in_trailer);
  return {.in_sample = RecordView::header_size + 8 * before, .from_end = attr.sample_id_all ? 8 * (after + 1) : 0};
}

FieldPlace place_of_id(const perf_event_attr& attr) {
  if (attr.sample_type & PERF_SAMPLE_IDENTIFIER) return place_of(attr, PERF_SAMPLE_IDENTIFIER, 0, 0);
  return place_of(attr, PERF_SAMPLE_ID, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
                  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

FieldPlace place_of_time(const perf_event_attr& attr) {
  return place_of(attr, PERF_SAMPLE_TIME, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
                  PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
}

/// Of the records that announce kernel code. Only the events that asked for them get them.
size_t announcement_trailer_size(std::span<const Event> events) {
  size_t of_listeners = 0;
  size_t of_all = 0;
  for (const Event& event : events) {
    const size_t size = sample_id_size(event.attr);
    of_all = std::max(of_all, size);
    if (event.attr.ksymbol || event.attr.bpf_event || event.attr.text_poke) of_listeners = std::max(of_listeners, size);
  }
  return of_listeners != 0 ? of_listeners : of_all;
}

}  // namespace

struct EventTable::Index {
  std::vector<Event> events;
  HashMap<uint64_t, EventId> owners;
  /// The first event's: an id could not be found if the others placed it elsewhere.
  FieldPlace id;
  std::vector<FieldPlace> times;
  bool times_agree = true;
  size_t announcement_trailer = 0;
};

EventTable::EventTable(std::vector<Event> events) {
  auto index = std::make_shared<Index>();
  index->events = std::move(events);
  for (const Event& event : index->events) {
    const auto owner = static_cast<EventId>(index->times.size());
    for (const uint64_t id : event.ids) {
      index->owners.try_emplace(id, owner);
    }
    index->times.push_back(place_of_time(event.attr));
    if (index->times.back() != index->times.front()) index->times_agree = false;
  }
  if (!index->events.empty()) {
    index->id = place_of_id(index->events.front().attr);
    index->owners.try_emplace(0, EventId{});
  }
  index->announcement_trailer = announcement_trailer_size(index->events);
  events_ = index->events;
  index_ = std::move(index);
}

const std::vector<Event>& EventTable::all() const {
  static const std::vector<Event> none;
  return index_ ? index_->events : none;
}

bool EventTable::samples_carry_ids() const {
  return index_ && index_->id.in_sample != 0;
}

std::optional<size_t> EventTable::id_position(RecordView record) const {
  if (!index_ || !record.from_kernel()) return std::nullopt;
  return index_->id.position_in(record, index_->announcement_trailer);
}

std::optional<EventId> EventTable::owner_among_several(RecordView record) const {
  if (events_.empty()) return std::nullopt;
  if (const auto position = id_position(record))
    return owner_of_id(load_unaligned<uint64_t>(record.bytes().data() + *position));
  const size_t place = record.type() == RecordType::sample ? index_->id.in_sample : index_->id.from_end;
  if (place == 0) return EventId{};
  return std::nullopt;
}

std::optional<EventId> EventTable::owner_of_id(uint64_t id) const {
  if (events_.empty()) return std::nullopt;
  if (events_.size() == 1) return EventId{};
  const auto found = index_->owners.find(id);
  if (found == index_->owners.end()) return std::nullopt;
  return found->second;
}

std::optional<Timestamp> EventTable::time_of(RecordView record) const {
  // Readers order records by time, so a single wild one would put all that follow it in the past. No clock gets this
  // far before the year 2116.
  constexpr Timestamp beyond_any_clock = Timestamp{1} << 62;
  const auto if_likely = [](Timestamp time) { return time < beyond_any_clock ? std::optional(time) : std::nullopt; };
  if (is_command_line(record)) return if_likely(ByteCursor(record.body()).u64());
  if (events_.empty() || !record.from_kernel()) return std::nullopt;
  const std::optional<EventId> owner = index_->times_agree ? EventId{} : owner_of(record);
  if (!owner) return std::nullopt;
  const auto position = index_->times[raw(*owner)].position_in(record, index_->announcement_trailer);
  if (!position) return std::nullopt;
  return if_likely(load_unaligned<Timestamp>(record.bytes().data() + *position));
}

}  // namespace scorch::records
