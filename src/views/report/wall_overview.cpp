#include "views/report/wall_overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/quantities.h"
#include "base/text.h"
#include "model/analysis/figures.h"
#include "views/report/columns.h"

namespace scorch::report {
namespace {

namespace attribute = profile::attribute;
using analysis::Row;
using profile::Entry;
using table::Cell;

constexpr size_t most_listed_waits = 6;
constexpr size_t most_listed_bursts = 3;

/// Text has milliseconds, and JSON nanoseconds.
void add_time_column(table::Table& table, std::string name, std::string heading,
                     const std::function<Nanoseconds(size_t)>& time) {
  table.columns.push_back({.heading = std::move(heading), .cell = [time](size_t row) {
                             return time(row) == 0 ? Cell() : Cell(static_cast<double>(time(row)) / 1e6);
                           }});
  table.columns.back().text_decimals = 2;
  table.columns.push_back({.name = std::move(name), .cell = [time](size_t row) { return time(row); }});
}

std::string_view text_of(const profile::Profile& profile, const Entry& entry, std::string_view name) {
  return profile.attributes.find<std::string_view>(entry.attributes, name).value_or("");
}

/// The time of each row whose entries have that value.
std::function<Nanoseconds(size_t)> time_with(const profile::Profile& profile, const analysis::Breakdown& breakdown,
                                             std::string_view name, std::string_view value) {
  std::vector<Nanoseconds> sums(breakdown.id_count());
  const profile::AttributeSets::Column values = profile.attributes.column(name);
  breakdown.for_each_entry([&](size_t index, uint32_t row) {
    const Entry& entry = profile.entries[index];
    if (values.text(entry.attributes) == value) sums[row] += entry.weight.period;
  });
  return [sums = std::move(sums), &breakdown](size_t row) { return sums[breakdown.rows()[row].id]; };
}

/// A thread that renames itself, or runs another program, goes by the name under which it spent the most time.
std::function<Cell(size_t)> usual_names(const profile::Profile& profile, const analysis::Breakdown& threads) {
  std::vector<std::map<std::string_view, Nanoseconds>> times(threads.id_count());
  threads.for_each_entry([&](size_t index, uint32_t row) {
    const Entry& entry = profile.entries[index];
    times[row][profile.threads[entry.thread].comm] += entry.weight.period;
  });
  return [times = std::move(times), &threads](size_t row) {
    const auto& names = times[threads.rows()[row].id];
    return Cell(std::string(std::ranges::max_element(names, {}, [](const auto& name) { return name.second; })->first));
  };
}

/// A compiler's command line is too long for a screen, and has the file's name in its middle, which would go first.
/// This keeps the program and the words that look like the names of files.
std::string gist_of(std::string_view command_line) {
  constexpr size_t longest_whole = 48;
  if (command_line.size() <= longest_whole) return std::string(command_line);
  std::vector<std::string_view> kept;
  for (const std::string_view word : split(command_line, ' ')) {
    const std::string_view name = base_name(word);
    const bool is_file = !word.starts_with('-') && name.find('.', 1) != std::string_view::npos;
    if (kept.empty() || (is_file && std::ranges::count(kept, name) == 0)) kept.push_back(name);
  }
  return kept.size() == 1 ? std::string(command_line)
                          : fmt::format("{} ... {}", kept.front(), fmt::join(kept.begin() + 1, kept.end(), " "));
}

/// One wait or burst. Its entry is the heaviest, where a burst has several.
struct Episode {
  const Entry* entry = nullptr;
  Timestamp start = 0;
  Timestamp end = 0;
  Nanoseconds length = 0;
  bool is_burst = false;
};

/// The longest waits, and then the longest bursts.
std::vector<Episode> longest_episodes(const profile::Profile& profile, EventId wall) {
  struct Candidate {
    Episode episode;
    std::map<std::string_view, std::pair<Nanoseconds, const Entry*>> by_caller;
  };
  std::map<std::tuple<Timestamp, Pid, std::string_view>, Candidate> candidates;
  for (const Entry& entry : profile.entries) {
    const std::optional<Nanoseconds> length = profile.measure(entry, profile::Measure::duration);
    if (entry.event != wall || !length) continue;
    const auto time = [&](std::string_view name) {
      return profile.attributes.find<uint64_t>(entry.attributes, name).value_or(0);
    };
    const std::string_view state = text_of(profile, entry, attribute::state);
    Candidate& candidate = candidates[{time(attribute::began_at), profile.threads[entry.thread].tid, state}];
    candidate.episode = {&entry, time(attribute::began_at), time(attribute::ended_at), *length,
                         state == attribute::running};
    auto& [period, example] = candidate.by_caller[text_of(profile, entry, attribute::caller)];
    period += entry.weight.period;
    example = &entry;
  }
  std::vector<Episode> episodes;
  for (auto& [key, candidate] : candidates) {
    const auto heaviest =
        std::ranges::max_element(candidate.by_caller, {}, [](const auto& item) { return item.second.first; });
    candidate.episode.entry = heaviest->second.second;
    episodes.push_back(candidate.episode);
  }
  std::ranges::stable_sort(episodes, std::greater(),
                           [](const Episode& it) { return std::pair(!it.is_burst, it.length); });
  return episodes;
}

/// Beyond these, only the longest of each stack is known, so the list would have gaps.
std::vector<Episode> first_episodes(std::vector<Episode> episodes) {
  std::array<size_t, 2> seen{};
  std::erase_if(episodes, [&](const Episode& it) { return ++seen[it.is_burst ? 1 : 0] > profile::most_marked; });
  return episodes;
}

/// The few for a screen. One that lasts for all of the time has no range worth looking at, and many of one stack would
/// only hide the others.
std::vector<Episode> telling_episodes(const profile::Profile& profile, std::vector<Episode> episodes) {
  constexpr size_t most_of_a_stack = 2;
  Timestamp first = profile.metadata.first_sample;
  for (const Episode& episode : episodes) {
    first = std::min(first, episode.start);
  }
  const Nanoseconds whole = profile.metadata.last_sample - first;
  std::map<std::tuple<bool, profile::StackId, profile::LocationId>, size_t> of_stack;
  std::array<size_t, 2> room{most_listed_waits, most_listed_bursts};
  std::array<Nanoseconds, 2> least{};
  std::erase_if(episodes, [&](const Episode& it) {
    Nanoseconds& too_short = least[it.is_burst ? 1 : 0];
    if (it.length < too_short) return true;
    size_t& left = room[it.is_burst ? 1 : 0];
    const bool lasts_throughout = !it.is_burst && it.length > whole - whole / 20;
    if (left == 0 || lasts_throughout || ++of_stack[{it.is_burst, it.entry->callers, it.entry->leaf}] > most_of_a_stack)
      return true;
    --left;
    if (too_short == 0) too_short = it.length / 1000;
    return false;
  });
  return episodes;
}

}  // namespace

std::optional<WallOverview> WallOverview::of(const profile::Profile& profile) {
  const auto wall = std::ranges::find(profile.events, profile::EventKind::wall_time, &profile::Event::kind);
  const profile::WaitDetail& detail = profile.detail.waits;
  if (!detail.marks_longest || wall == profile.events.end() || wall->total.samples == 0) return std::nullopt;
  WallOverview overview(profile, static_cast<EventId>(wall - profile.events.begin()));
  if (detail.path_end) {
    overview.add_states("critical_path",
                        fmt::format("The critical path: {:.1f} ms that delayed the end, by thread, in ms",
                                    static_cast<double>(wall->total.period) / 1e6),
                        {"tid", "comm", "cmdline"});
  } else if (!detail.by_waker) {
    overview.add_states("threads",
                        wall->filtered_out.period == 0
                            ? "Where each thread's time went, in ms"
                            : "The part of each thread's time that the filters let through, in ms",
                        {"pid", "tid"});
  }
  overview.add_waits();
  if (!detail.by_waker) overview.add_longest();
  overview.add_processes();
  return overview;
}

const analysis::Breakdown& WallOverview::group(std::initializer_list<std::string_view> names,
                                               std::function<bool(const Entry&)> keep) {
  analysis::Keys keys;
  std::ranges::transform(names, std::back_inserter(keys), analysis::Key::named);
  return breakdowns_.emplace_back(
      *profile_, analysis::BreakdownOptions{.selection = {wall_, std::move(keep)}, .keys = keys, .entry_rows = true});
}

void WallOverview::add_states(std::string name, std::string title, std::initializer_list<std::string_view> keys) {
  const analysis::Breakdown& threads = group(keys);
  table::Table table{.row_count = threads.rows().size()};
  add_time_column(table, "total", "Total", [&threads](size_t row) { return threads.rows()[row].self.period; });
  for (const auto& [state, heading] :
       {std::pair(attribute::running, "Running"), std::pair(attribute::runnable, "Runnable"),
        std::pair(attribute::blocked, "Blocked")}) {
    add_time_column(table, std::string(state), heading, time_with(*profile_, threads, attribute::state, state));
  }
  if (profile_->attributes.has_any(attribute::link)) {
    add_time_column(table, "guessed", "Guessed", time_with(*profile_, threads, attribute::link, attribute::guessed));
  }
  add_key_columns(table, *profile_, threads.options().keys, threads.rows());
  if (table.columns.back().name == attribute::command_line) {
    const auto whole = table.columns.back().cell;
    table.columns.push_back({.heading = std::exchange(table.columns.back().heading, {}),
                             .role = table::Role::key,
                             .cell = [whole](size_t row) { return gist_of(table::text_of(whole(row), 0)); },
                             .room = 4});
  } else {
    table.columns.push_back(
        {.name = "comm", .heading = "Command", .role = table::Role::key, .cell = usual_names(*profile_, threads)});
  }
  sections_.push_back({std::move(name), std::move(title), std::move(table)});
}

void WallOverview::add_waits() {
  const profile::Profile& profile = *profile_;
  const bool by_waker = profile.detail.waits.by_waker;
  const auto add = [&](std::string name, std::string title, const analysis::Breakdown& calls) {
    if (calls.rows().empty()) return;
    table::Table table{.row_count = calls.rows().size()};
    add_time_column(table, "total", "Total", [&calls](size_t row) { return calls.rows()[row].self.period; });
    table.columns.push_back(
        {.name = "count", .heading = "Count", .cell = [&calls](size_t row) { return calls.rows()[row].self.samples; }});
    add_time_column(table, "longest", "Longest",
                    [&calls, all = distributions_of(profile, calls, profile::Measure::duration)](size_t row) {
                      return all[calls.rows()[row].id].max;
                    });
    add_key_columns(table, profile, calls.options().keys, calls.rows());
    // Most programs have no lines, or no wrappers.
    sections_.push_back({std::move(name), std::move(title), std::move(table)});
    sections_.back().hide_empty_keys();
  };
  const auto is_blocked = [&profile](const Entry& entry) {
    return text_of(profile, entry, attribute::state) == attribute::blocked;
  };
  if (!by_waker) {
    return add(
        "waits", "Waits, by the call that blocked, in ms",
        group({attribute::wait_kind, attribute::call, attribute::caller, attribute::call_site, attribute::called_from},
              is_blocked));
  }
  const auto has_thread = [&profile](const Entry& entry) { return profile.threads[entry.thread].tid > 0; };
  add("wakers", "Waits, by the thread and the call that ended them, in ms",
      group({attribute::wait_kind, attribute::waiter, attribute::waker, attribute::call, attribute::caller,
             attribute::call_site, attribute::called_from},
            [=](const Entry& entry) { return is_blocked(entry) && has_thread(entry); }));
  add("other_wakers", "Waits that no recorded thread ended, in ms",
      group({attribute::wait_kind, attribute::waiter, attribute::waker},
            [=](const Entry& entry) { return is_blocked(entry) && !has_thread(entry); }));
}

void WallOverview::add_longest() {
  const profile::Profile& profile = *profile_;
  const auto add = [&](std::string name, std::string title, std::vector<Episode> list) {
    const auto episodes = std::make_shared<const std::vector<Episode>>(std::move(list));
    table::Table table{.row_count = episodes->size()};
    const auto add_key = [&](std::string_view key, std::string_view heading, auto value) {
      table.columns.push_back({.name = std::string(key),
                               .heading = std::string(heading),
                               .role = table::Role::key,
                               .cell = [episodes, value](size_t row) { return Cell(value((*episodes)[row])); }});
    };
    const auto add_text = [&](std::string_view key, std::string_view heading) {
      add_key(key, heading,
              [&profile, key](const Episode& it) { return std::string(text_of(profile, *it.entry, key)); });
    };
    add_time_column(table, "length", "Length", [episodes](size_t row) { return (*episodes)[row].length; });
    // The range is rounded outwards, so that it holds all of the wait.
    add_key("", "--time",
            [](const Episode& it) { return timestamp_text(it.start) + ',' + timestamp_text(it.end + 999); });
    table.columns.back().room = 0;
    add_key("start", "", [](const Episode& it) { return it.start; });
    add_key("end", "", [](const Episode& it) { return it.end; });
    add_key("tid", "Tid", [&profile](const Episode& it) { return int64_t{profile.threads[it.entry->thread].tid}; });
    add_key("comm", "", [&profile](const Episode& it) { return std::string(profile.threads[it.entry->thread].comm); });
    add_key("", "What", [&profile](const Episode& it) {
      const std::string_view kind = text_of(profile, *it.entry, attribute::wait_kind);
      return std::string(kind.empty() || kind == "unknown" ? text_of(profile, *it.entry, attribute::state) : kind);
    });
    add_text(attribute::state, "");
    add_text(attribute::wait_kind, "");
    add_text(attribute::call, "");
    add_text(attribute::waker, "Ended by");
    add_text(attribute::caller, "Caller");
    sections_.push_back({std::move(name), std::move(title), std::move(table)});
  };
  std::vector<Episode> episodes = longest_episodes(profile, wall_);
  add("longest", "", first_episodes(episodes));
  add("", "The longest single waits, and bursts of running, in ms", telling_episodes(profile, std::move(episodes)));
}

void WallOverview::add_processes() {
  const std::vector<profile::Process>& processes = profile_->processes;
  table::Table table{.row_count = processes.size()};
  const auto add = [&](std::string_view name, auto value) {
    table.columns.push_back(
        {.name = std::string(name), .cell = [&processes, value](size_t row) { return value(processes[row]); }});
  };
  using profile::Process;
  add("pid", [](const Process& it) { return Cell(int64_t{it.pid}); });
  add("ppid", [](const Process& it) { return it.parent_pid ? Cell(int64_t{*it.parent_pid}) : Cell(); });
  add("start", [](const Process& it) { return it.start ? Cell(*it.start) : Cell(); });
  add("end", [](const Process& it) { return it.end ? Cell(*it.end) : Cell(); });
  add("cmdline", [](const Process& it) { return Cell(std::string(it.command_line)); });
  sections_.push_back({"processes", "", std::move(table)});
}

}  // namespace scorch::report
