// The fixed parts of a perf.data file, and how much of one scorch accepts. See docs/perf-data.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "perf/file/header.h"

namespace scorch::perfdata {

/// "PERFILE2" on a little-endian machine.
inline constexpr uint64_t file_magic = 0x32454c4946524550;
/// "PERFFILE", until Linux 3.3.
inline constexpr uint64_t old_file_magic = 0x454c494646524550;
inline constexpr size_t pipe_header_size = 16;

struct Section {
  uint64_t offset = 0;
  uint64_t size = 0;

  bool lies_within(uint64_t file_size) const { return offset <= file_size && size <= file_size - offset; }
  uint64_t end() const { return offset + size; }
};

struct FileHeader {
  static constexpr uint32_t feature_bits = 256;

  uint64_t magic = file_magic;
  uint64_t size = sizeof(FileHeader);
  /// An attribute and the section of its ids.
  uint64_t attr_entry_size = 0;
  Section attrs;
  Section data;
  Section event_types;
  /// Older headers end before this.
  std::array<uint64_t, feature_bits / 64> features{};

  bool has(Feature feature) const { return ((features[raw(feature) / 64] >> (raw(feature) % 64)) & 1) != 0; }
  void set(Feature feature) { features[raw(feature) / 64] |= uint64_t{1} << (raw(feature) % 64); }
};
static_assert(sizeof(FileHeader) == 104);

/// No feature has this bit, and readers ignore its section.
inline constexpr Feature reserved_feature{0};
/// In a pipe, perf 6.1 takes this number for the end of the features and refuses higher ones, while perf 7 takes it for
/// a feature. No end marker suits both, and neither needs one.
inline constexpr Feature end_of_pipe_features{32};

/// The kind of EVENT_UPDATE record that names an event.
inline constexpr uint64_t event_update_name = 2;

namespace limits {
inline constexpr size_t events = 16'384;
inline constexpr size_t event_ids = 4'194'304;
/// That arrive as records. Later ones are ignored.
inline constexpr size_t build_ids = 262'144;
/// Of one feature section, and of the tracepoint formats in a pipe.
inline constexpr uint64_t section_bytes = uint64_t{256} << 20;
inline constexpr uint64_t trailer_bytes = uint64_t{1} << 30;
/// 128 MB, which zstd's highest level needs.
inline constexpr int window_log = 27;
/// Compressed data may expand to `expansion_allowance` plus `expansion_ratio` times its size.
inline constexpr uint64_t expansion_allowance = uint64_t{128} << 20;
inline constexpr uint64_t expansion_ratio = 8192;
}  // namespace limits

}  // namespace scorch::perfdata
