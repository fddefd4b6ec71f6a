#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/ids.h"

namespace scorch::profile {

/// What to read out of the samples, beside the samples themselves. See derived_events.h.
enum class Subject : uint8_t { samples, memory, branches };

/// How many of the longest waits, and of the longest bursts, are marked at least.
inline constexpr size_t most_marked = 20;

/// Ends the name of an event whose waits are charged to their wakers, where nothing else says so.
inline constexpr std::string_view by_waker_suffix = ", by waker";

/// For a recording that tells the states of threads. Others ignore the first two, and cannot give the last two.
struct WaitDetail {
  /// Adds the event `wall`, unless the filter leaves out all waits.
  bool with_wall = false;
  /// The longest waits and bursts of `wall` stand alone, with their times as attributes and `Measure::duration`.
  bool marks_longest = false;
  /// Blocked time has the thread and the stack that ended it.
  bool by_waker = false;
  /// Keeps only the critical path that ends with this thread, or for 0 with the recorded command.
  std::optional<Pid> path_end;
};

/// What a profile keeps apart. The less a view asks for, the faster it loads.
struct Detail {
  bool stacks = false;
  bool threads = false;
  bool cpus = false;
  /// Each thread's command line and parent, and `Profile::processes`.
  bool command_lines = false;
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
  /// Fills `Profile::history`, and gives every wait its times as attributes. Beside `wall` comes an unlisted event
  /// of blocked time as `WaitDetail::by_waker` would charge it.
  bool history = false;
  Subject subject = Subject::samples;
  /// The exact address of each memory access, or only of loads and stores. Either makes about one entry per sample.
  bool data_addresses = false;
  bool load_and_store_addresses = false;
  WaitDetail waits;

  /// Also keeps apart what `other` does. The rest stays as it is.
  constexpr void include(const Detail& other) {
    stacks |= other.stacks;
    threads |= other.threads;
    cpus |= other.cpus;
    command_lines |= other.command_lines;
    inlines |= other.inlines;
    lines |= other.lines;
    periods |= other.periods;
    data_addresses |= other.data_addresses;
    load_and_store_addresses |= other.load_and_store_addresses;
    waits.with_wall |= other.waits.with_wall;
    waits.marks_longest |= other.waits.marks_longest;
  }
};

}  // namespace scorch::profile
