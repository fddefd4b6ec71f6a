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
#include <tuple>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/module.h"
#include "base/string_arena.h"
#include "model/profile/attributes.h"
#include "model/profile/detail.h"
#include "model/profile/event.h"
#include "model/profile/history.h"
#include "model/profile/ids.h"
#include "model/profile/measures.h"
#include "perf/records/metric.h"
#include "perf/records/stack_end.h"

namespace scorch::profile {

/// A thread under one name. Without `Detail::threads`, pid and tid are -1 and there is one per name.
struct Thread {
  Pid pid = -1;
  Pid tid = -1;
  std::string_view comm;
  /// Of its process, and only with `Detail::command_lines`, under which a thread stands once for each pair of these.
  /// Where the recording has no command line, this is the process's name.
  std::string_view command_line;
  Pid parent_pid = -1;
};

/// A process while it ran one program: from its fork or an exec until the next exec or its end.
struct Process {
  Pid pid = -1;
  std::optional<Pid> parent_pid;
  /// Any bytes. Where the recording has no command line, this is the process's name.
  std::string_view command_line;
  /// On the clock of `Metadata::first_sample`. Nothing if it was there before the recording, or outlived it.
  std::optional<Timestamp> start;
  std::optional<Timestamp> end;
  /// Then it continues the last earlier item with its pid, if the recording saw that one.
  bool began_with_exec = false;
};

/// One per function of a module, whether it was called or inlined.
struct Function {
  /// What views show, and distinct within the module: `symbol`, and where that is not enough also the parameters or
  /// the file, as in "work(int)" and "step [parser.c]". See namesakes.h.
  std::string_view name;
  /// As perf shows it: demangled, without parameters. Code without a name has one made from its address, such as
  /// "0x1140", and `named` unset.
  std::string_view symbol;
  ModuleId module = ModuleId::unknown;
  bool named = true;

  // These tell it from others of the same symbol. Each is empty or 0 where it is not known.
  /// Mangled. Empty if it is the same as `symbol`.
  std::string_view linkage_name;
  /// The base name of its source file, if it may be private to that file.
  std::string_view unit;
  /// A server keeps no addresses, since they differ from build to build.
  LinkAddress start{};
  /// False where only its name was seen: if it was only inlined, or is JIT code, which moves when it is compiled again.
  bool has_own_symbol = false;

  auto identity() const { return std::tie(module, symbol, linkage_name, unit, start, has_own_symbol); }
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

/// The only frame of time whose stack was not taken. It is in `ModuleId::truncated`.
inline constexpr std::string_view no_stack_name = "[no stack]";
/// The one function for all of a process's generated code that has no names.
inline constexpr std::string_view generated_code_name = "[generated code]";

/// A chain of callers, as a tree that points to its root. `caller` is below this node's own id. The outermost frame
/// of a cut stack is a location in `ModuleId::truncated`, whose function is "[truncated]".
struct StackNode {
  LocationId location{};
  StackId caller = StackId::none;

