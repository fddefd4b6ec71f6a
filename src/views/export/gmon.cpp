#include "views/export/gmon.h"

#include <elf.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "code/symbols/elf_symbol_table.h"
#include "model/analysis/call_graph.h"

namespace scorch::exports {
namespace {

constexpr char gmon_histogram_tag = 0;
constexpr char gmon_arc_tag = 1;
/// The finest that gprof resolves.
constexpr uint64_t gmon_bin_bytes = 2;
/// A histogram record stays inside one such stretch, so that code without samples takes no room.
constexpr uint64_t gmon_stretch_bytes = 16 << 10;

void put_little_endian(Output& output, uint64_t value, size_t size) {
  for (size_t index = 0; index < size; ++index) {
    output.put(static_cast<char>(value >> (8 * index)));
  }
}

/// A bin holds 16 bits. gprof adds up records of the same range, so they repeat until all is written.
void write_gmon_histogram(Output& output, std::span<GmonBin> bins, const GmonScale& scale, size_t address_bytes) {
  const uint64_t low = bins.front().address;
  const uint64_t high = bins.back().address + gmon_bin_bytes;
  do {
    output.put(gmon_histogram_tag);
    put_little_endian(output, low, address_bytes);
    put_little_endian(output, high, address_bytes);
    put_little_endian(output, (high - low) / gmon_bin_bytes, 4);
    put_little_endian(output, scale.ticks_per_unit, 4);
    output.print("{}{}{}", scale.unit, std::string(15 - scale.unit.size(), '\0'), scale.unit[0]);
    uint64_t next = low;
    for (GmonBin& bin : bins) {
      output.write(std::string(bin.address - next, '\0'));
      const uint64_t part = std::min<uint64_t>(bin.ticks, UINT16_MAX);
      put_little_endian(output, part, 2);
      bin.ticks -= part;
      next = bin.address + gmon_bin_bytes;
    }
  } while (std::ranges::any_of(bins, [](const GmonBin& bin) { return bin.ticks > 0; }));
}

void write_gmon_arc(Output& output, const GmonCounts::Arc& arc, size_t address_bytes) {
  for (uint64_t left = arc.samples; left > 0;) {
    const uint64_t part = std::min<uint64_t>(left, INT32_MAX);
    output.put(gmon_arc_tag);
    put_little_endian(output, raw(arc.caller), address_bytes);
    put_little_endian(output, raw(arc.callee), address_bytes);
    put_little_endian(output, part, 4);
    left -= part;
  }
}

}  // namespace

GmonScale gmon_scale(const profile::Event& event, std::span<const GmonCounts::Hit> hits) {
  profile::Weight total;
  for (const GmonCounts::Hit& hit : hits) {
    total += hit.weight;
  }
  if (total.period == 0) return {};
  const double per_period = static_cast<double>(total.samples) / static_cast<double>(total.period);
  if (event.unit != profile::Unit::nanoseconds) return {.ticks_per_period = per_period};
  const double hertz = std::clamp(std::round(per_period * 1e9), 100.0, 1e9);
  return {hertz / 1e9, static_cast<uint32_t>(hertz), "seconds"};
}

/// Rounds the running sum rather than each bin, so that no error builds up in a function or in the total.
std::vector<GmonBin> fill_gmon_bins(std::span<const GmonCounts::Hit> hits, const GmonScale& scale, uint64_t bin_bytes) {
  std::vector<GmonBin> bins;
  profile::Weight sum;
  uint64_t given = 0;
  for (const GmonCounts::Hit& hit : hits) {
    sum += hit.weight;
    const double exact = static_cast<double>(sum.period) * scale.ticks_per_period;
    const uint64_t due = scale.ticks_per_period > 0 ? static_cast<uint64_t>(std::llround(exact)) : sum.samples;
    const uint64_t address = raw(hit.address) / bin_bytes * bin_bytes;
    if (bins.empty() || bins.back().address != address) bins.push_back({address});
    bins.back().ticks += due - std::exchange(given, due);
  }
  return bins;
}

GmonCounts gather_gmon(const profile::Profile& profile, const analysis::Selection& selection, ModuleId binary) {
  const analysis::CallGraph graph = analysis::build_call_graph(profile, selection);
  GmonCounts counts;
  for (const analysis::CallGraph::Cost& cost : graph.costs) {
    const profile::Location& location = profile.locations[cost.location];
    if (location.address.module != binary) continue;
    // A function's last byte must not share a bin with the next function's first, which would take it all.
    const bool is_last_byte = location.symbol_offset > 0 && location.symbol_offset + 1 == location.symbol_size;
    counts.hits.push_back({LinkAddress{raw(location.link_address) - (is_last_byte ? 1 : 0)}, cost.weight});
  }
  std::ranges::stable_sort(counts.hits, {}, &GmonCounts::Hit::address);

  std::map<std::pair<LinkAddress, LinkAddress>, uint64_t> arcs;
  for (const analysis::CallGraph::Arc& arc : graph.arcs) {
    const profile::Location& site = profile.locations[arc.site];
    const profile::Location& target = profile.locations[arc.target];
    if (site.address.module != binary || target.address.module != binary) continue;
    arcs[{site.link_address, LinkAddress{raw(target.link_address) - target.symbol_offset}}] += arc.count;
  }
  for (const auto& [ends, samples] : arcs) {
    counts.arcs.push_back({ends.first, ends.second, samples});
  }
  return counts;
}

std::optional<ModuleId> hottest_binary(const profile::Profile& profile, EventId event) {
  IdVector<ModuleId, profile::Weight> weights;
  weights.resize(profile.modules.size());
  for (const profile::Entry& entry : profile.entries) {
    if (entry.event == event) weights[profile.locations[entry.leaf].address.module] += entry.weight;
  }
  for (const ModuleKind kind : {ModuleKind::file, ModuleKind::kernel, ModuleKind::kernel_module}) {
    std::optional<ModuleId> hottest;
    for (const ModuleId id : weights.ids()) {
      if (profile.modules[id].kind != kind || weights[id].samples == 0) continue;
      if (!hottest || analysis::heavier(weights[id], weights[*hottest])) hottest = id;
    }
    if (hottest) return hottest;
  }
  return std::nullopt;
}

Result<> write_gmon(Output& output, const profile::Profile& profile, EventId event, ModuleId binary,
                    size_t address_bytes) {
  // gprof shares a callee's cost out by the counts of its arcs, so arcs must count the same samples as the histogram.
  const auto in_binary = [&](const profile::Entry& entry) {
    return profile.locations[entry.leaf].address.module == binary;
  };
  const GmonCounts counts = gather_gmon(profile, {event, in_binary}, binary);
  const GmonScale scale = gmon_scale(profile.events[event], counts.hits);
  std::vector<GmonBin> bins = fill_gmon_bins(counts.hits, scale, gmon_bin_bytes);
  if (std::ranges::any_of(bins, [](const GmonBin& bin) { return bin.ticks > INT32_MAX; })) {
    return fail(
        "one instruction has more samples than gprof can count. Export a part with --time, or use --format pprof");
  }

  output.write("gmon");
  put_little_endian(output, 1, 4);
  output.write(std::string(12, '\0'));
  for (auto first = bins.begin(); first != bins.end();) {
    const auto last = std::find_if(first, bins.end(), [&](const GmonBin& bin) {
      return bin.address / gmon_stretch_bytes != first->address / gmon_stretch_bytes;
    });
    write_gmon_histogram(output, {&*first, static_cast<size_t>(last - first)}, scale, address_bytes);
    first = last;
  }
  for (const GmonCounts::Arc& arc : counts.arcs) {
    write_gmon_arc(output, arc, address_bytes);
  }
  return {};
}

uint64_t samples_in_clones(const profile::Profile& profile, EventId event, ModuleId binary, const elf::ElfFile& file) {
  const auto table = symbols::ElfSymbolTable::full(file);
  std::set<uint64_t> clones;
  for (size_t index = 0; index < table.size(); ++index) {
    const symbols::ElfSymbol symbol = table[index];
    const bool has_suffix = table.name(symbol).find('.') != std::string_view::npos;
    if (symbol.type == STT_FUNC && symbol.binding == STB_LOCAL && has_suffix) clones.insert(symbol.value);
  }
  uint64_t samples = 0;
  for (const profile::Entry& entry : profile.entries) {
    const profile::Location& leaf = profile.locations[entry.leaf];
    if (entry.event != event || leaf.address.module != binary) continue;
    if (clones.contains(raw(leaf.link_address) - leaf.symbol_offset)) samples += entry.weight.samples;
  }
  return samples;
}

}  // namespace scorch::exports
