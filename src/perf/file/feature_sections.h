// The payloads of feature sections, which are the same in a file's table and in a pipe's records.
#pragma once

#include <map>
#include <optional>

#include "perf/file/header.h"
#include "perf/records/record.h"

namespace scorch::perfdata {

class EventCatalog;

inline bool is_known(Feature feature) {
  return feature >= Feature::tracing_data && feature <= Feature::boot_id;
}

/// Takes in one section, in the byte order that `features` states. False if it is damaged; what preceded the damage
/// in a list is kept.
bool decode_feature(Feature feature, ByteBuffer section, Features& features, EventCatalog& events);

/// A HEADER_BUILD_ID record, or an entry of the build id section, from its header on.
std::optional<BuildIdEntry> decode_build_id(Bytes record, bool swapped);

/// Every section that there is something to say in, except COMPRESSED.
std::map<Feature, ByteBuffer> encode_features(const Features& features, const records::EventTable& events);

/// A HEADER_BUILD_ID record.
void append_build_id(const BuildIdEntry& entry, ByteBuffer& out);

/// The attribute as perf 6.1 accepts it, which is no longer than this.
inline constexpr uint32_t written_attr_size = 128;
void append_attr(const perf_event_attr& attr, ByteBuffer& out);

/// Says that byte 20 of a build id's 24 holds its size.
inline constexpr uint16_t build_id_has_size = 1 << 15;
inline constexpr std::string_view core_pmu_name = "cpu";

}  // namespace scorch::perfdata
