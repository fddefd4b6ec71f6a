#include "sources/load/load.h"

#include <algorithm>

#include "code/unwind/call_chain.h"
#include "model/analysis/key_filter.h"
#include "model/analysis/metric_columns.h"
#include "model/profile/derived_events.h"
#include "sources/clickhouse/fetch.h"
#include "sources/ingest/deriver.h"
#include "sources/ingest/heap_events.h"
#include "sources/ingest/load_profile.h"
#include "sources/ingest/timeline/wait_events.h"

namespace scorch::load {
namespace {

void use_linkage_names(profile::Profile& profile) {
  for (profile::Function& function : profile.functions) {
    if (!function.linkage_name.empty()) function.name = function.symbol = function.linkage_name;
  }
}

/// What a source is asked for, and what is left to do with its answer.
struct Plan {
  profile::Detail detail;
  profile::Filter filter;
  const Selection& selection;
  analysis::Keys condition_keys;
  std::vector<analysis::KeyCondition> conditions;

  Result<profile::Profile> finish(profile::Profile profile, const ingest::ReadOptions& options) const {
    if (!options.demangles) use_linkage_names(profile);
    profile::choose_derived_events(profile, selection.filter.events);
    analysis::keep_matching(profile, conditions, !filter.empty(), selection.subject);
    // Runs have no stack, level or CPU, so they cannot follow such a filter.
    const bool splits_runs =
        filter.tests_code() || !filter.levels.empty() || !filter.cpus.empty() || !conditions.empty();
    if (splits_runs) profile.history.runs.clear();
    SCORCH_TRY(analysis::add_own_metrics(selection.metrics, profile));
    return profile;
  }
};

Result<Plan> make_plan(const Selection& selection, analysis::KeyContext context, profile::Detail detail) {
  Plan plan{.detail = detail, .filter = selection.filter, .selection = selection};
  SCORCH_ASSIGN(plan.conditions, analysis::parse_key_conditions(selection.conditions, context));
  for (const analysis::KeyCondition& condition : plan.conditions) {
    plan.condition_keys.push_back(condition.key);
  }
  plan.detail.include(analysis::detail_for(plan.condition_keys, false));
  plan.detail.inlines = (plan.detail.inlines || !plan.filter.symbols.empty()) && selection.inlines;
  plan.filter.sees_inlined = selection.inlines;
  plan.detail.waits.by_waker = selection.by_waker;
  plan.detail.waits.path_end = selection.path_end;
  if (plan.filter.events.empty() && (selection.by_waker || selection.path_end)) {
    const auto kind = selection.path_end ? profile::EventKind::wall_time : profile::EventKind::blocked_time;
    plan.filter.events.emplace_back(records::name_of_wait_event(kind));
  }
  if (!selection.metrics.empty() && (!plan.filter.events.empty() || selection.subject != profile::Subject::samples)) {
    return fail_usage(
        "--metric needs all the events of the recording, so it does not go with an option that picks one");
  }
  if (selection.subject != profile::Subject::samples) {
    plan.detail.subject = selection.subject;
    for (std::string& event : plan.filter.events) {
      event.resize(profile::recorded_name(event).size());
    }
  }
  return plan;
}

Result<profile::Profile> load_from_server(Source source, const Selection& selection, profile::Detail detail) {
  SCORCH_ASSIGN(const Plan plan, make_plan(selection, key_context(source, selection), detail));
  if (plan.detail.subject != profile::Subject::samples || selection.by_waker || selection.path_end) {
    return fail_usage("this view needs a file: a server keeps only named stacks");
  }
  source.keep_labels_apart(plan.condition_keys);
  // A condition on a thread's id needs the ids, which merging would drop.
  if (analysis::detail_for(plan.condition_keys, false).threads) source.query.merges_threads_of_hosts = false;
  SCORCH_ASSIGN(const clickhouse::Server server, clickhouse::Server::at(source.server));
  SCORCH_ASSIGN(profile::Profile profile, clickhouse::fetch_profile(server, source.query, plan.detail, plan.filter));
  return plan.finish(std::move(profile), source.file);
}

}  // namespace

void Source::keep_labels_apart(const analysis::Keys& keys) {
  for (const analysis::Key& key : keys) {
    if (key.is_label() && std::ranges::count(query.group_by, key.name()) == 0) query.group_by.push_back(key.name());
  }
}

void Selection::keep_fields_apart(const analysis::Keys& keys) {
  for (const analysis::Key& key : keys) {
    if (key.is_field() && std::ranges::count(fields, key.name()) == 0) fields.push_back(key.name());
  }
}

analysis::KeyContext key_context(const Source& source, const Selection& selection) {
  return {.subject = selection.subject, .from_server = source.is_server()};
}

Result<profile::Profile> load_profile(const Source& source, const Selection& selection, profile::Detail detail) {
  if (source.is_server()) return load_from_server(source, selection, detail);
  SCORCH_ASSIGN(ingest::Recording recording, ingest::Recording::open(source.file));
  return load_profile(recording, selection, detail);
}

Result<profile::Profile> load_profile(ingest::Recording& recording, const Selection& selection,
                                      profile::Detail detail) {
  SCORCH_ASSIGN(const Plan plan, make_plan(selection, {.subject = selection.subject, .has_fields = true}, detail));
  Selection with_conditions{.fields = selection.fields};
  with_conditions.keep_fields_apart(plan.condition_keys);
  Result<profile::Profile> loaded = ingest::load_profile(recording, plan.detail, plan.filter, with_conditions.fields);
  // A pipe has no total, so nothing else tells the caller that its read is over.
  if (const auto& on_progress = recording.options().on_progress) on_progress(1, 1);
  if (!loaded) return loaded;
  return plan.finish(std::move(*loaded), recording.options());
}

bool has_stacks(const ingest::Recording& recording) {
  return std::ranges::any_of(recording.header().events.all(),
                             [](const records::Event& event) { return unwind::has_stacks(event.attr); });
}

bool has_waits(const ingest::Recording& recording, const Selection& selection) {
  const auto chosen =
      ingest::WaitEvents::choose(recording.header().events, {.waits = {.with_wall = true}}, selection.filter);
  return chosen && chosen->has_value();
}

bool has_allocations(const ingest::Recording& recording) {
  return ingest::HeapEvents::choose(recording.header().events, 0, {}).has_value();
}

profile::Subject subject_for_instructions(const ingest::Recording& recording) {
  return ingest::tells_of_memory(recording.header()) ? profile::Subject::memory : profile::Subject::samples;
}

}  // namespace scorch::load
