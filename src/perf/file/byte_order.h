// Turning what a machine of the other byte order wrote into this machine's.
#pragma once

#include <span>

#include "perf/records/event.h"

namespace scorch::perfdata {

/// An attribute of any size: what it lacks is zero, and what this build does not know is dropped.
perf_event_attr decode_attr(Bytes bytes, bool swapped);

/// The header at `at`, which has 8 bytes.
inline perf_event_header decode_record_header(const uint8_t* at, bool swapped) {
  const auto header = load_unaligned<perf_event_header>(at);
  if (!swapped) return header;
  return {byte_swapped(header.type), byte_swapped(header.misc), byte_swapped(header.size)};
}

/// Swaps each field of a whole record at its own width. Text, build ids, raw data, stack memory and the payload of a
/// feature record stay as they are, and so does whatever a damaged record leaves in doubt.
void swap_record(std::span<uint8_t> record, const records::EventTable& events);

}  // namespace scorch::perfdata