  bool operator==(const StackNode&) const = default;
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
  AttributeSetId attributes = AttributeSetId::none;
  MeasuresId measures = MeasuresId::none;
  CpuLevel level = CpuLevel::unknown;
  /// Why the stack has no more frames. Known only with `Detail::stacks`.
  records::StackEnd stack_end = records::StackEnd::root;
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
  uint64_t cache_line_bytes = 64;
  /// The places of their events are the profile's own `EventId`s. See analysis/metric_columns.h.
  std::vector<records::Metric> metrics;
  bool metric_events_take_turns = false;
};

/// Addresses that may belong to other functions than the one which names them.
struct SharedName {
  ModuleId module = ModuleId::unknown;
  uint64_t first_offset = 0;
  uint64_t last_offset = 0;
  /// The first few of `other_count` functions.
  std::vector<std::string> others;
  uint64_t other_count = 0;
};

/// What makes a profile less trustworthy.
struct Health {
  uint64_t lost_samples = 0;
  /// The part of `lost_samples` whose event the recording tells.
  std::vector<std::pair<EventId, uint64_t>> lost_by_event;
  uint64_t throttles = 0;
  /// Stacks that the recorder cut short to keep up, and the bytes of stack that it copied per sample.
  uint64_t shortened_stacks = 0;
  uint32_t stack_size = 0;
  /// Whether samples of deep stacks stand for several periods each, so that only periods give true shares.
  bool is_thinned = false;
  /// Clocks that are not inherited then ran on whole CPUs, and sampled the target whenever it was there.
  bool used_bpf = false;
  /// Whether user stacks came from frame pointers, which end early without a sign in code that has none.
  bool frame_pointer_stacks = false;
  /// Whether recording ended before its user meant it to, as on a full disk. One of `warnings` says why.
  bool stopped_early = false;
  /// Whether one of `warnings` may tell of samples that are missing, beyond `lost_samples`.
  bool may_lack_samples = false;
  /// CPU time that the target used; 0 where unknown.
  Nanoseconds target_cpu_time = 0;
  /// How many threads ended during the recording, if the source tells.
  std::optional<uint64_t> ended_threads;
  /// A sentence for each item of the user's filters that no sample matches.
  std::vector<std::string> unmatched_items;
  /// Why a module lacks names, and the fix.
  std::vector<std::pair<ModuleId, std::string>> name_problems;
  /// What the states of threads and the critical path lack, as whole sentences.
  std::vector<std::string> wait_notes;
  /// In order of module and offset.
  std::vector<SharedName> shared_names;
  /// Damage and skipped data, as whole sentences.
  std::vector<std::string> warnings;
};

struct Profile {
  Metadata metadata;
  Health health;
  Detail detail;
  /// How many threads a view may work with. What it shows is the same for any number.
  unsigned worker_count = 1;

  IdVector<EventId, Event> events;
  /// Starts with `ModuleId::unknown` and `ModuleId::truncated`.
  Modules modules;
  IdVector<ThreadId, Thread> threads;
  /// Only with `Detail::command_lines`, and not from a server. In the order of their starts, whatever the filter.
  std::vector<Process> processes;
  History history;
  IdVector<FunctionId, Function> functions;
  IdVector<LocationId, Location> locations;
  std::vector<Frame> frames;
  IdVector<StackId, StackNode> stacks;
  std::vector<Entry> entries;
  AttributeSets attributes;
  /// Equal ones may stand twice.
  IdVector<MeasuresId, Measures> measures;
  /// Own the text that the views above point to.
  std::vector<StringArena> strings;

  /// Innermost first and never empty. All but the last were inlined, and the last is in `Location::symbol`.
  std::span<const Frame> frames_at(LocationId id) const {
    return std::span(frames).subspan(locations[id].first_frame, locations[id].frame_count);
  }

  /// What each of the entry's samples measured.
  std::optional<uint64_t> measure(const Entry& entry, Measure which) const {
    return entry.measures == MeasuresId::none ? std::nullopt : measures[entry.measures][which];
  }

  bool is_derived(const Entry& entry) const { return events[entry.event].derived_from.has_value(); }

  /// Calls `visit(LocationId)` for an entry's leaf and then for each caller.
  template <class Visit>
  void walk_stack(const Entry& entry, Visit&& visit) const {
    visit(entry.leaf);
    for (StackId id = entry.callers; id != StackId::none; id = stacks[id].caller) {
      visit(stacks[id].location);
    }
  }
};

/// Works out each event's `total` and `truncated_samples` from the entries.
void add_up_totals(Profile& profile);

/// For formats that count samples: the number of them, or in a thinned profile that of the samples which they stand
/// for. Where no usual period is known, as for a counter at a frequency, that is the sum of their periods.
uint64_t samples_stood_for(const Profile& profile, EventId event, const Weight& weight);

/// Merges equal stacks and entries, drops stacks that no entry uses, and sorts both by content.
void canonicalize(Profile& profile);

/// Cuts every stack to its leaf and the nearest callers, `count` locations in all.
void keep_innermost_frames(Profile& profile, uint32_t count);

}  // namespace scorch::profile
