#include "base/json_writer.h"
#include "perf/file/hardware.h"
#include "views/script/header_view.h"

namespace scorch::script {
namespace {

/// An array with an object per item, whose members `write_members` gives.
template <class Items, class Write>
void write_objects(JsonWriter& json, std::string_view key, const Items& items, Write&& write_members) {
  json.key(key).begin_array();
  for (const auto& item : items) {
    json.begin_object();
    write_members(item);
    json.end_object();
  }
  json.end_array();
}

template <class Items>
void write_values(JsonWriter& json, std::string_view key, const Items& items) {
  json.key(key).begin_array();
  for (const auto& item : items) {
    json.value(item);
  }
  json.end_array();
}

void write_system_members(JsonWriter& json, const perfdata::Features& features) {
  const auto known = [&](std::string_view key, const auto& value) {
    if (value != std::remove_cvref_t<decltype(value)>()) json.field(key, value);
  };
  known("hostname", features.hostname);
  known("os_release", features.os_release);
  known("version", features.version);
  known("arch", features.machine);
  known("cpus_online", features.cpus_online);
  known("cpus_available", features.cpus_available);
  known("cpu_description", features.cpu_description);
  known("cpu_id", features.cpu_id);
  known("total_memory_kb", features.total_memory_kb);
  known("first_sample", features.first_sample_time);
  known("last_sample", features.last_sample_time);
  write_values(json, "command_line", features.command_line);
  if (const auto& clock = features.clock) {
    json.key("clock").begin_object().field("id", clock->clock_id).field("time", clock->clock_time);
    json.field("wall_time", clock->wall_time).end_object();
  }
}

void write_event_members(JsonWriter& json, const perfdata::Header& header) {
  write_objects(json, "events", header.events.all(), [&](const records::Event& event) {
    json.field("name", event.name).field("type", event.attr.type).key("config").address(event.attr.config);
    json.field(event.attr.freq ? "frequency" : "period", event.attr.sample_period);
    json.key("sample_type").address(event.attr.sample_type);
    write_values(json, "ids", event.ids);
  });
  write_objects(json, "groups", header.features.groups, [&](const perfdata::EventGroup& group) {
    json.field("name", group.name).field("leader", group.leader).field("members", group.members);
  });
  write_objects(json, "pmus", header.features.pmu_names, [&](const auto& pmu) {
    json.field("name", pmu.second).field("type", pmu.first).key("capabilities").begin_object();
    const auto& all = header.features.pmu_capabilities;
    if (const auto found = all.find(pmu.second); found != all.end()) {
      for (const auto& [name, value] : found->second) {
        json.field(name, value);
      }
    }
    json.end_object();
  });
}

void write_hardware_members(JsonWriter& json, const perfdata::Hardware& hardware) {
  write_objects(json, "cpus", hardware.cpus, [&](const perfdata::Hardware::Cpu& cpu) {
    json.field("core", cpu.core).field("socket", cpu.socket);
    if (cpu.die) json.field("die", *cpu.die);
  });
  write_objects(json, "core_types", hardware.core_types, [&](const perfdata::Hardware::CoreType& type) {
    json.field("pmu", type.pmu).field("cpus", type.cpus);
  });
  write_objects(json, "caches", hardware.caches, [&](const perfdata::Hardware::Cache& cache) {
    json.field("level", cache.level).field("type", cache.type).field("size", cache.size);
    json.field("line_size", cache.line_size)
        .field("sets", cache.sets)
        .field("ways", cache.ways)
        .field("cpus", cache.cpus);
  });
  write_objects(json, "numa_nodes", hardware.numa_nodes, [&](const perfdata::Hardware::NumaNode& node) {
    json.field("node", node.number)
        .field("total_kb", node.total_kb)
        .field("free_kb", node.free_kb)
        .field("cpus", node.cpus);
  });
}

}  // namespace

void write_header_json(Output& output, const perfdata::Header& header) {
  JsonWriter json(output);
  json.begin_object();
  write_system_members(json, header.features);
  write_event_members(json, header);
  write_hardware_members(json, perfdata::hardware_of(header.features));
  write_objects(json, "build_ids", header.features.build_ids, [&](const perfdata::BuildIdEntry& entry) {
    json.field("path", entry.path).field("build_id", entry.build_id.hex());
  });
  json.field("trailer", header.trailer.has_value()).end_object().end_line();
}

}  // namespace scorch::script
