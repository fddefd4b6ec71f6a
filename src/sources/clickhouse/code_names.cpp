#include "sources/clickhouse/code_names.h"

#include <algorithm>

#include "sources/clickhouse/row_binary.h"
#include "sources/clickhouse/tables.h"

namespace scorch::clickhouse {
namespace {

void keep_distinct(std::vector<uint64_t>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

Result<std::string> rows_with_ids(const Server& server, std::string_view columns, std::string_view table,
                                  std::span<const uint64_t> ids) {
  if (ids.empty()) return std::string();
  return server.select(
      fmt::format("SELECT DISTINCT id, {} FROM {} WHERE id GLOBAL IN (SELECT id FROM wanted)", columns, table), ids);
}

Failure missing_from(std::string_view table) {
  return fail("{} lacks rows that samples refer to. Were its partitions dropped before theirs? Narrow --since.", table);
}

/// For each function of a location.
struct Signatures {
  std::vector<std::string_view> linkage_names;
  std::vector<std::string_view> units;
  std::vector<uint8_t> own_symbols;
};

/// They point into `answer`.
Result<HashMap<uint64_t, Signatures>> read_signatures(std::string_view answer) {
  HashMap<uint64_t, Signatures> by_location;
  for (RowReader rows(answer); !rows.at_end();) {
    uint64_t id = 0;
    Signatures signatures;
    SCORCH_TRY(rows.read(id, signatures.linkage_names, signatures.units, signatures.own_symbols));
    const size_t count = signatures.units.size();
    if (signatures.linkage_names.size() != count || signatures.own_symbols.size() != count)
      return RowReader::malformed();
    by_location.emplace(id, std::move(signatures));
  }
  return by_location;
}

Failure shared_id(std::string_view table, uint64_t id) {
  return fail("different rows of {} have the id {}, so names would be wrong. Delete one of them.", table, id);
}

/// Drops the frames that `detail` does not ask for. What remains is the outermost function with the innermost line,
/// just as when a recording is read from a file.
void reduce_frames(std::vector<profile::Builder::NamedFrame>& frames, const profile::Detail& detail) {
  if (detail.inlines) return;
  profile::Builder::NamedFrame only = frames.back();
  only.file = detail.lines ? frames.front().file : "";
  only.line = detail.lines ? frames.front().line : 0;
  frames = {only};
}

}  // namespace

Result<> CodeNames::fetch(const Server& server, std::vector<uint64_t> ids, const profile::Detail& detail,
                          profile::Builder& builder) {
  keep_distinct(ids);
  SCORCH_ASSIGN(stack_rows_, rows_with_ids(server, "event, comm, level, locations", stacks_table, ids));
  std::vector<std::pair<uint64_t, std::vector<uint64_t>>> stacks;
  HashSet<uint64_t> used;
  for (RowReader rows(stack_rows_); !rows.at_end();) {
    auto& [id, stack] = stacks.emplace_back();
    Code code;
    uint8_t level = 0;
    SCORCH_TRY(rows.read(id, code.event, code.comm, level, stack));
    if (stack.empty()) return RowReader::malformed();
    code.level = known_cpu_level(level).value_or(CpuLevel::unknown);
    met_unknown_level_ |= !known_cpu_level(level);
    used.insert(stack.begin(), stack.end());
    if (!code_.try_emplace(id, std::move(code)).second) return shared_id(stacks_table, id);
  }
  if (!std::ranges::all_of(ids, [&](uint64_t id) { return code_.contains(id); })) return missing_from(stacks_table);

  SCORCH_TRY(fetch_locations(server, {used.begin(), used.end()}, detail, builder));
  for (const auto& [id, stack] : stacks) {
    Code& code = code_.at(id);
    const Location& leaf = locations_.at(stack.front());
    code.module = leaf.module;
    code.function = leaf.function;
    code.stack.reserve(stack.size());
    for (const uint64_t location : stack) {
      code.stack.push_back(locations_.at(location).id);
    }
  }
  return {};
}

Result<> CodeNames::fetch_locations(const Server& server, std::vector<uint64_t> ids, const profile::Detail& detail,
                                    profile::Builder& builder) {
  SCORCH_ASSIGN(location_rows_, rows_with_ids(server, "kind, path, dso, build_id, problem, functions, files, lines",
                                              locations_table, ids));
  SCORCH_ASSIGN(has_signatures_, has_signatures_table(server));
  SCORCH_ASSIGN(signature_rows_, has_signatures_
                                     ? rows_with_ids(server, "linkage_names, units, own_symbols", signatures_table, ids)
                                     : std::string());
  SCORCH_ASSIGN(const auto signatures, read_signatures(signature_rows_));

  for (RowReader rows(location_rows_); !rows.at_end();) {
    uint64_t id = 0;
    uint8_t kind = 0;
    Module module;
    std::string_view build_id;
    std::string_view problem;
    std::vector<std::string_view> functions;
    std::vector<std::string_view> files;
    std::vector<uint32_t> lines;
    SCORCH_TRY(rows.read(id, kind, module.path, module.name, build_id, problem, functions, files, lines));
    const bool matching = !functions.empty() && files.size() == functions.size() && lines.size() == functions.size();
    if (!matching) return RowReader::malformed();

    // The row holds its own names, so a module of an unknown kind can be shown as an ordinary binary.
    module.kind = known_module_kind(kind).value_or(ModuleKind::file);
    met_unknown_kind_ |= !known_module_kind(kind);
    module.build_id = BuildId(as_bytes(build_id));
    if (module.kind == ModuleKind::unknown || module.kind == ModuleKind::truncated) module.path.clear();
    if (!problem.empty()) {
      std::string& kept = problems_[{module.path, module.build_id}];
      kept = std::max(kept, std::string(problem));
    }
    std::vector<profile::Builder::NamedFrame> frames;
    for (size_t index = 0; index < functions.size(); ++index) {
      frames.push_back({functions[index], files[index], lines[index]});
    }
    if (const auto found = signatures.find(id); found != signatures.end()) {
      if (found->second.units.size() != frames.size()) return shared_id(signatures_table, id);
      for (size_t index = 0; index < frames.size(); ++index) {
        frames[index].linkage_name = found->second.linkage_names[index];
        frames[index].unit = found->second.units[index];
        frames[index].has_own_symbol = found->second.own_symbols[index] != 0;
      }
    }
    reduce_frames(frames, detail);
    const ModuleId module_id = builder.module(module);
    const Location location{
        .id = builder.location(module_id, 0, frames),
        .module = &modules_.try_emplace(module_id, std::move(module)).first->second,
        .function = {
            .symbol = functions.back(), .linkage_name = frames.back().linkage_name, .unit = frames.back().unit}};
    if (!locations_.try_emplace(id, location).second) return shared_id(locations_table, id);
  }
  if (!std::ranges::all_of(ids, [&](uint64_t id) { return locations_.contains(id); })) {
    return missing_from(locations_table);
  }
  return {};
}

void CodeNames::add_problems_to(profile::Profile& profile) const {
  if (!has_signatures_) {
    profile.health.warnings.emplace_back(
        "this server cannot keep apart different functions of one name, such as overloads, so they are one row. Run "
        "'scorch fleet init' again to add the table for that.");
  }
  for (const ModuleId id : profile.modules.ids()) {
    const auto found = problems_.find({profile.modules[id].path, profile.modules[id].build_id});
    if (found != problems_.end()) profile.health.name_problems.emplace_back(id, found->second);
  }
  const auto warn_of_newer = [&](std::string_view what) {
    profile.health.warnings.push_back(
        fmt::format("a newer scorch pushed {}. Upgrade this one to tell them apart.", what));
  };
  if (met_unknown_level_) warn_of_newer("samples at privilege levels that are shown here as unknown");
  if (met_unknown_kind_) warn_of_newer("kinds of code that are shown here as ordinary binaries");
}

}  // namespace scorch::clickhouse
