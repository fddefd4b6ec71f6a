// Which samples count. Files and servers both ask this one filter, so that an option means the same for either.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/module.h"

namespace scorch::profile {

/// Whether `wanted` picks the event called `name`: "cycles" picks "cycles", "cycles:u" and "cycles/period=9/".
bool names_event(std::string_view wanted, std::string_view name);
/// The same, but "cpu_core/cycles/" also picks "cpu_core/cycles/u" and "cpu_core/cycles:ppp/".
bool names_event_with_any_modifiers(std::string_view wanted, std::string_view name);

struct FilterItem;
struct Function;

/// An empty list lets all through. Binaries and symbols are those of the sampled instruction.
struct Filter {
  /// Events stay in the profile's list, but only these get samples.
  std::vector<std::string> events;
  std::vector<std::string> comms;
  std::vector<Pid> pids;
  std::vector<Pid> tids;
  std::vector<int> cpus;
  std::vector<CpuLevel> levels;
  std::vector<std::string> dsos;
  std::vector<std::string> symbols;
  /// Then a sample also passes if one of `symbols` was inlined at its instruction.
  bool sees_inlined = true;

  struct TimeRange {
    Timestamp first = 0;
    Timestamp last = UINT64_MAX;
  };
  std::vector<TimeRange> times;

  /// A part of the time between the first and the last sample, from 0 to 1.
  struct TimeShare {
    double first = 0;
    double last = 1;
  };
  /// `judge` does not look at these: `resolve_time_shares` must turn them into `times` first.
  std::vector<TimeShare> time_shares;

  /// The lists above as the user typed them. They decide nothing: see `FilterMatches`.
  std::vector<FilterItem> items;

  /// What is known of a sample before its code has a name.
  struct Sample {
    std::string_view event;
    std::string_view comm;
    Pid pid = -1;
    Pid tid = -1;
    int32_t cpu = -1;
    CpuLevel level = CpuLevel::unknown;
    Timestamp time = 0;
  };

  /// As in perf, a sample that is hidden for its thread still counts towards the whole of which shares are taken. One
  /// that is left out for its event, time or CPU does not.
  enum class Verdict : uint8_t { wanted, hidden, left_out };
  Verdict judge(const Sample& sample) const;
  /// A sample that fails this is hidden.
  bool wants_code(const Module& module, const Function& function) const;

  bool tests_samples() const;
  bool tests_code() const { return !dsos.empty() || !symbols.empty(); }
  bool empty() const { return !tests_samples() && !tests_code(); }

  /// `whole` spans the recording's samples.
  void resolve_time_shares(TimeRange whole);
  /// The first of `events` that picks none of these names.
  std::optional<std::string_view> unknown_event(std::span<const std::string_view> names) const;
};

struct FilterItem {
  /// "the function 'parse'"
  std::string description;
  /// Lets through what this item alone would.
  Filter filter;
};

}  // namespace scorch::profile
