#include "sources/ingest/naming.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <tuple>

#include "base/hash_map.h"
#include "base/text.h"
#include "code/symbols/signature.h"
#include "model/profile/namesakes.h"
#include "sources/ingest/counts.h"
#include "sources/ingest/shared_names.h"

namespace scorch::ingest {
namespace {

using profile::Frame;
using profile::Function;
using profile::FunctionId;
using profile::Location;
using profile::LocationId;
using profile::Profile;

/// Addresses of one module that one thread names in a row.
struct Slice {
  size_t first = 0;
  size_t end = 0;
  unsigned worker = 0;
  /// Their functions are numbered by that worker, until `renumber`.
  std::vector<Frame> frames;
  size_t first_frame = 0;
};

std::vector<Slice> slices_of(std::span<const CodeAddress> addresses, size_t slice_size) {
  std::vector<Slice> slices;
  for (size_t first = 0; first < addresses.size(); first = slices.back().end) {
    const auto rest = addresses.subspan(first, std::min(slice_size, addresses.size() - first));
    const auto end = std::ranges::upper_bound(rest, rest.front().module, {}, &CodeAddress::module);
    slices.push_back({first, first + static_cast<size_t>(end - rest.begin())});
  }
  return slices;
}

std::string name_from_address(const symbols::ModuleNames& names, const Module& module, CodeAddress address,
                              const std::optional<symbols::Symbol>& symbol) {
  if (address.module == ModuleId::unknown) return "[unknown]";
  if (address.module == ModuleId::truncated)
    return std::string(address == no_stack_address ? profile::no_stack_name : "[truncated]");
  // An address in generated code means nothing to anybody, and a runtime has thousands.
  if (module.kind == ModuleKind::jit) return std::string(profile::generated_code_name);
  if (symbol) address.offset = symbol->start;
  return fmt::format("{:#x}", raw(names.link_address(address)));
}

/// What tells a function from its namesakes, before anything is demangled.
struct MangledFunction {
  std::string_view name;
  /// The source file.
  std::string_view path;
  LinkAddress start{};

  bool is_private_to_its_file() const { return !path.empty() && symbols::may_be_private_to_its_file(name); }
};

MangledFunction mangled_function(const symbols::Symbol& symbol, const CodeAddress& address,
                                 const symbols::ModuleNames& names, const Module& module) {
  const std::string_view whole = symbols::without_cold_suffix(symbol.name);
  const bool is_known_by_name = module.kind == ModuleKind::jit || whole.size() != symbol.name.size();
  const uint64_t start = is_known_by_name ? 0 : raw(names.link_address(address)) - (address.offset - symbol.start);
  return {whole, symbol.unit, LinkAddress{start}};
}

/// One worker's functions and text. A symbol is demangled once, however many addresses it holds.
class Namer {
 public:
  explicit Namer(const profile::Detail& detail) : detail_(detail) {}

  void name(Slice& slice, std::span<const CodeAddress> addresses, const symbols::ModuleNames& names, Profile& profile) {
    slice.frames.reserve(slice.end - slice.first);
    std::optional<symbols::Symbol> previous;
    FunctionId function{};
    for (size_t index = slice.first; index < slice.end; ++index) {
      const CodeAddress& address = addresses[index];
      const bool is_known = previous && address.offset < previous->same_until;
      const std::optional<symbols::Symbol> symbol = is_known ? previous : names.symbol_at(address);
      if (!symbol || !previous || symbol->start != previous->start || symbol->name.data() != previous->name.data()) {
        function = symbol && !symbol->name.empty()
                       ? named_function(mangled_function(*symbol, address, names, profile.modules[address.module]),
                                        address.module)
                       : unnamed_function(name_from_address(names, profile.modules[address.module], address, symbol),
                                          address.module);
      }
      previous = symbol;

      Location& location = profile.locations[static_cast<LocationId>(index)];
      location = {address, names.link_address(address), function, static_cast<uint32_t>(slice.frames.size())};
      if (symbol && symbol->size <= UINT32_MAX) {
        location.symbol_offset = static_cast<uint32_t>(address.offset - symbol->start);
        location.symbol_size = static_cast<uint32_t>(symbol->size);
      }
      append_frames(location, names, slice.frames);
      location.frame_count = static_cast<uint32_t>(slice.frames.size()) - location.first_frame;
    }
  }

