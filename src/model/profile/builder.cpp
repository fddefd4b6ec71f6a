#include "model/profile/builder.h"

#include <algorithm>
#include <cassert>
#include <tuple>

#include "base/hash_map.h"
#include "base/text.h"
#include "model/profile/namesakes.h"
#include "model/profile/stack_set.h"

namespace scorch::profile {
namespace {

constexpr std::string_view truncation_name = "[truncated]";

/// Sorts all but the first `fixed` items by `key`, and returns the new id for each old one.
template <class Id, class T, class Key>
IdVector<Id, Id> sort_by_content(IdVector<Id, T>& items, size_t fixed, const Key& key) {
  std::vector<Id> order;
  order.reserve(items.size());
  for (const Id id : items.ids()) {
    order.push_back(id);
  }
  std::sort(order.begin() + static_cast<ptrdiff_t>(fixed), order.end(),
            [&](Id left, Id right) { return key(items[left]) < key(items[right]); });

  IdVector<Id, T> sorted;
  sorted.reserve(items.size());
  IdVector<Id, Id> new_ids;
  new_ids.resize(items.size());
  for (const Id id : order) {
    new_ids[id] = sorted.add(std::move(items[id]));
  }
  items = std::move(sorted);
  return new_ids;
}

/// Compares a location's frames by content.
struct FrameList {
  std::span<const Frame> frames;

  bool operator<(const FrameList& other) const {
    const auto key = [](const Frame& frame) { return std::tie(frame.function, frame.file, frame.line); };
    return std::lexicographical_compare(frames.begin(), frames.end(), other.frames.begin(), other.frames.end(),
                                        [&](const Frame& left, const Frame& right) { return key(left) < key(right); });
  }
};

void sort_tables(Profile& profile) {
  const auto modules = sort_by_content(
      profile.modules, 2, [](const Module& module) { return std::tie(module.path, module.kind, module.build_id); });
  const auto threads = sort_by_content(profile.threads, 0, [](const Thread& thread) {
    return std::tie(thread.pid, thread.tid, thread.comm, thread.command_line, thread.parent_pid);
  });

  for (Function& function : profile.functions) {
    function.module = modules[function.module];
  }
  auto functions = sort_by_content(profile.functions, 0, [](const Function& function) { return function.identity(); });
  const std::vector<Function> sorted(profile.functions.begin(), profile.functions.end());
  profile.functions.clear();
  const std::vector<FunctionId> distinct = add_functions(profile, sorted);
  for (FunctionId& id : functions) {
    id = distinct[raw(id)];
  }

  for (Frame& frame : profile.frames) {
    frame.function = functions[frame.function];
  }
  for (Location& location : profile.locations) {
    location.address.module = modules[location.address.module];
    location.symbol = functions[location.symbol];
  }
  const auto locations = sort_by_content(profile.locations, 0, [&](const Location& location) {
    const FrameList frames{std::span(profile.frames).subspan(location.first_frame, location.frame_count)};
    return std::tuple(location.address.module, location.address.offset, frames);
  });

  for (StackNode& node : profile.stacks) {
    node.location = locations[node.location];
  }
  const AttributeSets unsorted = std::exchange(profile.attributes, {});
  const auto attributes = profile.attributes.add_all(unsorted, [&](LocationId id) { return locations[id]; });
  for (Entry& entry : profile.entries) {
    if (entry.attributes != AttributeSetId::none) entry.attributes = attributes[entry.attributes];
    entry.leaf = locations[entry.leaf];
    entry.thread = threads[entry.thread];
  }
}

}  // namespace

struct Builder::State {
  Profile profile;
  StackSet stacks;
  HashSet<std::string_view> texts;
  HashMap<std::tuple<ModuleKind, std::string, std::string>, ModuleId> modules;
  HashMap<std::tuple<Pid, Pid, std::string_view, std::string_view, Pid>, ThreadId> threads;
  HashMap<std::tuple<ModuleId, std::string_view, std::string_view, std::string_view, LinkAddress, bool>, FunctionId>
      functions;
  /// By the bytes of module, offset and frames.
  HashMap<ByteBuffer, LocationId> locations;
  ByteBuffer location_key;

  /// Equal texts get one address.
  std::string_view keep(std::string_view text) {
    const auto found = texts.find(text);
    return found != texts.end() ? *found : *texts.insert(profile.strings.back().keep(text)).first;
  }

