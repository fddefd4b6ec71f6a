#include "perf/records/event.h"

#include <gtest/gtest.h>

#include "perf/records/sample.h"
#include "perf/records/sideband.h"

namespace scorch::records {
namespace {

Event event_with(uint64_t fields, std::vector<uint64_t> ids) {
  Event event{.ids = std::move(ids)};
  event.attr.sample_type = fields;
  event.attr.sample_id_all = 1;
  return event;
}

/// Checks a sample and a COMM record of `attr` that carry `id`.
void expect_owner(const EventTable& events, const perf_event_attr& attr, uint64_t id, std::optional<EventId> owner) {
  ByteBuffer bytes;
  append_sample(attr, {.time = 123, .id = id}, bytes);
  append_comm(attr, {.name = "name"}, {.time = 123, .id = id}, bytes);
  for (const RecordView record : RecordRange(bytes)) {
    EXPECT_EQ(events.owner_of(record), owner) << record_type_name(record.type());
    if (owner) {
      EXPECT_EQ(events.time_of(record), 123U);
    }
  }
}

TEST(EventOwners, IdsAreFoundAmongOtherFields) {
  const uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_CPU;
  const EventTable events({event_with(fields, {5, 6}), event_with(fields, {7})});
  const perf_event_attr& attr = events.all()[0].attr;
  expect_owner(events, attr, 6, EventId{0});
  expect_owner(events, attr, 7, EventId{1});
  expect_owner(events, attr, 0, EventId{0});
  expect_owner(events, attr, 8, std::nullopt);
}

TEST(EventOwners, TheIdentifierTellsLayoutsApart) {
  const uint64_t fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME;
  const EventTable events({event_with(fields, {5}), event_with(fields | PERF_SAMPLE_IP | PERF_SAMPLE_CPU, {7})});
  expect_owner(events, events.all()[0].attr, 5, EventId{0});
  expect_owner(events, events.all()[1].attr, 7, EventId{1});
}

TEST(EventOwners, TheFirstEventOwnsRecordsWithNoId) {
  const EventTable events({event_with(PERF_SAMPLE_TIME, {5}), event_with(PERF_SAMPLE_TIME, {7})});
  expect_owner(events, events.all()[1].attr, 7, EventId{0});
}

TEST(EventOwners, AnEmptyTableOwnsNothing) {
  expect_owner(EventTable(), event_with(PERF_SAMPLE_ID, {}).attr, 0, std::nullopt);
}

}  // namespace
}  // namespace scorch::records