  IdVector<FunctionId, Function> functions;
  StringArena strings;

 private:
  /// The symbolizer's strings stay put, so their address identifies them, and is quicker to hash than their text.
  using TextKey = std::pair<const char*, size_t>;

  void append_frames(const Location& location, const symbols::ModuleNames& names, std::vector<Frame>& frames) {
    source_.clear();
    if (detail_.inlines || detail_.lines) names.append_source(location.address, source_);
    if (source_.empty()) return frames.push_back({location.symbol});
    if (!detail_.inlines) source_.resize(1);

    for (const symbols::SourceFrame& frame : source_) {
      const bool inlined = &frame != &source_.back();
      const std::string_view name = frame.function.empty() ? "[inlined]" : frame.function;
      frames.push_back({inlined ? named_function({name, frame.file}, location.address.module) : location.symbol,
                        frame.line, file(frame.file)});
    }
  }

  FunctionId named_function(const MangledFunction& mangled, ModuleId module) {
    const auto [entry, is_new] = known_functions_.try_emplace(
        {{mangled.name.data(), mangled.name.size()}, mangled.path.data(), module, mangled.start});
    if (!is_new) return entry->second;
    Function function{.symbol = strings.keep(symbols::demangled(mangled.name)),
                      .module = module,
                      .start = mangled.start,
                      .has_own_symbol = mangled.start != LinkAddress{}};
    if (function.symbol != mangled.name) function.linkage_name = strings.keep(mangled.name);
    if (mangled.is_private_to_its_file()) function.unit = base_name(file(mangled.path));
    return entry->second = functions.add(function);
  }

  FunctionId unnamed_function(std::string_view name, ModuleId module) {
    return functions.add({.symbol = strings.keep(name), .module = module, .named = module == ModuleId::truncated});
  }

  std::string_view file(std::string_view path) {
    const auto [entry, is_new] = known_files_.try_emplace({path.data(), path.size()});
    if (is_new) entry->second = strings.keep(path);
    return entry->second;
  }

