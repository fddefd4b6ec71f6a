#include "sources/ingest/assemble.h"

#include <algorithm>
#include <map>

#include "sources/ingest/distinct_addresses.h"
#include "sources/ingest/ibs_events.h"
#include "sources/ingest/naming.h"

namespace scorch::ingest {
namespace {

using profile::Entry;
using profile::StackId;
using profile::ThreadId;

void describe_recording(const perfdata::Header& header, std::span<const Counts> counts, profile::Profile& profile) {
  const perfdata::Features& features = header.features;
  profile::Metadata& metadata = profile.metadata;
  metadata = {.hostname = features.hostname,
              .os_release = features.os_release,
              .cpu_description = features.cpu_description,
              .architecture = features.architecture(),
              .command_line = features.command_line,
              .first_sample = UINT64_MAX};
  for (const Counts& part : counts) {
    metadata.first_sample = std::min(metadata.first_sample, part.first_sample);
    metadata.last_sample = std::max(metadata.last_sample, part.last_sample);
  }
  metadata.first_sample = std::min(metadata.first_sample, metadata.last_sample);
  if (features.clock)
    metadata.wall_time = features.clock->wall_time + metadata.first_sample - features.clock->clock_time;

  if (header.trailer) {
    const perfdata::RecorderNotes& notes = header.trailer->notes;
    profile.health.shortened_stacks = notes.shortened_stacks;
    profile.health.stack_size = notes.stack_size;
    profile.health.target_cpu_time = notes.target_cpu_time;
  }
}

/// The kernel takes these samples in the code that causes them, and not in a later interrupt.
bool is_raised_in_place(const records::Event& event) {
  return event.attr.type == PERF_TYPE_TRACEPOINT ||
         (event.attr.type == PERF_TYPE_SOFTWARE && event.kind() == records::EventKind::occurrences);
}

void describe_events(const perfdata::Header& header, std::span<const Counts> counts, profile::Profile& profile) {
  const IbsEvents ibs(header);
  for (const records::Event& event : header.events.all()) {
    profile.events.add({.name = event.name,
                        .counts_time = event.kind() != records::EventKind::occurrences,
                        .precise = event.attr.precise_ip > 0 || is_raised_in_place(event) || ibs.is_ibs(event.attr),
                        .has_stacks = unwind::has_stacks(event.attr)});
    profile.health.frame_pointer_stacks |= unwind::has_frame_pointer_stacks(event.attr);
    if (unwind::has_raw_stacks(event.attr)) profile.health.stack_size = event.attr.sample_stack_user;
  }
  for (const Counts& part : counts) {
    for (const EventId id : part.events.ids()) {
      profile.events[id].filtered_out += part.events[id].filtered_out;
      profile.events[id].has_stacks |= part.events[id].has_stacks;
    }
  }
}

/// For each worker, an entry per context with all but its stack and weight.
std::vector<std::vector<Entry>> merge_contexts(std::span<const Counts> counts, const process::Machine& machine,
                                               profile::Profile& profile) {
  std::map<std::tuple<std::string, Pid, Pid>, ThreadId> threads;
  const auto thread_of = [&](const SampleContext& context) -> ThreadId& {
    std::string storage;
    return threads[{std::string(comm_text(machine, context.comm, context.tid, storage)), context.pid,
                    profile.detail.threads ? context.tid : -1}];
  };
  std::vector<const ThreadId*> thread_ids;
  for (const Counts& part : counts) {
    for (const SampleContext& context : part.contexts) {
      thread_ids.push_back(&thread_of(context));
    }
  }
  StringArena& strings = profile.strings.emplace_back();
  for (auto& [key, id] : threads) {
    id = profile.threads.add({std::get<1>(key), std::get<2>(key), strings.keep(std::get<0>(key))});
  }

  const Nanoseconds step = std::max<Nanoseconds>(profile.detail.time_step, 1);
  const Timestamp first_step = profile.detail.time_step == 0 ? 0 : profile.metadata.first_sample / step;
  std::vector<std::vector<Entry>> blanks;
  auto thread = thread_ids.begin();
  for (const Counts& part : counts) {
    blanks.emplace_back();
    for (const SampleContext& context : part.contexts) {
      blanks.back().push_back({.time = (context.time / step - first_step) * step,
                               .thread = **thread++,
                               .event = context.event,
                               .cpu = context.cpu,
                               .level = context.level});
    }
  }
  return blanks;
}

/// Puts the workers' stacks and entries one after the other. Equal ones stay apart: views add them up anyway.
void merge_stacks(std::span<Counts> counts, std::span<const uint32_t> locations, Workspace& workspace,
                  profile::Profile& profile) {
  const std::vector<std::vector<Entry>> blanks = merge_contexts(counts, workspace.machine, profile);
  struct Start {
    size_t address = 0;
    size_t stack = 0;
    size_t entry = 0;
  };
  std::vector<Start> starts(1);
  for (Counts& part : counts) {
    const Start last = starts.back();
    starts.push_back({last.address + std::exchange(part.addresses, std::vector<CodeAddress>()).size(),
                      last.stack + part.stacks.size(), last.entry + part.entries.size()});
  }
  profile.stacks.resize(starts.back().stack);
  profile.entries.resize(starts.back().entry);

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
    size_t leaf = starts[index + 1].address - part.entries.size();
    for (size_t next = start.entry; const CountedStack& counted : part.entries) {
      Entry& entry = profile.entries[next++] = blanks[index][counted.context];
      entry.weight = counted.weight;
      entry.leaf = static_cast<profile::LocationId>(locations[leaf++]);
      entry.callers = stack(counted.callers);
    }
  });
}

