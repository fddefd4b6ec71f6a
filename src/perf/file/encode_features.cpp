#include <algorithm>
#include <climits>

#include "perf/file/feature_sections.h"
#include "perf/file/hardware.h"
#include "perf/file/layout.h"
#include "perf/records/sideband.h"

namespace scorch::perfdata {
namespace {

using SectionMap = std::map<Feature, ByteBuffer>;

void put_string(std::string_view text, ByteWriter& writer) {
  const size_t padded_size = (text.size() + 8) / 8 * 8;
  writer.u32(static_cast<uint32_t>(padded_size));
  writer.bytes(as_bytes(text));
  writer.zeros(padded_size - text.size());
}

void put_count(size_t count, ByteWriter& writer) {
  writer.u32(static_cast<uint32_t>(count));
}

/// Whether a section of another file stays true in a copy, and is not made from the fields of `Features`.
bool is_copied(Feature feature) {
  switch (feature) {
    case Feature::cpu_topology:
    case Feature::numa_topology:
    case Feature::branch_stack:
    case Feature::stat:
    case Feature::cache:
    case Feature::memory_topology:
    case Feature::clock_id:
    case Feature::bpf_program_info:
    case Feature::bpf_btf:
    case Feature::hybrid_topology:
      return true;
    default:
      return feature > Feature::pmu_capabilities && raw(feature) < FileHeader::feature_bits;
  }
}

void encode_machine(const Features& features, SectionMap& sections) {
  const auto add_text = [&](Feature feature, const std::string& text) {
    if (text.empty()) return;
    ByteWriter writer(sections[feature]);
    put_string(text, writer);
  };
  add_text(Feature::hostname, features.hostname);
  add_text(Feature::os_release, features.os_release);
  add_text(Feature::version, features.version);
  add_text(Feature::arch, features.machine);
  add_text(Feature::cpu_description, features.cpu_description);
  add_text(Feature::cpu_id, features.cpu_id);
  if (features.cpus_available != 0) {
    ByteWriter writer(sections[Feature::cpu_count]);
    writer.u32(features.cpus_available);
    writer.u32(features.cpus_online);
  }
  if (features.total_memory_kb != 0) ByteWriter(sections[Feature::total_memory]).u64(features.total_memory_kb);
}

void put_capabilities(const std::map<std::string, std::string>& capabilities, ByteWriter& writer) {
  put_count(capabilities.size(), writer);
  for (const auto& [name, value] : capabilities) {
    put_string(name, writer);
    put_string(value, writer);
  }
}

void encode_pmus(const Features& features, SectionMap& sections) {
  if (!features.pmu_names.empty()) {
    ByteWriter writer(sections[Feature::pmu_mappings]);
    put_count(features.pmu_names.size(), writer);
    for (const auto& [type, name] : features.pmu_names) {
      writer.u32(type);
      put_string(name, writer);
    }
  }
  uint32_t other_pmus = 0;
  for (const auto& [pmu, capabilities] : features.pmu_capabilities) {
    if (capabilities.empty()) continue;
    if (pmu == core_pmu_name) {
      ByteWriter writer(sections[Feature::cpu_pmu_capabilities]);
      put_capabilities(capabilities, writer);
      continue;
    }
    ByteWriter writer(sections[Feature::pmu_capabilities]);
    if (other_pmus == 0) writer.u32(0);
    writer.patch(0, ++other_pmus);
    put_capabilities(capabilities, writer);
    put_string(pmu, writer);
  }
}

void encode_events(const Features& features, const records::EventTable& events, SectionMap& sections) {
  ByteBuffer& descriptions = sections[Feature::event_description];
  ByteWriter writer(descriptions);
  put_count(events.size(), writer);
  writer.u32(written_attr_size);
  for (const records::Event& event : events.all()) {
    append_attr(event.attr, descriptions);
    put_count(event.ids.size(), writer);
    put_string(event.name, writer);
    writer.bytes(Words(event.ids).bytes());
  }

  if (features.groups.empty()) return;
  ByteWriter groups(sections[Feature::group_description]);
  put_count(features.groups.size(), groups);
  for (const EventGroup& group : features.groups) {
    put_string(group.name.empty() ? "{anon_group}" : group.name, groups);
    groups.u32(group.leader);
    groups.u32(group.members);
  }
}

void encode_run(const Features& features, SectionMap& sections) {
  if (!features.command_line.empty()) {
    ByteWriter writer(sections[Feature::command_line]);
    put_count(features.command_line.size(), writer);
    for (const std::string& argument : features.command_line) {
      put_string(argument, writer);
    }
  }
  if (features.last_sample_time != 0) {
    ByteWriter writer(sections[Feature::sample_time]);
    writer.u64(features.first_sample_time);
    writer.u64(features.last_sample_time);
  }
  if (features.clock) {
    ByteWriter writer(sections[Feature::clock_data]);
    writer.u32(1);
    writer.i32(features.clock->clock_id);
    writer.u64(features.clock->wall_time);
    writer.u64(features.clock->clock_time);
  }
}

}  // namespace

std::map<Feature, ByteBuffer> encode_features(const Features& features, const records::EventTable& events) {
  SectionMap sections;
  for (const auto& [feature, section] : features.sections) {
    if (is_copied(feature) && (!features.byte_swapped || section.empty())) sections[feature] = section;
  }
  // perf looks for this flag, not at the events, to show branches by default.
  const auto samples_branches = [](const records::Event& event) {
    return (event.attr.sample_type & PERF_SAMPLE_BRANCH_STACK) &&
           !(event.attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
  };
  if (std::ranges::any_of(events.all(), samples_branches)) sections.try_emplace(Feature::branch_stack);

  if (!features.tracing_data.empty()) sections[Feature::tracing_data] = features.tracing_data;
  for (const BuildIdEntry& entry : features.build_ids) {
    append_build_id(entry, sections[Feature::build_id]);
  }
  encode_machine(features, sections);
  encode_pmus(features, sections);
  encode_events(features, events, sections);
  encode_run(features, sections);
  return sections;
}

void set_core_types(const std::vector<Hardware::CoreType>& types, Features& features) {
  ByteBuffer section;
  ByteWriter writer(section);
  put_count(types.size(), writer);
  for (const Hardware::CoreType& type : types) {
    put_string(type.pmu, writer);
    put_string(type.cpus, writer);
  }
  features.sections[Feature::hybrid_topology] = std::move(section);
}

void append_build_id(const BuildIdEntry& entry, ByteBuffer& out) {
  const auto misc = static_cast<uint16_t>(raw(entry.level) | build_id_has_size);
  const size_t start = records::begin_record(records::RecordType::header_build_id, misc, out);
  const Bytes id = entry.build_id.bytes();
  ByteWriter writer(out);
  writer.i32(entry.machine);
  writer.bytes(id);
  writer.zeros(BuildId::max_size - id.size());
  writer.u8(static_cast<uint8_t>(id.size()));
  writer.zeros(3);
  // perf reads the padded path into PATH_MAX bytes.
  writer.c_string(std::string_view(entry.path).substr(0, PATH_MAX - 16));
  records::end_record(start, out);
}

void append_attr(const perf_event_attr& attr, ByteBuffer& out) {
  perf_event_attr sized = attr;
  sized.size = written_attr_size;
  const size_t start = out.size();
  ByteWriter(out).write(sized);
  out.resize(start + written_attr_size);
}

}  // namespace scorch::perfdata
