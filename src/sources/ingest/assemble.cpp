#include "sources/ingest/assemble.h"

#include <algorithm>
#include <map>

#include "base/heap.h"
#include "model/analysis/user_calls.h"
#include "model/profile/derived_events.h"
#include "sources/ingest/describe.h"
#include "sources/ingest/distinct_addresses.h"
#include "sources/ingest/naming.h"
#include "sources/ingest/processes.h"

namespace scorch::ingest {
namespace {

using profile::Entry;
using profile::StackId;
using profile::ThreadId;

/// Adds the derived events that have samples, in the order of their recorded events and then of their kinds. Their
/// contexts then have the derived event's own id.
void add_derived_events(std::span<Counts> counts, profile::Profile& profile) {
  std::map<std::pair<EventId, profile::EventKind>, EventId> ids;
  const auto for_each_derived = [&](const auto& visit) {
    for (Counts& part : counts) {
      for (SampleContext& context : part.contexts) {
        if (context.derived) visit(context, ids[{context.event, *context.derived}]);
      }
    }
  };
  for_each_derived([](SampleContext&, EventId) {});
  for (auto& [source, id] : ids) {
    id = profile::add_derived_event(profile, source.first, source.second);
    uint32_t& cluster = profile.events[id].largest_cluster;
    for (const Counts& part : counts) {
      if (raw(source.first) < part.events.size()) cluster = std::max(cluster, part.events[source.first].most_branches);
    }
  }
  for_each_derived([](SampleContext& context, EventId id) { context.event = id; });
}

/// Moves a worker's attributes and measures to the profile, and has its contexts refer to them there. `locations` has
/// the profile's location for each of the worker's addresses.
void merge_attributes(Counts& part, std::span<const uint32_t> locations, profile::Profile& profile) {
  const auto relocate = [&](profile::LocationId id) { return static_cast<profile::LocationId>(locations[raw(id)]); };
  const auto sets = profile.attributes.add_all(std::exchange(part.attributes, {}), relocate);
  const auto first_measures = static_cast<uint32_t>(profile.measures.size());
  for (const profile::Measures& measures : part.measures.values()) {
    profile.measures.add(measures);
  }
  for (SampleContext& context : part.contexts) {
    if (context.attributes != profile::AttributeSetId::none) context.attributes = sets[context.attributes];
    if (context.measures != profile::MeasuresId::none) {
      context.measures = profile::MeasuresId{first_measures + raw(context.measures)};
    }
  }
}

/// Adds the threads, sorted by name and id. Returns the thread of each context of each worker.
std::vector<std::vector<ThreadId>> merge_threads(std::span<const Counts> counts, const process::Machine& machine,
                                                 profile::Profile& profile) {
  std::map<std::tuple<std::string, Pid, Pid, std::string, Pid>, ThreadId> threads;
  // There may be a context for each sample, so a thread's name is spelled out only when it first comes.
  HashMap<std::tuple<process::CommId, Pid, Pid, process::ImageId>, ThreadId*> known;
  const auto thread_of = [&](const SampleContext& context) -> ThreadId& {
    ThreadId*& id = known[{context.comm, context.pid, context.tid, context.image}];
    if (id != nullptr) return *id;
    std::string storage;
    profile::Thread thread{context.pid, profile.detail.threads ? context.tid : -1,
                           comm_text(machine, context.comm, context.tid, storage)};
    if (profile.detail.command_lines) thread = with_process(thread, context.image, machine);
    id = &threads[{std::string(thread.comm), thread.pid, thread.tid, std::string(thread.command_line),
                   thread.parent_pid}];
    return *id;
  };
  std::vector<const ThreadId*> thread_ids;
  for (const Counts& part : counts) {
    for (const SampleContext& context : part.contexts) {
      thread_ids.push_back(&thread_of(context));
    }
  }
  StringArena& strings = profile.strings.emplace_back();
  for (auto& [key, id] : threads) {
    const auto& [comm, pid, tid, command_line, parent_pid] = key;
    id = profile.threads.add({pid, tid, strings.keep(comm), strings.keep(command_line), parent_pid});
  }

  std::vector<std::vector<ThreadId>> of_contexts;
  auto next = thread_ids.begin();
  for (const Counts& part : counts) {
    for (ThreadId& id : of_contexts.emplace_back(part.contexts.size())) {
      id = **next++;
    }
  }
  return of_contexts;
}

/// The entry has all but its stack and its weight.
Entry entry_for(const SampleContext& context, ThreadId thread, const profile::Profile& profile) {
  const Nanoseconds step = profile.detail.time_step;
  return {.time = step == 0 ? 0 : (context.time / step - profile.metadata.first_sample / step) * step,
          .thread = thread,
          .event = context.event,
          .cpu = context.cpu,
          .attributes = context.attributes,
          .measures = context.measures,
          .level = context.level,
          .stack_end = context.stack_end};
}

/// Puts the workers' stacks and entries one after the other. Equal ones stay apart: views add them up anyway.
void merge_stacks(std::span<Counts> counts, std::span<const uint32_t> locations, Workspace& workspace,
                  profile::Profile& profile) {
  struct Start {
    size_t address = 0;
    size_t stack = 0;
    size_t entry = 0;
  };
  std::vector<Start> starts(1);
  for (Counts& part : counts) {
    const Start last = starts.back();
    merge_attributes(part, locations.subspan(last.address), profile);
    starts.push_back({last.address + std::exchange(part.addresses, std::vector<CodeAddress>()).size(),
                      last.stack + part.stacks.size(), last.entry + part.entries.size()});
  }
  add_derived_events(counts, profile);
  const std::vector<std::vector<ThreadId>> threads = merge_threads(counts, workspace.machine, profile);
  const bool is_large = starts.back().stack + starts.back().entry > items_worth_returning_gaps;
  if (is_large) return_heap_gaps();
  // Touching fresh memory is slow, so the two tables are made side by side.
  workspace.pool.for_each(2, [&](size_t task, unsigned /*worker*/) {
    task == 0 ? profile.stacks.resize(starts.back().stack) : profile.entries.resize(starts.back().entry);
  });

  workspace.pool.for_each(counts.size(), [&](size_t index, unsigned /*worker*/) {
    const Counts part = std::move(counts[index]);
    const Start start = starts[index];
    const auto location = [&](uint32_t local) {
      return static_cast<profile::LocationId>(locations[start.address + local]);
    };
    const auto stack = [&](StackId local) {
      return local == StackId::none ? local : static_cast<StackId>(start.stack + raw(local));
    };
    for (size_t next = start.stack; const profile::StackNode& node : part.stacks) {
      profile.stacks[static_cast<StackId>(next++)] = {location(raw(node.location)), stack(node.caller)};
    }
    auto leaf = part.leaves.begin();
    for (size_t next = start.entry; const CountedStack& counted : part.entries) {
      Entry& entry = profile.entries[next++];
      entry = entry_for(part.contexts[counted.context], threads[index][counted.context], profile);
      entry.weight = counted.weight;
      entry.leaf = location(raw(*leaf++));
      entry.callers = stack(counted.callers);
    }
  });
  if (is_large) return_heap_gaps();
}

/// The samples of derived events passed this filter while they were counted.
void filter_by_code(const SampleMatcher& matcher, profile::Profile& profile) {
  const profile::Filter& filter = matcher.filter();
  IdVector<profile::FunctionId, std::optional<bool>> wanted;
  wanted.resize(profile.functions.size());
  const auto wants = [&](const profile::Frame& frame) {
    std::optional<bool>& is_wanted = wanted[frame.function];
    if (!is_wanted) {
      const profile::Function& function = profile.functions[frame.function];
      matcher.matches().note_code(profile.modules[function.module], function);
      is_wanted = filter.wants_code(profile.modules[function.module], function);
    }
    return *is_wanted;
  };
  std::erase_if(profile.entries, [&](const Entry& entry) {
    // Each frame is asked, so that each item of the filter learns of its matches.
    if (profile.is_derived(entry) || std::ranges::count_if(profile.frames_at(entry.leaf), wants) > 0) return false;
    profile.events[entry.event].filtered_out += entry.weight;
    return true;
  });
}

}  // namespace

profile::Profile assemble_profile(std::vector<Counts> counts, const CountingPlan& plan, Workspace& workspace) {
  profile::Profile profile{.detail = plan.detail, .worker_count = workspace.pool.size()};
  std::vector<profile::Event> made;
  if (plan.waits) made = plan.waits->made;
  if (plan.heap) made.insert(made.end(), plan.heap->made.begin(), plan.heap->made.end());
  describe_recording(plan.header, made, counts, profile);
  if (counts.size() == 1) profile.history = std::move(counts.front().history);
  if (plan.detail.command_lines) list_processes(workspace.machine, profile);
  profile.detail.time_step = time_step_for(plan.detail, profile.metadata.first_sample, profile.metadata.last_sample);

  DistinctAddresses distinct = distinct_addresses(workspace.machine.modules(), address_lists(counts), workspace.pool);
  profile.modules = std::move(distinct.modules);
  merge_stacks(counts, std::exchange(distinct.indexes, {}), workspace, profile);
  name_locations(profile, distinct.addresses, workspace.symbolizer, workspace.pool);

  analysis::add_user_calls(profile);
  if (plan.matcher.filter().tests_code()) filter_by_code(plan.matcher, profile);
  profile.health.unmatched_items = plan.matcher.matches().warnings();
  profile::add_up_totals(profile);
  return profile;
}

}  // namespace scorch::ingest