void filter_by_code(const SampleMatcher& matcher, profile::Profile& profile) {
  IdVector<profile::FunctionId, uint8_t> wanted;
  for (const profile::Function& function : profile.functions) {
    wanted.add(matcher.wants_module(profile.modules[function.module]) && matcher.wants_symbol(function.name) ? 1 : 0);
  }
  std::erase_if(profile.entries, [&](const Entry& entry) {
    if (wanted[profile.locations[entry.leaf].symbol] != 0) return false;
    profile.events[entry.event].filtered_out += entry.weight;
    return true;
  });
}

void add_up_totals(profile::Profile& profile) {
  std::vector<bool> truncated;
  truncated.reserve(profile.stacks.size());
  for (const profile::StackNode& node : profile.stacks) {
    truncated.push_back(node.caller == StackId::none
                            ? profile.locations[node.location].address.module == ModuleId::truncated
                            : bool{truncated[raw(node.caller)]});
  }
  for (const Entry& entry : profile.entries) {
    profile::Event& event = profile.events[entry.event];
    event.total += entry.weight;
    if (entry.callers != StackId::none && truncated[raw(entry.callers)])
      event.truncated_samples += entry.weight.samples;
  }
}

}  // namespace

profile::Profile assemble_profile(std::vector<Counts> counts, const CountingPlan& plan, const perfdata::Header& header,
                                  Workspace& workspace) {
  profile::Profile profile{.detail = plan.detail};
  describe_recording(header, counts, profile);
  describe_events(header, counts, profile);
  profile.detail.time_step = time_step_for(plan.detail, profile.metadata.first_sample, profile.metadata.last_sample);
  profile.label_sets.add({});

  DistinctAddresses distinct = distinct_addresses(workspace.machine.modules(), address_lists(counts), workspace.pool);
  profile.modules = std::move(distinct.modules);
  merge_stacks(counts, std::exchange(distinct.indexes, {}), workspace, profile);
  name_locations(profile, distinct.addresses, workspace.symbolizer, workspace.pool);

  if (plan.matcher.tests_code()) filter_by_code(plan.matcher, profile);
  add_up_totals(profile);
  return profile;
}

}  // namespace scorch::ingest