  FunctionId function(ModuleId module, const NamedFrame& frame) {
    const Function function{.symbol = keep(frame.function),
                            .module = module,
                            .named = !frame.function.starts_with("0x") && frame.function != generated_code_name,
                            .linkage_name = keep(frame.linkage_name),
                            .unit = keep(frame.unit),
                            .start = frame.start,
                            .has_own_symbol = frame.has_own_symbol};
    const auto [place, is_new] = functions.try_emplace(function.identity());
    if (is_new) place->second = profile.functions.add(function);
    return place->second;
  }
};

Builder::Builder(Detail detail) : state_(std::make_unique<State>()) {
  state_->profile.detail = detail;
  state_->profile.strings.emplace_back();
  module({.kind = ModuleKind::unknown, .name = "[unknown]"});
  module({.kind = ModuleKind::truncated, .name = std::string(truncation_name)});
}

Builder::~Builder() = default;

EventId Builder::event(Event event) {
  return state_->profile.events.add(std::move(event));
}

ModuleId Builder::module(const Module& module) {
  const auto [place, is_new] = state_->modules.try_emplace({module.kind, module.path, module.build_id.hex()});
  if (is_new) {
    place->second = state_->profile.modules.add(module);
    if (module.name.empty()) state_->profile.modules[place->second].name = base_name(module.path);
  }
  return place->second;
}

AttributeSets& Builder::attributes() {
  return state_->profile.attributes;
}

ThreadId Builder::thread(const Thread& thread) {
  Thread kept = thread;
  kept.comm = state_->keep(thread.comm);
  kept.command_line = state_->keep(thread.command_line);
  const auto [place, is_new] =
      state_->threads.try_emplace({kept.pid, kept.tid, kept.comm, kept.command_line, kept.parent_pid});
  if (is_new) place->second = state_->profile.threads.add(kept);
  return place->second;
}

LocationId Builder::location(ModuleId module, uint64_t offset, std::span<const NamedFrame> frames) {
  assert(!frames.empty());
  std::vector<Frame>& all_frames = state_->profile.frames;
  const size_t first = all_frames.size();
  state_->location_key.clear();
  ByteWriter key(state_->location_key);
  key.write(module);
  key.u64(offset);
  for (const NamedFrame& named : frames) {
    const Frame frame{state_->function(module, named), named.line, state_->keep(named.file)};
    all_frames.push_back(frame);
    key.write(frame.function);
    key.u32(frame.line);
    key.u64(reinterpret_cast<uintptr_t>(frame.file.data()));
  }

  const auto [place, is_new] = state_->locations.try_emplace(state_->location_key);
  if (!is_new) {
    all_frames.resize(first);
    return place->second;
  }
  place->second = state_->profile.locations.add({.address = {.offset = offset, .module = module},
                                                 .link_address = LinkAddress{offset},
                                                 .symbol = all_frames.back().function,
                                                 .first_frame = static_cast<uint32_t>(first),
                                                 .frame_count = static_cast<uint32_t>(frames.size())});
  return place->second;
}

LocationId Builder::location(const Profile& other, LocationId id) {
  const Location& original = other.locations[id];
  std::vector<NamedFrame> frames;
  for (const Frame& frame : other.frames_at(id)) {
    const Function& function = other.functions[frame.function];
    frames.push_back({function.symbol, frame.file, frame.line, function.linkage_name, function.unit, function.start,
                      function.has_own_symbol});
  }
  const LocationId copied = location(module(other.modules[original.address.module]), original.address.offset, frames);
  Location& copy = state_->profile.locations[copied];
  copy.address.generation = original.address.generation;
  copy.link_address = original.link_address;
  copy.symbol_offset = original.symbol_offset;
  copy.symbol_size = original.symbol_size;
  state_->profile.functions[copy.symbol].named = other.functions[original.symbol].named;
  return copied;
}

LocationId Builder::truncation() {
  const NamedFrame frame{.function = truncation_name};
  return location(ModuleId::truncated, 0, {&frame, 1});
}

void Builder::add(Entry entry, std::span<const LocationId> stack) {
  assert(!stack.empty());
  entry.leaf = stack.front();
  entry.callers = state_->stacks.add_chain(stack.subspan(1));
  const bool is_cut = state_->profile.locations[stack.back()].address.module == ModuleId::truncated;
  if (is_cut && entry.stack_end == records::StackEnd::root) entry.stack_end = records::StackEnd::unexplained;
  state_->profile.entries.push_back(entry);
  state_->profile.events[entry.event].has_stacks |= stack.size() > 1;
}

Profile Builder::finish() && {
  Profile profile = std::move(state_->profile);
  profile.stacks = std::move(state_->stacks).take();
  state_.reset();
  sort_tables(profile);
  add_up_totals(profile);
  return profile;
}

}  // namespace scorch::profile
