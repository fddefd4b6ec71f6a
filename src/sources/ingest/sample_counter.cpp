#include "sources/ingest/sample_counter.h"

#include <algorithm>

#include "base/prefetch.h"
#include "code/process/data_address.h"
#include "code/symbols/packed_variables.h"
#include "sources/ingest/sample_run.h"

namespace scorch::ingest {
namespace {

/// The chunk was last read by another core, or not at all beyond its headers.
[[gnu::always_inline]] inline void prefetch_after(records::RecordView record) {
  constexpr size_t line_size = 64;
  constexpr size_t usual_stack_size = 1536;
  const auto next = reinterpret_cast<uintptr_t>(record.bytes().data()) + record.size();
  // The processor foresees the reading of short records by itself.
  if (record.size() < usual_stack_size) return;
  // Samples with stack memory are equal in size, and end with how much of it is valid.
  prefetch_line(reinterpret_cast<const void*>(next + record.size() - 16));
  for (size_t offset = 0; offset < usual_stack_size; offset += line_size) {
    prefetch_line(reinterpret_cast<const void*>(next + offset));
  }
}

/// Whether the samples of a `SampleRun` all have one context, and nothing but their leaves is looked at.
bool needs_only_leaves(const CountingPlan& plan) {
  const profile::Detail& detail = plan.detail;
  return !detail.stacks && !detail.cpus && !detail.periods && detail.time_step == 0 && !plan.addresses_only &&
         plan.fields.empty() && !plan.matcher.tests_samples() && detail.subject == profile::Subject::samples;
}

}  // namespace

void SampleCounter::add(const records::Chunk& chunk) {
  const bool runs_suffice = needs_only_leaves(plan_) && !resolver_.has_runtime_frames();
  ParsedSample sample;
  SampleRun run;
  for (const records::RecordView record : records::RecordRange(chunk.bytes)) {
    prefetch_after(record);
    if (record.type() != records::RecordType::sample) continue;
    if (run.follow(record, sample) && resolver_.select(sample)) {
      counts_.note_time(sample.fields.time);
      count({1, sample.period}, leaf_of(sample), profile::StackId::none, last_context_);
      continue;
    }
    run.end();
    if (!sample.parse(record, chunk.events, tally_)) continue;
    add(sample, chunk.events);
    if (runs_suffice) run.start(record, sample);
  }
}

void SampleCounter::add(const ParsedSample& sample, const records::EventTable& events) {
  const records::Sample& fields = sample.fields;
  if (!resolver_.select(sample)) tree_.forget_last_chain();
  EventCounts& event = counts_of(sample.event);
  const SampleMatcher::Verdict verdict = plan_.matcher.judge(sample, events, resolver_.locator());
  if (verdict == SampleMatcher::Verdict::hidden) event.filtered_out += {1, sample.period};
  if (verdict != SampleMatcher::Verdict::wanted) return;

  counts_.note_time(fields.time);
  saw_the_kernel_ |= fields.level == CpuLevel::kernel;
  const CodeAddress leaf = leaf_of(sample);
  SampleContext context = context_of(sample);
  if ((sample.attr->sample_type & PERF_SAMPLE_RAW) != 0 && sample.attr->type != PERF_TYPE_TRACEPOINT) [[unlikely]] {
    ++tally_.raw_sizes[{sample.event, fields.raw.size()}];
    if (events[sample.event].kind() == records::EventKind::allocated_bytes) {
      const uint64_t size = records::parse_allocation_note(fields.raw).value_or(records::AllocationNote()).size;
      context.measures = measured({profile::Measure::block_size, size});
      context.period = sample.period;
    }
  }
  if (!plan_.fields.empty()) [[unlikely]] {
    if (!field_reader_) field_reader_.emplace(plan_.header, plan_.fields);
    context.attributes = field_reader_->attributes_of(sample.event, fields.raw, counts_.attributes);
  }
  CountedStack& counted = waiting_[waiting_count_++] = {{1, sample.period}, leaf};
  if (plan_.detail.stacks) {
    const unwind::CallChain chain = chain_of(sample);
    event.has_stacks |= tree_.queue(chain, fields.level, resolver_, counted.callers);
    context.stack_end = chain.end;
  }
  counted.context = number_of(context);
  if (waiting_count_ == waiting_.size()) count_waiting();

  // The other members of a group that is read as one come with their leader's record, which counts once.
  if (plan_.detail.subject != profile::Subject::samples && sample.attr == &events[sample.event].attr) {
    tree_.finish_queue();
    count_derived(sample,
                  {.period = sample.period, .leaf = leaf, .callers = counted.callers, .stack_end = context.stack_end},
                  context);
  }
  if (!plan_.addresses_only) return;
  gather_side_addresses(fields);
  if (!fields.raw.empty() && records::has_wait_notes(events[sample.event])) gather_waker(sample);
}

[[gnu::always_inline]] inline EventCounts& SampleCounter::counts_of(EventId event) {
  if (raw(event) >= counts_.events.size()) counts_.events.resize(raw(event) + size_t{1});
  return counts_.events[event];
}

Place SampleCounter::place_of(const ParsedSample& sample) {
  if (!resolver_.select(sample)) tree_.forget_last_chain();
  const records::Sample& fields = sample.fields;
  const process::ThreadState& thread = resolver_.locator().thread();
  Place place{.leaf = leaf_of(sample),
              .context = {.comm = thread.comm, .pid = fields.pid, .tid = fields.tid, .level = fields.level}};
  if (plan_.detail.command_lines) place.context.image = thread.image;
  if (plan_.detail.cpus || !plan_.matcher.filter().cpus.empty()) place.context.cpu = fields.cpu;
  if (plan_.detail.stacks) {
    const unwind::CallChain chain = chain_of(sample);
    place.callers = tree_.callers_of(chain, fields.level, resolver_);
    place.context.stack_end = chain.end;
  }
  return place;
}

void SampleCounter::add(const Place& place, profile::Weight weight, Timestamp time) {
  const profile::Detail& detail = plan_.detail;
  SampleContext context = place.context;
  if (!detail.threads) context.pid = -1;
  if (!detail.threads && context.comm != process::Machine::unnamed) context.tid = -1;
  if (!detail.cpus) context.cpu = -1;
  if (detail.periods) context.period = weight.period / weight.samples;
  counts_.note_time(time);
  if (detail.time_step != 0) context.time = rounded_time(time);
  EventCounts& event = counts_of(context.event);
  ++event.charges;
  event.charged_samples += weight.samples;
  count(weight, place.leaf, place.callers, intern(context));
}

void SampleCounter::count_derived(const ParsedSample& sample, const DerivedSample& itself, SampleContext context) {
  // The filter goes by the sampled instruction, which an entry for a branch no longer knows.
  if (!code_matcher_.wants(itself.leaf)) return;
  if (!deriver_) {
    const DeriverSetup setup{workspace_, plan_.header,       plan_.detail,     resolver_,
                             tree_,      counts_.attributes, counts_.measures, tally_};
    deriver_ = plan_.detail.subject == profile::Subject::memory ? memory_deriver(setup) : branch_deriver(setup);
  }
  derived_.clear();
  deriver_->derive(sample, itself, derived_);
  uint32_t& most_branches = counts_.events[sample.event].most_branches;
  if (plan_.detail.subject == profile::Subject::branches)
    most_branches = std::max(most_branches, static_cast<uint32_t>(derived_.size()));
  for (const DerivedSample& derived : derived_) {
    if (plan_.detail.periods) context.period = derived.period;
    context.attributes = derived.attributes;
    context.measures = derived.measures;
    context.stack_end = derived.stack_end;
    context.derived = derived.kind;
    count({1, derived.period}, derived.leaf, derived.callers, intern(context));
  }
}

[[gnu::always_inline]] inline CodeAddress SampleCounter::leaf_of(const ParsedSample& sample) {
  return without_unknown_offset(resolver_.leaf_of(sample));
}

[[gnu::always_inline]] inline unwind::CallChain SampleCounter::chain_of(const ParsedSample& sample) {
  return plan_.addresses_only ? resolver_.recorded_chain_of(sample) : resolver_.chain_of(sample);
}

[[gnu::always_inline]] inline void SampleCounter::count(profile::Weight weight, CodeAddress leaf,
                                                        profile::StackId callers, uint32_t context) {
  waiting_[waiting_count_++] = {weight, leaf, callers, context};
  if (waiting_count_ == waiting_.size()) count_waiting();
}

void SampleCounter::count_waiting() {
  const std::span<CountedStack> batch(waiting_.data(), std::exchange(waiting_count_, 0));
  tree_.finish_queue();
  grid_.snap_leaves(batch);
  weights_.add(batch);
}

[[gnu::always_inline]] inline SampleContext SampleCounter::context_of(const ParsedSample& sample) {
  const records::Sample& fields = sample.fields;
  SampleContext context{.event = sample.event, .comm = resolver_.locator().thread().comm, .level = fields.level};
  if (plan_.detail.threads) context.pid = fields.pid;
  if (plan_.detail.threads || context.comm == process::Machine::unnamed) context.tid = fields.tid;
  if (plan_.detail.command_lines) context.image = resolver_.locator().thread().image;
  if (plan_.detail.cpus) context.cpu = fields.cpu;
  if (plan_.detail.periods) context.period = sample.period;
  if (plan_.detail.time_step != 0) context.time = rounded_time(fields.time);
  return context;
}

[[gnu::always_inline]] inline uint32_t SampleCounter::number_of(const SampleContext& context) {
  RecentContext& recent = recent_contexts_[context.level == CpuLevel::kernel ? 1 : 0];
  if (recent.context != context) {
    recent.context = context;
    recent.id = intern(recent.context);
  }
  return last_context_ = recent.id;
}

uint32_t SampleCounter::intern(const SampleContext& context) {
  // With fine steps of time, nearly every context is the first of its step, and needs no lookup.
  if (context.time > latest_context_time_) {
    latest_context_time_ = context.time;
    counts_.contexts.push_back(context);
    return static_cast<uint32_t>(counts_.contexts.size() - 1);
  }
  // Time moves on, so an old context seldom comes again. Forgetting those keeps the table in the cache, and one that
  // does come again merely stands twice.
  constexpr size_t most_timed_contexts = 4096;
  if (plan_.detail.time_step != 0 && context_ids_.size() >= most_timed_contexts) context_ids_.clear();
  const auto [entry, is_new] = context_ids_.try_emplace(context, static_cast<uint32_t>(counts_.contexts.size()));
  if (is_new) counts_.contexts.push_back(context);
  return entry->second;
}

Timestamp SampleCounter::rounded_time(Timestamp time) {
  return time - time % time_step_for(plan_.detail, counts_.first_sample, counts_.last_sample);
}

void SampleCounter::gather_side_addresses(const records::Sample& sample) {
  const auto gather = [&](uint64_t address) {
    const bool in_kernel = static_cast<int64_t>(address) < 0;
    return resolver_.locate(in_kernel ? CpuLevel::kernel : CpuLevel::user, RuntimeAddress{address});
  };
  for (size_t index = 0; index < sample.branches.size(); index += 3) {
    tree_.intern(gather(sample.branches[index]));
    tree_.intern(gather(sample.branches[index + 1]));
  }
  if (sample.address != 0) gather_variable(RuntimeAddress{sample.address});
  // A precise sample's chain starts at the later address of its interrupt, which `script` shows.
  if (sample.callchain.size() > 1 && !unwind::is_marker(sample.callchain[1])) tree_.intern(gather(sample.callchain[1]));
}

void SampleCounter::gather_waker(const ParsedSample& sample) {
  const std::optional<records::WaitNote> note = records::parse_wait_note(sample.fields.raw);
  if (note && !note->waker.chain.empty()) tree_.intern(place_of(sample.of_waker(note->waker)).leaf);
}

void SampleCounter::gather_variable(RuntimeAddress address) {
  const CodeAddress place = process::locate_data(resolver_.locator(), address).in_binary;
  if (place.module == ModuleId::unknown) return;
  const Module& module = workspace_.machine.modules()[place.module];
  if (const auto variable = workspace_.symbolizer.names_for(module).data_symbol_at(place)) {
    tree_.intern({variable->start, place.module, symbols::variable_generation});
  }
}

Counts SampleCounter::take() && {
  count_waiting();
  context_ids_ = {};
  counts_.entries = std::move(weights_).take();
  // With stacks, many entries have the same leaf. Without, nearly each has its own, and looking them up is wasted.
  counts_.leaves.reserve(counts_.entries.size());
  if (!plan_.detail.stacks) tree_.reserve_addresses(counts_.entries.size());
  for (const CountedStack& entry : counts_.entries) {
    counts_.leaves.push_back(plan_.detail.stacks ? tree_.intern(entry.leaf) : tree_.append(entry.leaf));
  }
  StackTree::Contents tree = std::move(tree_).take();
  counts_.stacks = std::move(tree.nodes);
  counts_.addresses = std::move(tree.addresses);
  return std::move(counts_);
}

}  // namespace scorch::ingest
