#include <algorithm>
#include <map>
#include <tuple>

#include "views/precise/table.h"

namespace scorch::precise {
namespace {

/// A process and the address of a line in it.
using LineKey = std::pair<Pid, uint64_t>;

struct Writers {
  Pid first = -1;
  bool several = false;
  uint64_t stores = 0;

  void add(Pid tid, uint64_t count) {
    if (count == 0) return;
    if (stores == 0) first = tid;
    several = several || tid != first;
    stores += count;
  }
};

struct SharedLine {
  LineKey key;
  uint64_t stores = 0;
  std::map<uint64_t, Writers> writers_by_offset;
  /// By offset, thread, variable and function.
  std::map<std::tuple<uint64_t, Pid, std::string_view, std::string_view>, TouchCounts> touches;
};

std::vector<SharedLine> find_shared_lines(const Gathered& gathered) {
  const uint64_t offset_mask = gathered.cache_line_bytes - 1;
  HashMap<LineKey, Writers> writers;
  for (const auto& [touch, counts] : gathered.touches) {
    if (counts.stores != 0) writers[{touch.pid, touch.address & ~offset_mask}].add(touch.tid, counts.stores);
  }

  std::map<LineKey, SharedLine> shared;
  for (const auto& [touch, counts] : gathered.touches) {
    const auto found = writers.find({touch.pid, touch.address & ~offset_mask});
    if (found == writers.end() || !found->second.several) continue;
    SharedLine& line = shared[found->first];
    line.key = found->first;
    line.stores += counts.stores;
    const uint64_t offset = touch.address & offset_mask;
    line.writers_by_offset[offset].add(touch.tid, counts.stores);

    const profile::FunctionId function = gathered.profile.locations[gathered.locations[touch.site]].symbol;
    TouchCounts& sum = line.touches[{offset, touch.tid, gathered.data_names[touch.data].symbol,
                                     gathered.profile.functions[function].name}];
    sum.loads += counts.loads;
    sum.stores += counts.stores;
    sum.modified_hits += counts.modified_hits;
  }

  std::vector<SharedLine> lines;
  lines.reserve(shared.size());
  for (auto& [key, line] : shared) {
    lines.push_back(std::move(line));
  }
  std::ranges::stable_sort(lines, std::greater(), &SharedLine::stores);
  return lines;
}

/// Padding cannot help where the threads write the same bytes.
std::string kind_of_sharing(const SharedLine& line) {
  size_t written = 0;
  size_t contended = 0;
  for (const auto& [offset, writers] : line.writers_by_offset) {
    written += writers.stores != 0 ? 1 : 0;
    contended += writers.several ? 1 : 0;
  }
  if (contended == 0) return "false";
  return written == 1 ? "true" : "mixed";
}

}  // namespace

Table shared_lines_of(const Gathered& gathered) {
  constexpr Column::Role key = Column::Role::key;
  const std::vector<SharedLine> lines = find_shared_lines(gathered);
  Table table{.name = "shared_lines",
              .title = fmt::format("Cache lines that several threads write: {}", lines.size()),
              .columns = {{"dcacheline", "Cache Line", key},
                          {"pid", "Pid", key},
                          {"sharing", "Sharing", key},
                          {"offset", "Offset", key},
                          {"tid", "Tid", key},
                          {"stores", "Stores"},
                          {"loads", "Loads"},
                          {"hitm", "HITM"},
                          {"symbol_daddr", "Data Symbol", key},
                          {"symbol", "Symbol", key}}};
  for (const SharedLine& line : lines) {
    const std::string sharing = kind_of_sharing(line);
    for (const auto& [where, counts] : line.touches) {
      const auto& [offset, tid, variable, function] = where;
      table.rows.push_back({RuntimeAddress{line.key.second}, line.key.first, sharing, offset, tid, counts.stores,
                            counts.loads, counts.modified_hits, std::string(variable), std::string(function)});
    }
  }
  return table;
}

}  // namespace scorch::precise
