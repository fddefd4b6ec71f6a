#include "views/report/shared_lines.h"

#include <algorithm>
#include <map>
#include <memory>

#include "base/hash_map.h"

namespace scorch::report {
namespace {

/// A process, and the address of a cache line in it. The kernel's memory, which all processes share, has the pid -1.
using LineKey = std::pair<Pid, uint64_t>;

struct AccessCounts {
  uint64_t loads = 0;
  uint64_t stores = 0;
  uint64_t modified_hits = 0;
};

/// The loads or the stores of one entry.
struct LineAccess {
  LineKey line;
  uint64_t offset = 0;
  Pid tid = -1;
  AccessCounts counts;
};

class AccessReader {
 public:
  explicit AccessReader(const profile::Profile& profile)
      : profile_(profile),
        addresses_(profile.attributes.column(profile::attribute::data_address)),
        operations_(profile.attributes.column(profile::attribute::operation)),
        locks_(profile.attributes.column(profile::attribute::lock)),
        snoops_(profile.attributes.column(profile::attribute::snoop)) {}

  std::optional<LineAccess> read(const profile::Entry& entry) const {
    const std::optional<uint64_t> address = addresses_.find<uint64_t>(entry.attributes);
    const std::string_view operation = operations_.text(entry.attributes);
    if (!address || (operation != "load" && operation != "store")) return std::nullopt;

    const profile::Thread& thread = profile_.threads[entry.thread];
    const uint64_t offset = *address % profile_.metadata.cache_line_bytes;
    const bool in_kernel = static_cast<int64_t>(*address) < 0;
    LineAccess access{.line = {in_kernel ? -1 : thread.pid, *address - offset}, .offset = offset, .tid = thread.tid};
    // A locked load is the first half of an atomic update.
    const bool writes = operation == "store" || !locks_.text(entry.attributes).empty();
    (writes ? access.counts.stores : access.counts.loads) = entry.weight.samples;
    if (snoops_.text(entry.attributes) == "hitm") access.counts.modified_hits = entry.weight.samples;
    return access;
  }

 private:
  const profile::Profile& profile_;
  profile::AttributeSets::Column addresses_;
  profile::AttributeSets::Column operations_;
  profile::AttributeSets::Column locks_;
  profile::AttributeSets::Column snoops_;
};

struct Writers {
  Pid first = -1;
  bool several = false;
  uint64_t stores = 0;

  void add(const LineAccess& access) {
    if (access.counts.stores == 0) return;
    if (stores == 0) first = access.tid;
    several = several || access.tid != first;
    stores += access.counts.stores;
  }
};

struct SharedLine {
  LineKey key;
  uint64_t stores = 0;
  std::map<uint64_t, Writers> writers_by_offset;
  /// By offset, thread, variable and function.
  std::map<std::tuple<uint64_t, Pid, std::string_view, std::string_view>, AccessCounts> accesses;
};

std::vector<SharedLine> lines_with_several_writers(const profile::Profile& profile) {
  const AccessReader reader(profile);
  HashMap<LineKey, Writers> writers;
  for (const profile::Entry& entry : profile.entries) {
    const std::optional<LineAccess> access = reader.read(entry);
    if (access && access->counts.stores > 0) writers[access->line].add(*access);
  }
  erase_if(writers, [](const auto& line) { return !line.second.several; });
  if (writers.empty()) return {};

  std::map<LineKey, SharedLine> shared;
  for (const profile::Entry& entry : profile.entries) {
    const std::optional<LineAccess> access = reader.read(entry);
    if (!access || !writers.contains(access->line)) continue;
    SharedLine& line = shared.try_emplace(access->line, SharedLine{access->line}).first->second;
    line.stores += access->counts.stores;
    line.writers_by_offset[access->offset].add(*access);

    const auto variable = profile.attributes.find<std::string_view>(entry.attributes, profile::attribute::data_symbol);
    const std::string_view function = profile.functions[profile.locations[entry.leaf].symbol].name;
    AccessCounts& sum = line.accesses[{access->offset, access->tid, variable.value_or(""), function}];
    sum.loads += access->counts.loads;
    sum.stores += access->counts.stores;
    sum.modified_hits += access->counts.modified_hits;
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
std::string_view kind_of_sharing(const SharedLine& line) {
  size_t written = 0;
  size_t contended = 0;
  for (const auto& [offset, writers] : line.writers_by_offset) {
    written += writers.stores != 0 ? 1 : 0;
    contended += writers.several ? 1 : 0;
  }
  if (contended == 0) return "false";
  return written == 1 ? "true" : "mixed";
}

struct SharingRow {
  LineKey line;
  std::string_view sharing;
  uint64_t offset = 0;
  Pid tid = -1;
  AccessCounts counts;
  std::string_view variable;
  std::string_view function;
};

table::Table sharing_table(std::vector<SharingRow> given) {
  using table::Role;
  table::Table table{.row_count = given.size()};
  const auto rows = std::make_shared<const std::vector<SharingRow>>(std::move(given));
  const auto add = [&](const char* name, const char* heading, Role role, auto value) {
    table.columns.push_back({name, heading, role, [rows, value](size_t row) { return value((*rows)[row]); }});
  };
  add("dcacheline", "Cache Line", Role::key, [](const SharingRow& row) { return RuntimeAddress{row.line.second}; });
  add("pid", "Pid", Role::key, [](const SharingRow& row) { return int64_t{row.line.first}; });
  add("sharing", "Sharing", Role::key, [](const SharingRow& row) { return std::string(row.sharing); });
  add("offset", "Offset", Role::key, [](const SharingRow& row) { return row.offset; });
  add("tid", "Tid", Role::key, [](const SharingRow& row) { return int64_t{row.tid}; });
  add("stores", "Stores", Role::figure, [](const SharingRow& row) { return row.counts.stores; });
  add("loads", "Loads", Role::figure, [](const SharingRow& row) { return row.counts.loads; });
  add("hitm", "HITM", Role::figure, [](const SharingRow& row) { return row.counts.modified_hits; });
  add("symbol_daddr", "Data Symbol", Role::key, [](const SharingRow& row) { return std::string(row.variable); });
  add("symbol", "Symbol", Role::key, [](const SharingRow& row) { return std::string(row.function); });
  return table;
}

}  // namespace

SharedLines find_shared_lines(const profile::Profile& profile) {
  const std::vector<SharedLine> lines = lines_with_several_writers(profile);
  std::vector<SharingRow> rows;
  for (const SharedLine& line : lines) {
    const std::string_view sharing = kind_of_sharing(line);
    for (const auto& [where, counts] : line.accesses) {
      const auto& [offset, tid, variable, function] = where;
      rows.push_back({line.key, sharing, offset, tid, counts, variable, function});
    }
  }
  return {lines.size(), sharing_table(std::move(rows))};
}

}  // namespace scorch::report
