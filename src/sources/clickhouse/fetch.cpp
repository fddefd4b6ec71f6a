#include "sources/clickhouse/fetch.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "model/profile/filter_matches.h"
#include "sources/clickhouse/code_names.h"
#include "sources/clickhouse/row_binary.h"
#include "sources/clickhouse/tables.h"

namespace scorch::clickhouse {
namespace {

/// What the chosen recordings say of themselves.
struct Overview {
  profile::Metadata metadata{.first_sample = UINT64_MAX};
  profile::Health health;
  std::vector<profile::Event> events;
  uint64_t samples = 0;
  bool one_host = true;

  /// Adds the event if it is new.
  size_t index_of(std::string_view name) {
    const auto found = std::ranges::find(events, name, &profile::Event::name);
    if (found != events.end()) return static_cast<size_t>(found - events.begin());
    events.push_back({.name = std::string(name)});
    return events.size() - 1;
  }
};

struct SampleGroup {
  profile::Thread thread;
  profile::AttributeSetId labels = profile::AttributeSetId::none;
  int32_t cpu = -1;
  uint64_t code = 0;
  profile::Weight weight;
};

/// The first release stored only that an event counts time. Its blocked time always had one of these two names.
profile::EventKind kind_of_time(uint8_t flags, std::string_view name) {
  if ((flags & event_is_runnable_time) != 0) return profile::EventKind::runnable_time;
  const bool is_stated = (flags & (event_is_cpu_time | event_is_blocked_time)) != 0;
  const bool is_blocked = is_stated ? (flags & event_is_blocked_time) != 0 : name == "off-cpu" || name == "offcpu-time";
  return is_blocked ? profile::EventKind::blocked_time : profile::EventKind::cpu_time;
}

Result<> add_overview_row(RowReader& rows, Overview& overview) {
  std::vector<std::string_view> names;
  std::vector<uint8_t> flags;
  uint64_t samples = 0;
  Timestamp first = 0;
  Timestamp last = 0;
  std::string_view first_host;
  std::string_view last_host;
  uint8_t architecture = 0;
  uint8_t frame_pointers = 0;
  profile::Metadata& metadata = overview.metadata;
  profile::Health part;
  SCORCH_TRY(rows.read(names, flags, samples, first, last, first_host, last_host, metadata.os_release,
                       metadata.cpu_description, architecture, part.lost_samples, part.throttles, part.shortened_stacks,
                       part.stack_size, frame_pointers, part.target_cpu_time, part.warnings));
  if (flags.size() != names.size()) return RowReader::malformed();

  overview.one_host &= first_host == last_host && (overview.samples == 0 || metadata.hostname == first_host);
  metadata.hostname = overview.one_host ? first_host : "several hosts";
  metadata.architecture = known_architecture(architecture).value_or(Architecture::other);
  metadata.first_sample = std::min(metadata.first_sample, first);
  metadata.last_sample = std::max(metadata.last_sample, last);
  metadata.wall_time = metadata.first_sample;
  overview.samples += samples;
  for (size_t index = 0; index < names.size(); ++index) {
    const size_t known_events = overview.events.size();
    const size_t place = overview.index_of(names[index]);
    const bool was_time = overview.events[place].unit == profile::Unit::nanoseconds;
    if (place < known_events && was_time != ((flags[index] & event_counts_time) != 0)) {
      overview.health.warnings.push_back(
          fmt::format("the event '{}' counts time in some of these recordings and not in others, so its sums mean "
                      "nothing. Pick one "
                      "kind with --where, and do not give different events one name=.",
                      names[index]));
    }
    if ((flags[index] & event_counts_time) != 0) {
      overview.events[place].kind = kind_of_time(flags[index], names[index]);
      overview.events[place].unit = profile::Unit::nanoseconds;
    }
    overview.events[place].precise |= (flags[index] & event_is_precise) != 0;
    overview.events[place].has_stacks |= (flags[index] & event_has_stacks) != 0;
    overview.health.is_thinned |= (flags[index] & event_is_thinned) != 0;
  }
  profile::Health& health = overview.health;
  health.lost_samples += part.lost_samples;
  health.throttles += part.throttles;
  health.shortened_stacks += part.shortened_stacks;
  health.stack_size = std::max(health.stack_size, part.stack_size);
  health.frame_pointer_stacks |= frame_pointers != 0;
  health.target_cpu_time += part.target_cpu_time;
  // The server keeps only the text of what was said at the push.
  health.may_lack_samples |= !part.warnings.empty();
  health.warnings.insert(health.warnings.end(), part.warnings.begin(), part.warnings.end());
  return {};
}

Result<Overview> fetch_overview(const Server& server, const Query& query) {
  SCORCH_ASSIGN(const std::string answer, server.select(recordings_sql(query)));
  if (answer.empty()) return fail("no recording at {} matches. Check --where, --since and --until.", server.url());
  Overview overview;
  overview.metadata.source = server.url();
  for (RowReader rows(answer); !rows.at_end();) {
    SCORCH_TRY(add_overview_row(rows, overview));
  }
  return overview;
}

Result<std::vector<SampleGroup>> read_groups(std::string_view answer, const Query& query, profile::Builder& builder) {
  std::vector<SampleGroup> groups;
  for (RowReader rows(answer); !rows.at_end();) {
    SampleGroup& group = groups.emplace_back();
    SCORCH_TRY(rows.read(group.thread.pid, group.thread.tid, group.cpu));
    for (const std::string& key : query.group_by) {
      std::string_view value;
      SCORCH_TRY(rows.read(value));
      if (!value.empty()) group.labels = builder.attributes().with(group.labels, key, value);
    }
    SCORCH_TRY(rows.read(group.code, group.weight.samples, group.weight.period));
  }
  return groups;
}

Result<> check_wanted_events(const profile::Filter& filter, const Overview& overview) {
  std::vector<std::string_view> names(overview.events.size());
  std::ranges::transform(overview.events, names.begin(), &profile::Event::name);
  const std::optional<std::string_view> unknown = filter.unknown_event(names);
  if (unknown) return fail("the recordings have no event '{}'. They have: {}.", *unknown, fmt::join(names, ", "));
  return {};
}

using Verdict = profile::Filter::Verdict;

Verdict judge(const SampleGroup& group, const CodeNames::Code& code, const profile::Filter& filter,
              profile::FilterMatches& matches) {
  const profile::Filter::Sample facts{.event = code.event,
                                      .comm = code.comm,
                                      .pid = group.thread.pid,
                                      .tid = group.thread.tid,
                                      .cpu = group.cpu,
                                      .level = code.level};
  const Verdict verdict = filter.judge(facts);
  matches.note(facts);
  if (verdict != Verdict::wanted) return verdict;
  matches.note_code(*code.module, code.function);
  return filter.wants_code(*code.module, code.function) ? verdict : Verdict::hidden;
}

/// Any word can be a label, so a mistyped sort key would otherwise show only as an empty column.
void warn_of_unknown_labels(const Query& query, profile::Profile& profile) {
  for (const std::string& key : query.group_by) {
    if (profile.attributes.has_any(key)) continue;
    if (key == profile::attribute::command_line) {
      profile.health.warnings.emplace_back("none of these recordings has command lines. Push new ones with --cmdline.");
    } else {
      profile.health.warnings.push_back(fmt::format("none of these recordings has a label '{}'. Check --sort.", key));
    }
  }
}

}  // namespace

Result<profile::Profile> fetch_profile(const Server& server, const Query& query, profile::Detail detail,
                                       const profile::Filter& filter) {
  if (!filter.times.empty() || !filter.time_shares.empty()) {
    return fail_usage("a server keeps no times of single samples. Use --since and --until in place of --time");
  }
  SCORCH_ASSIGN(Overview overview, fetch_overview(server, query));
  SCORCH_TRY(check_wanted_events(filter, overview));
  detail.time_step = 0;
  if (query.merges_threads_of_hosts && !overview.one_host) detail.threads = false;
  detail.stacks = detail.stacks && std::ranges::any_of(overview.events, &profile::Event::has_stacks);

  profile::Builder builder(detail);
  SCORCH_ASSIGN(const std::string answer, server.select(samples_sql(query, detail, filter)));
  SCORCH_ASSIGN(std::vector<SampleGroup> groups, read_groups(answer, query, builder));
  uint64_t samples = 0;
  std::vector<uint64_t> ids;
  for (const SampleGroup& group : groups) {
    samples += group.weight.samples;
    ids.push_back(group.code);
  }
  // There are more if a push has ended since the overview.
  if (samples < overview.samples) {
    return fail("{} holds only {} of the {} samples that were pushed. Has a shard lost data, or left the cluster?",
                server.url(), with_separators(samples), with_separators(overview.samples));
  }
  CodeNames names;
  SCORCH_TRY(names.fetch(server, std::move(ids), detail, builder));

  for (const SampleGroup& group : groups) {
    overview.index_of(names.at(group.code).event);
  }
  for (const profile::Event& event : overview.events) {
    builder.event(event);
  }
  profile::FilterMatches matches(filter);
  std::vector<profile::Weight> hidden(overview.events.size());
  for (SampleGroup& group : groups) {
    const CodeNames::Code& code = names.at(group.code);
    const Verdict verdict = judge(group, code, filter, matches);
    if (verdict == Verdict::left_out) continue;
    const size_t event = overview.index_of(code.event);
    if (verdict == Verdict::hidden) {
      hidden[event] += group.weight;
      continue;
    }
    group.thread.comm = code.comm;
    if (!detail.threads) group.thread.pid = group.thread.tid = -1;
    builder.add({.weight = group.weight,
                 .thread = builder.thread(group.thread),
                 .event = static_cast<EventId>(event),
                 .cpu = detail.cpus ? group.cpu : -1,
                 .attributes = group.labels,
                 .level = code.level},
                code.stack);
  }

  profile::Profile profile = std::move(builder).finish();
  for (const EventId id : profile.events.ids()) {
    profile.events[id].filtered_out = hidden[raw(id)];
  }
  profile.metadata = std::move(overview.metadata);
  profile.health = std::move(overview.health);
  profile.health.unmatched_items = matches.warnings();
  names.add_problems_to(profile);
  warn_of_unknown_labels(query, profile);
  return profile;
}

}  // namespace scorch::clickhouse
