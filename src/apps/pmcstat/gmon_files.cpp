#include "apps/pmcstat/gmon_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "views/export/gmon.h"

namespace scorch::pmcstat {
namespace {

/// One component of a path, whatever the log says, and unlike any in `taken`.
std::string unique_file_name(std::string_view text, std::set<std::string>& taken) {
  std::string plain = printable(text.substr(0, 200));
  std::ranges::replace(plain, '/', '_');
  if (plain.empty() || plain.starts_with('.')) plain.insert(0, "_");
  std::string name = plain;
  for (int number = 1; !taken.insert(name).second; ++number) {
    name = fmt::format("{}~{:03}", plain, number);
  }
  return name;
}

Result<> write_bsd_gmon(const std::string& path, const profile::Event& event, const exports::GmonCounts& counts,
                        const Warn& warn) {
  constexpr uint64_t bytes_per_bin = 4;
  constexpr uint64_t most_bins = 1 << 27;
  constexpr uint32_t header_size = 40;
  constexpr uint32_t version = 0x51879;
  if (counts.hits.empty()) return {};
  const uint64_t low = raw(counts.hits.front().address) / bytes_per_bin * bytes_per_bin;
  const uint64_t bins = (raw(counts.hits.back().address) - low) / bytes_per_bin + 1;
  if (bins > most_bins) {
    warn(fmt::format("{} is left out: its samples lie too far apart for gprof. Use -G.", path));
    return {};
  }

  // This layout has no unit but seconds. For other events than time, a rate of 1 makes gprof's seconds the samples.
  const exports::GmonScale scale =
      event.unit == profile::Unit::nanoseconds ? exports::gmon_scale(event, counts.hits) : exports::GmonScale();
  ByteBuffer bytes;
  ByteWriter writer(bytes);
  writer.u64(low);
  writer.u64(low + bins * bytes_per_bin);
  writer.u32(static_cast<uint32_t>(header_size + 2 * bins));
  writer.u32(version);
  writer.u32(scale.ticks_per_unit);
  writer.zeros(12 + 2 * bins);
  uint64_t overflow = 0;
  for (const exports::GmonBin& bin : exports::fill_gmon_bins(counts.hits, scale, bytes_per_bin)) {
    const auto ticks = static_cast<uint16_t>(std::min<uint64_t>(bin.ticks, UINT16_MAX));
    store_unaligned(bytes.data() + header_size + (bin.address - low) / bytes_per_bin * 2, ticks);
    overflow += bin.ticks - ticks;
  }
  for (const exports::GmonCounts::Arc& arc : counts.arcs) {
    writer.write(arc.caller);
    writer.write(arc.callee);
    writer.u64(arc.samples);
  }
  if (overflow > 0) warn(fmt::format("{} lacks {} samples, since its bins end at 65535. Raise -n.", path, overflow));

  SCORCH_ASSIGN(Output file, Output::create(path));
  file.write(Bytes(bytes));
  return file.finish();
}

}  // namespace

Result<std::string> write_gmon_files(const profile::Profile& profile, const std::string& folder, const Warn& warn) {
  std::map<ModuleId, std::map<EventId, uint64_t>> samples;
  for (const profile::Entry& entry : profile.entries) {
    const ModuleId id = profile.locations[entry.leaf].address.module;
    if (profile.modules[id].kind == ModuleKind::file || profile.modules[id].in_kernel()) {
      samples[id][entry.event] += entry.weight.samples;
    }
  }
  std::set<std::string> taken;
  IdVector<EventId, std::string> event_folders;
  for (const profile::Event& event : profile.events) {
    event_folders.add(fmt::format("{}/{}/", folder, unique_file_name(event.name, taken)));
  }

  taken.clear();
  std::string map;
  for (const auto& [id, by_event] : samples) {
    const Module& image = profile.modules[id];
    const std::string name =
        unique_file_name(image.kind == ModuleKind::kernel ? "kernel" : base_name(image.path), taken) + ".gmon";
    map += fmt::format(R"( "{}" => "{}")", printable(image.path), name);
    for (const auto& [event, count] : by_event) {
      mkdir(event_folders[event].c_str(), 0777);
      SCORCH_TRY(write_bsd_gmon(event_folders[event] + name, profile.events[event],
                                exports::gather_gmon(profile, {.event = event}, id), warn));
      map += fmt::format(" {}/{}", printable(profile.events[event].name), count);
    }
    map += '\n';
  }
  return map;
}

}  // namespace scorch::pmcstat
