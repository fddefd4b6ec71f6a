// The one model behind every view. Files, live rings and the fleet fill it; tables, screens and exports read it.
//
// Modules, threads, functions and locations are distinct and sorted by content, so their ids are the same however
// the work was shared out (of locations under `Detail::whole_functions`, only the order is). Stacks and entries are
// not: equal ones may stand twice, in any order, because every view adds them up anyway. A view that shows their order
// or their ids calls `canonicalize` first.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/module.h"
#include "base/string_arena.h"

namespace scorch::profile {

enum class ThreadId : uint32_t {};
enum class FunctionId : uint32_t {};
enum class LocationId : uint32_t {};
enum class StackId : uint32_t { none = UINT32_MAX };
enum class LabelSetId : uint32_t { none = 0 };

struct Weight {
  uint64_t samples = 0;
  /// In the event's own unit: nanoseconds for clocks.
  uint64_t period = 0;

  Weight& operator+=(const Weight& other) {
    samples += other.samples;
    period += other.period;
    return *this;
  }
  bool operator==(const Weight&) const = default;
};

struct Event {
  std::string name;
  bool counts_time = false;
  /// Whether its samples stop at the instruction that caused them, without skid.
  bool precise = false;
  bool has_stacks = false;
  /// Of its entries.
  Weight total;
  /// Of the samples that a filter left out while loading.
  Weight filtered_out;
  /// Samples whose stack could not be followed to its root.
  uint64_t truncated_samples = 0;
};

/// Sorted by key. "host" is among them for a profile from the fleet.
using LabelSet = std::vector<std::pair<std::string, std::string>>;

/// A thread under one name. Without `Detail::threads`, pid and tid are -1 and there is one per name.
struct Thread {
  Pid pid = -1;
  Pid tid = -1;
  std::string_view comm;
  LabelSetId labels = LabelSetId::none;
};

/// One per module and name, whether it was called or inlined. Overloads, which show as one name, are one function.
struct Function {
  /// Demangled. Code without a name has one made from its address, such as "0x1140", and `named` unset.
  std::string_view name;
  ModuleId module = ModuleId::unknown;
  bool named = true;
};

struct Frame {
  FunctionId function{};
  /// 0 and empty where unknown.
  uint32_t line = 0;
  std::string_view file;
};

/// A sampled instruction or a call site.
struct Location {
  CodeAddress address;
  /// What objdump would show.
  LinkAddress link_address{};
  /// The function that holds the address, not one inlined into it.
  FunctionId symbol{};
  /// See `Profile::frames_at`.
  uint32_t first_frame = 0;
  uint32_t frame_count = 0;
  /// How far into its symbol the address lies, and that symbol's size; 0 where the bounds are unknown.
  uint32_t symbol_offset = 0;
  uint32_t symbol_size = 0;
};

/// A chain of callers, as a tree that points to its root. `caller` is below this node's own id. The outermost frame
/// of a cut stack is a location in `ModuleId::truncated`, whose function is "[truncated]".
struct StackNode {
  LocationId location{};
  StackId caller = StackId::none;
};

/// Samples that agree in everything that was kept.
struct Entry {
  Weight weight;
  /// Since `Metadata::first_sample`, rounded down to a multiple of `Detail::time_step`; 0 without one.
  Nanoseconds time = 0;
  LocationId leaf{};
  /// The leaf's caller, or none.
  StackId callers = StackId::none;
  ThreadId thread{};
  EventId event{};
  int32_t cpu = -1;
  CpuLevel level = CpuLevel::unknown;
};

/// What a profile keeps apart. The less a view asks for, the faster it loads.
struct Detail {
  bool stacks = false;
  bool threads = false;
  bool cpus = false;
  /// Inlined functions as frames of their own. This reads DWARF, and gives lines too.
  bool inlines = false;
  /// Source lines. Without `inlines`, a location has one frame, with its innermost line.
  bool lines = false;
  /// The samples of an entry all have one period.
  bool periods = false;
  /// The view reads no address from a location, so one may stand for others that have the same frames.
  bool whole_functions = false;
  /// 1 keeps every sample's own time; 0 keeps none.
  Nanoseconds time_step = 0;
  /// If not 0, `time_step` doubles until the recording spans no more than this many steps.
  uint32_t max_time_steps = 0;
};

struct Metadata {
  /// The file's path or the server's address.
  std::string source;
  std::string hostname;
  std::string os_release;
  std::string cpu_description;
  Architecture architecture = Architecture::other;
  std::vector<std::string> command_line;
  Timestamp first_sample = 0;
  Timestamp last_sample = 0;
  /// Nanoseconds since 1970 at `first_sample`, if the recording tells.
  std::optional<Nanoseconds> wall_time;
};

/// What makes a profile less trustworthy.
struct Health {
  uint64_t lost_samples = 0;
  uint64_t throttles = 0;
  /// Stacks that the recorder cut short to keep up, and the bytes of stack that it copied per sample.
  uint64_t shortened_stacks = 0;
  uint32_t stack_size = 0;
  /// Whether user stacks came from frame pointers, which end early without a sign in code that has none.
  bool frame_pointer_stacks = false;
  /// CPU time that the target used; 0 where unknown.
  Nanoseconds target_cpu_time = 0;
  /// Why a module lacks names, and the fix.
  std::vector<std::pair<ModuleId, std::string>> name_problems;
  /// Damage and skipped data, as whole sentences.
  std::vector<std::string> warnings;
};

struct Profile {
  Metadata metadata;
  Health health;
  Detail detail;

  IdVector<EventId, Event> events;
  /// Starts with `ModuleId::unknown` and `ModuleId::truncated`.
  Modules modules;
  /// Starts with the empty set.
  IdVector<LabelSetId, LabelSet> label_sets;
  IdVector<ThreadId, Thread> threads;
  IdVector<FunctionId, Function> functions;
  IdVector<LocationId, Location> locations;
  std::vector<Frame> frames;
  IdVector<StackId, StackNode> stacks;
  std::vector<Entry> entries;
  /// Own the text that the views above point to.
  std::vector<StringArena> strings;

  /// Innermost first and never empty. All but the last were inlined, and the last is in `Location::symbol`.
  std::span<const Frame> frames_at(LocationId id) const {
    return std::span(frames).subspan(locations[id].first_frame, locations[id].frame_count);
  }

  /// Calls `visit(LocationId)` for an entry's leaf and then for each caller.
  template <class Visit>
  void walk_stack(const Entry& entry, Visit&& visit) const {
    visit(entry.leaf);
    for (StackId id = entry.callers; id != StackId::none; id = stacks[id].caller) {
      visit(stacks[id].location);
    }
  }
};

/// Merges equal stacks and entries, drops stacks that no entry uses, and sorts both by content.
void canonicalize(Profile& profile);

/// Cuts every stack to its leaf and the nearest callers, `count` locations in all.
void keep_innermost_frames(Profile& profile, uint32_t count);

}  // namespace scorch::profile
