#include "perf/file/byte_order.h"
#include "perf/file/event_catalog.h"
#include "perf/file/feature_sections.h"
#include "perf/file/simpleperf.h"

namespace scorch::perfdata {
namespace {

std::string take_string(ByteCursor& cursor) {
  return std::string(text_before_nul(cursor.bytes(cursor.u32())));
}

/// Calls `take` once for each entry of a list that starts with its count, until the bytes run out.
template <class Take>
void for_each_entry(ByteCursor& cursor, const Take& take) {
  for (uint32_t count = cursor.u32(); count > 0 && cursor.ok(); --count) {
    take();
  }
}

void take_build_ids(ByteCursor& cursor, Features& features) {
  while (cursor.remaining() >= records::RecordView::header_size) {
    const perf_event_header header = decode_record_header(cursor.rest().data(), features.byte_swapped);
    std::optional<BuildIdEntry> entry = decode_build_id(cursor.bytes(header.size), features.byte_swapped);
    if (!entry) return cursor.fail();
    features.build_ids.push_back(std::move(*entry));
  }
}

void take_event_names(ByteCursor& cursor, EventCatalog& events) {
  const uint32_t count = cursor.u32();
  const uint32_t attr_size = cursor.u32();
  for (uint32_t position = 0; position < count; ++position) {
    cursor.skip(attr_size);
    const uint32_t id_count = cursor.u32();
    const std::string name = take_string(cursor);
    const uint64_t first_id = id_count > 0 ? cursor.u64() : 0;
    if (id_count > 1) cursor.words(id_count - 1);
    if (!cursor.ok()) return;
    if (first_id != 0) {
      events.name_by_id(first_id, name);
    } else {
      events.name_by_position(position, name);
    }
  }
}

std::map<std::string, std::string> take_capabilities(ByteCursor& cursor) {
  std::map<std::string, std::string> capabilities;
  for_each_entry(cursor, [&] {
    const std::string name = take_string(cursor);
    std::string value = take_string(cursor);
    if (cursor.ok()) capabilities[name] = std::move(value);
  });
  return capabilities;
}

void take_pmu_feature(Feature feature, ByteCursor& cursor, Features& features) {
  if (feature == Feature::cpu_pmu_capabilities) {
    auto capabilities = take_capabilities(cursor);
    if (!capabilities.empty()) features.pmu_capabilities[std::string(core_pmu_name)] = std::move(capabilities);
  } else if (feature == Feature::pmu_capabilities) {
    for_each_entry(cursor, [&] {
      auto capabilities = take_capabilities(cursor);
      const std::string pmu = take_string(cursor);
      if (cursor.ok()) features.pmu_capabilities[pmu] = std::move(capabilities);
    });
  } else {
    for_each_entry(cursor, [&] {
      const uint32_t type = cursor.u32();
      std::string name = take_string(cursor);
      if (cursor.ok()) features.pmu_names[type] = std::move(name);
    });
  }
}

void take_command_line(ByteCursor& cursor, Features& features) {
  for_each_entry(cursor, [&] {
    std::string argument = take_string(cursor);
    if (cursor.ok()) features.command_line.push_back(std::move(argument));
  });
}

void take_groups(ByteCursor& cursor, Features& features) {
  for_each_entry(cursor, [&] {
    EventGroup group{.name = take_string(cursor), .leader = cursor.u32(), .members = cursor.u32()};
    if (cursor.ok()) features.groups.push_back(std::move(group));
  });
}

void take_clock(ByteCursor& cursor, Features& features) {
  if (cursor.u32() != 1) return;
  const ClockReference clock{.clock_id = cursor.i32(), .wall_time = cursor.u64(), .clock_time = cursor.u64()};
  if (cursor.ok()) features.clock = clock;
}

void take_simpleperf_feature(Feature feature, ByteCursor& cursor, EventCatalog& events) {
  if (feature == simpleperf_meta_feature) return name_simpleperf_events(cursor.rest(), events);
  if (feature != simpleperf_files_feature && feature != simpleperf_files2_feature) return;
  // The symbols stay in the section until names are needed. Here they are only checked.
  std::vector<SimpleperfFile> files;
  if (!decode_simpleperf_files(feature, cursor.rest(), files)) cursor.fail();
}

void take_feature(Feature feature, ByteCursor& cursor, Features& features, EventCatalog& events) {
  switch (feature) {
    case Feature::tracing_data:
      features.tracing_data.assign(cursor.rest().begin(), cursor.rest().end());
      return events.name_tracepoints(features.tracing_data);
    case Feature::build_id:
      return take_build_ids(cursor, features);
    case Feature::hostname:
      features.hostname = take_string(cursor);
      return;
    case Feature::os_release:
      features.os_release = take_string(cursor);
      return;
    case Feature::version:
      features.version = take_string(cursor);
      return;
    case Feature::arch:
      features.machine = take_string(cursor);
      return;
    case Feature::cpu_count:
      features.cpus_available = cursor.u32();
      features.cpus_online = cursor.u32();
      return;
    case Feature::cpu_description:
      features.cpu_description = take_string(cursor);
      return;
    case Feature::cpu_id:
      features.cpu_id = take_string(cursor);
      return;
    case Feature::total_memory:
      features.total_memory_kb = cursor.u64();
      return;
    case Feature::command_line:
      return take_command_line(cursor, features);
    case Feature::event_description:
      return take_event_names(cursor, events);
    case Feature::group_description:
      return take_groups(cursor, features);
    case Feature::sample_time:
      features.first_sample_time = cursor.u64();
      features.last_sample_time = cursor.u64();
      return;
    case Feature::clock_data:
      return take_clock(cursor, features);
    case Feature::pmu_mappings:
    case Feature::cpu_pmu_capabilities:
    case Feature::pmu_capabilities:
      return take_pmu_feature(feature, cursor, features);
    default:
      return take_simpleperf_feature(feature, cursor, events);
  }
}

}  // namespace

bool decode_feature(Feature feature, ByteBuffer section, Features& features, EventCatalog& events) {
  ByteCursor cursor(section, features.byte_swapped);
  // Old versions of perf leave a section empty where they have nothing to say.
  if (!section.empty()) take_feature(feature, cursor, features, events);
  if (!cursor.ok()) return false;
  features.sections[feature] = std::move(section);
  return true;
}

std::optional<BuildIdEntry> decode_build_id(Bytes record, bool swapped) {
  ByteCursor cursor(record, swapped);
  cursor.skip(4);
  const uint16_t misc = cursor.u16();
  cursor.skip(2);
  const Pid machine = cursor.i32();
  const Bytes id = cursor.bytes(BuildId::max_size);
  const size_t stated_size = cursor.u8();
  cursor.skip(3);
  const size_t size = (misc & build_id_has_size) ? stated_size : id.size();
  if (!cursor.ok() || size > id.size()) return std::nullopt;

  const auto level = static_cast<CpuLevel>(misc & PERF_RECORD_MISC_CPUMODE_MASK);
  return BuildIdEntry{.path = std::string(text_before_nul(cursor.rest())),
                      .build_id = BuildId(id.first(size)),
                      .level = level <= CpuLevel::guest_user ? level : CpuLevel::unknown,
                      .machine = machine};
}

}  // namespace scorch::perfdata