  profile::Detail detail_;
  HashMap<std::tuple<TextKey, const char*, ModuleId, LinkAddress>, FunctionId> known_functions_;
  HashMap<TextKey, std::string_view> known_files_;
  std::vector<symbols::SourceFrame> source_;
};

/// For each worker, the profile's id of each of its functions.
using Renumbering = std::vector<IdVector<FunctionId, FunctionId>>;

Renumbering merge_functions(const std::deque<Namer>& namers, Profile& profile, WorkerPool& pool) {
  struct Candidate {
    const Function* function;
    FunctionId* merged_id;
  };
  const auto content = [](const Candidate& item) { return item.function->identity(); };

  Renumbering renumbering(namers.size());
  std::vector<std::vector<Candidate>> lists(namers.size());
  pool.for_each(namers.size(), [&](size_t index, unsigned /*worker*/) {
    renumbering[index].resize(namers[index].functions.size());
    for (const FunctionId id : namers[index].functions.ids()) {
      lists[index].push_back({&namers[index].functions[id], &renumbering[index][id]});
    }
    std::ranges::sort(lists[index], {}, content);
  });

  std::vector<Candidate> all;
  for (const std::vector<Candidate>& list : lists) {
    std::ranges::inplace_merge(all, all.insert(all.end(), list.begin(), list.end()), {}, content);
  }
  std::vector<Function> sorted(all.size());
  std::ranges::transform(all, sorted.begin(), [](const Candidate& item) { return *item.function; });
  const std::vector<FunctionId> ids = profile::add_functions(profile, sorted);
  for (size_t index = 0; index < all.size(); ++index) {
    *all[index].merged_id = ids[index];
  }
  return renumbering;
}

void renumber(Slice& slice, const IdVector<FunctionId, FunctionId>& ids, Profile& profile) {
  for (size_t index = slice.first; index < slice.end; ++index) {
    Location& location = profile.locations[static_cast<LocationId>(index)];
    location.symbol = ids[location.symbol];
    location.first_frame += static_cast<uint32_t>(slice.first_frame);
  }
  for (size_t index = slice.first_frame; Frame frame : std::exchange(slice.frames, {})) {
    frame.function = ids[frame.function];
    profile.frames[index++] = frame;
  }
}

/// Slices in an order that starts every module early, the kernel last of all since it may be loading already.
std::vector<Slice*> work_order(std::vector<Slice>& slices, std::span<const CodeAddress> addresses,
                               const Modules& modules) {
  std::vector<std::pair<size_t, Slice*>> ranked;
  for (Slice& slice : slices) {
    const ModuleId module = addresses[slice.first].module;
    const size_t rank = slice.first > 0 && addresses[slice.first - 1].module == module ? 1 : 0;
    ranked.emplace_back(modules[module].in_kernel() ? 2 : rank, &slice);
  }
  std::ranges::sort(ranked);
  std::vector<Slice*> order(ranked.size());
  std::ranges::transform(ranked, order.begin(), &std::pair<size_t, Slice*>::second);
  return order;
}

}  // namespace

Function function_at(const symbols::ModuleNames& names, const Module& module, const CodeAddress& address,
                     std::string& symbol) {
  const std::optional<symbols::Symbol> found = names.symbol_at(address);
  if (!found || found->name.empty()) {
    symbol = name_from_address(names, module, address, found);
    return {.symbol = symbol, .module = address.module, .named = false};
  }
  const MangledFunction mangled = mangled_function(*found, address, names, module);
  symbol = symbols::demangled(mangled.name);
  return {.symbol = symbol,
          .module = address.module,
          .linkage_name = mangled.name,
          .unit = mangled.is_private_to_its_file() ? base_name(mangled.path) : "",
          .start = mangled.start};
}

void name_locations(Profile& profile, std::span<const CodeAddress> addresses, symbols::Symbolizer& symbolizer,
                    WorkerPool& pool) {
  const bool reads_dwarf = profile.detail.inlines || profile.detail.lines;
  std::vector<Slice> slices = slices_of(addresses, reads_dwarf ? 512 : 4096);
  const std::vector<Slice*> order = work_order(slices, addresses, profile.modules);
  std::deque<Namer> namers;
  for (unsigned worker = 0; worker < pool.size(); ++worker) {
    namers.emplace_back(profile.detail);
  }

  profile.locations.resize(addresses.size());
  pool.for_each(order.size(), [&](size_t task, unsigned worker) {
    Slice& slice = *order[task];
    slice.worker = worker;
    namers[worker].name(slice, addresses, symbolizer.names_for(profile.modules[addresses[slice.first].module]),
                        profile);
  });

  const Renumbering renumbering = merge_functions(namers, profile, pool);
  size_t frame_count = 0;
  for (Slice& slice : slices) {
    slice.first_frame = std::exchange(frame_count, frame_count + slice.frames.size());
  }
  profile.frames.resize(frame_count);
  pool.for_each(slices.size(), [&](size_t index, unsigned /*worker*/) {
    renumber(slices[index], renumbering[slices[index].worker], profile);
  });

  for (Namer& namer : namers) {
    profile.strings.push_back(std::move(namer.strings));
  }
  note_shared_names(profile, symbolizer);
  for (const ModuleId id : profile.modules.ids()) {
    if (id <= ModuleId::truncated) continue;
    std::string problem = symbolizer.names_for(profile.modules[id]).problem();
    if (!problem.empty()) profile.health.name_problems.emplace_back(id, std::move(problem));
  }
}

}  // namespace scorch::ingest
