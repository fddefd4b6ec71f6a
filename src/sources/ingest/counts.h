// What one worker counted, before anything has a name.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/numbering.h"
#include "code/process/machine.h"
#include "model/profile/profile.h"

namespace scorch::ingest {

/// What samples share apart from their stack. A field that the profile's detail leaves out keeps its default.
struct SampleContext {
  /// Rounded down to the worker's time step.
  Timestamp time = 0;
  uint64_t period = 0;
  EventId event{};
  process::CommId comm{};
  process::ImageId image = process::ImageId::none;
  Pid pid = -1;
  Pid tid = -1;
  int32_t cpu = -1;
  /// These index the worker's own tables in `Counts`.
  profile::AttributeSetId attributes = profile::AttributeSetId::none;
  profile::MeasuresId measures = profile::MeasuresId::none;
  CpuLevel level = CpuLevel::unknown;
  records::StackEnd stack_end = records::StackEnd::root;
  /// For a sample of an event that is derived from `event`: the kind of that one.
  std::optional<profile::EventKind> derived;

  bool operator==(const SampleContext&) const = default;
};

size_t hash_value(const SampleContext& context);

/// A stack in a thread, which is to be counted later and more than once. Its context always has the thread's ids and
/// the CPU, for filters to go by, and has no event, time or period.
struct Place {
  CodeAddress leaf;
  profile::StackId callers = profile::StackId::none;
  SampleContext context;

  bool operator==(const Place&) const = default;
};

size_t hash_value(const Place& place);

/// Goes by the name "[no stack]". It stands for time of which no stack was taken.
inline constexpr CodeAddress no_stack_address{.offset = 1, .module = ModuleId::truncated};
Place without_stack(Place place);

struct CountedStack {
  profile::Weight weight;
  CodeAddress leaf;
  profile::StackId callers = profile::StackId::none;
  /// Indexes `Counts::contexts`.
  uint32_t context = 0;
};

struct EventCounts {
  profile::Weight filtered_out;
  bool has_stacks = false;
  /// The most branches in one sample.
  uint32_t most_branches = 1;
  /// For waits: how many times they were counted, and for how many samples in all.
  uint64_t charges = 0;
  uint64_t charged_samples = 0;
};

struct Counts {
  /// Not distinct.
  std::vector<CodeAddress> addresses;
  /// Their locations index `addresses`.
  IdVector<profile::StackId, profile::StackNode> stacks;
  std::vector<SampleContext> contexts;
  std::vector<CountedStack> entries;
  /// For each entry, the place of its leaf in `addresses`.
  std::vector<profile::LocationId> leaves;
  IdVector<EventId, EventCounts> events;
  /// Their locations index `addresses`.
  profile::AttributeSets attributes;
  Numbering<profile::Measures> measures;
  /// Only a read in time order fills this, and such a read has one worker.
  profile::History history;
  Timestamp first_sample = UINT64_MAX;
  Timestamp last_sample = 0;

  void note_time(Timestamp time) {
    first_sample = std::min(first_sample, time);
    last_sample = std::max(last_sample, time);
  }
};

std::vector<std::span<const CodeAddress>> address_lists(std::span<const Counts> counts);

/// The step that `detail` asks for when the samples lie in [first, last]. It only ever doubles as that range grows, so
/// a worker that has seen part of them never rounds more coarsely than the whole needs.
Nanoseconds time_step_for(const profile::Detail& detail, Timestamp first, Timestamp last);

}  // namespace scorch::ingest
