#include "views/tui/ranking.h"

#include <algorithm>
#include <array>

#include "base/quantities.h"
#include "base/short_name.h"
#include "base/text.h"

namespace scorch::tui {
namespace {

using profile::Profile;

/// If event names as headings would leave fewer columns than this for function names, the events are numbered instead.
constexpr size_t least_name_room = 40;

std::string right_aligned(std::string_view text, size_t width) {
  return std::string(width - std::min(width, display_width(text)), ' ').append(text);
}

const std::string& binary_name(const Profile& profile, profile::FunctionId function) {
  return profile.modules[profile.functions[function].module].name;
}

/// The events that the user asked for. The others show as metrics.
std::vector<EventId> own_events(const Profile& profile) {
  std::vector<EventId> events;
  for (const EventId id : profile.events.ids()) {
    if (!profile.events[id].serves_metrics) events.push_back(id);
  }
  return events;
}

bool is_worth_grouping_by(const analysis::KeyDefinition& definition, const Profile& profile, EventId event) {
  if (definition.name == profile::attribute::command_line) {
    // Without recorded command lines, the rows would only repeat the names of threads.
    return std::ranges::any_of(profile.threads, [](const profile::Thread& thread) {
      return !thread.command_line.empty() && thread.command_line != thread.comm;
    });
  }
  if (definition.aspect != analysis::Aspect::attributes) return false;
  const profile::AttributeSets::Column values = profile.attributes.column(definition.name);
  return std::ranges::any_of(profile.entries, [&](const profile::Entry& entry) {
    return entry.event == event && !values.text(entry.attributes).empty();
  });
}

void prefer_heap(const Profile& profile, RankingOptions& options) {
  using enum profile::EventKind;
  for (const profile::EventKind kind : {live_bytes, bytes_at_peak, allocated_bytes}) {
    const auto event = std::ranges::find(profile.events, kind, &profile::Event::kind);
    if (event == profile.events.end() || event->total.samples == 0) continue;
    options.event = static_cast<EventId>(event - profile.events.begin());
    if (options.grouping == Grouping::function && profile.detail.stacks) options.grouping = Grouping::call;
    return;
  }
}

struct CountColumns {
  std::vector<EventId> events;
  std::vector<std::string> headings;
  /// Says which event each number stands for, where names do not fit.
  std::string legend;
};

CountColumns count_columns(const Profile& profile, EventId chosen, size_t room) {
  if (own_events(profile).size() == 1) return {.events = {chosen}, .headings = {" Samples"}};
  CountColumns named;
  CountColumns numbered;
  size_t needed = least_name_room;
  for (const EventId id : own_events(profile)) {
    const profile::Event& event = profile.events[id];
    if (is_made_of_calls(event.kind)) continue;
    named.events.push_back(id);
    numbered.events.push_back(id);
    const std::string mark = id == chosen ? "*" : "";
    const size_t digits = std::to_string(event.total.samples).size();
    named.headings.push_back(right_aligned(mark + printable(event.name), digits));
    numbered.headings.push_back(right_aligned(fmt::format("{}#{}", mark, raw(id) + 1), digits));
    numbered.legend += fmt::format("#{}={} ", raw(id) + 1, printable(event.name));
    needed += display_width(named.headings.back()) + 1;
  }
  return needed <= room ? named : numbered;
}

}  // namespace

std::string_view RankingOptions::grouping_name() const {
  constexpr std::array<std::string_view, 5> names{"function", "binary", "thread", "line", "call"};
  return grouping == Grouping::attribute ? attribute->name() : names[raw(grouping)];
}

void RankingOptions::prefer_calls(const Profile& profile) {
  const auto wall = std::ranges::find(profile.events, profile::EventKind::wall_time, &profile::Event::kind);
  if (wall == profile.events.end()) return prefer_heap(profile, *this);
  if (!wall->is_listed) event = static_cast<EventId>(wall - profile.events.begin());
  const auto has_samples = [](const profile::Event& it) { return it.is_listed && it.total.samples > 0; };
  // With --event, only that one has samples.
  const auto sampled = std::ranges::find_if(profile.events, has_samples);
  if (sampled != profile.events.end() && std::ranges::count_if(profile.events, has_samples) == 1 &&
      is_made_of_calls(sampled->kind)) {
    event = static_cast<EventId>(sampled - profile.events.begin());
  }
  if (grouping == Grouping::function && profile.detail.stacks) grouping = Grouping::call;
}

void RankingOptions::group_by_next(const Profile& profile) {
  const bool has_calls =
      !profile.events.empty() && is_made_of_calls(profile.events[event].kind) && profile.detail.stacks;
  if (grouping < (has_calls ? Grouping::call : Grouping::line)) {
    grouping = static_cast<Grouping>(raw(grouping) + 1);
    return;
  }
  bool is_past_current = grouping != Grouping::attribute;
  for (const analysis::KeyDefinition& definition : analysis::key_registry()) {
    if (!is_past_current) {
      is_past_current = definition.name == attribute->name();
      continue;
    }
    if (!is_worth_grouping_by(definition, profile, event)) continue;
    grouping = Grouping::attribute;
    attribute = analysis::Key::named(definition.name);
    return;
  }
  grouping = Grouping::function;
}

analysis::Selection RankingOptions::selection(const Profile& profile) const {
  if (zooms.empty()) return {event};
  return {event, [&profile, narrowing = zooms](const profile::Entry& entry) {
            return std::ranges::all_of(narrowing, [&](const Zoom& zoom) {
              const profile::Thread& thread = profile.threads[entry.thread];
              if (zoom.tid) return thread.tid == *zoom.tid && thread.comm == zoom.name;
              return binary_name(profile, profile.locations[entry.leaf].symbol) == zoom.name;
            });
          }};
}

analysis::Keys RankingOptions::keys(const Profile& profile) const {
  using analysis::Key;
  if (grouping == Grouping::attribute) return {*attribute};
  if (grouping == Grouping::call && is_of_heap(profile.events[event].kind)) {
    return {Key::named("call"), Key::named("caller"), Key::named("callsite")};
  }
  if (grouping == Grouping::call)
    return {Key::named("state"), Key::named("kind"), Key::named("call"), Key::named("caller")};
  if (grouping == Grouping::thread) return {Key::named("tid"), Key::named("comm")};
  analysis::Keys keys{Key::named("dso")};
  if (grouping != Grouping::binary) keys.push_back(Key::named(inlined ? "function" : "symbol"));
  if (grouping == Grouping::line) keys.push_back(Key::named("srcline"));
  return keys;
}

bool matches(std::string_view text, std::string_view search) {
  return search.empty() || lower_case(text).find(lower_case(search)) != std::string::npos;
}

std::string without_template_arguments(std::string_view name) {
  return short_name(name, "...");
}

std::string fitted_name(std::string_view name, size_t width) {
  return display_width(name) <= width ? std::string(name) : shortened(without_template_arguments(name), width);
}

Span share_span(double share) {
  return {fmt::format("{:6.2f}%", share * 100), heat_of(share)};
}

Ranking::Ranking(const Profile& profile, RankingOptions options) : profile_(&profile), options_(std::move(options)) {
  options_.weighted = options_.weighted && own_events(profile).size() > 1;
  shows_amount_ = !profile.events.empty() && is_made_of_calls(profile.events[options_.event].kind);
  is_of_heap_ = shows_amount_ && is_of_heap(profile.events[options_.event].kind);
  shows_time_ = options_.times && !shows_amount_ && !profile.events.empty() &&
                profile.events[options_.event].unit == profile::Unit::nanoseconds;
  if (!shows_amount_ && options_.grouping == Grouping::call) options_.grouping = Grouping::function;
  options_.addresses = options_.addresses && options_.grouping == Grouping::function;
  if (!shows_amount_) metrics_ = analysis::MetricColumns(profile);
  gather();
  rank();
  if (!options_.addresses) return;
  addresses_.resize(profile.functions.size());
  for (const profile::Location& location : profile.locations) {
    addresses_[location.symbol] = raw(location.link_address) - location.symbol_offset;
  }
}

void Ranking::gather() {
  const Profile& profile = *profile_;
  if (profile.events.empty()) return;
  std::vector<EventId> events;
  for (const EventId event : profile.events.ids()) {
    if (!shows_amount_ && !is_made_of_calls(profile.events[event].kind)) events.push_back(event);
  }
  const analysis::Keys keys = options_.keys(profile);
  const analysis::Breakdown table(profile,
                                  {.selection = options_.selection(profile), .keys = keys, .children = options_.total});
  whole_ = table.total();
  const analysis::SideBySide sides(profile, table, events, true);
  for (size_t index = 0; const analysis::Row& row : sides.rows()) {
    rows_.push_back(
        {.row = row, .weights = sides.weights()[index++], .identity = analysis::row_identity(profile, keys, row)});
  }
}

void Ranking::rank() {
  const std::vector<EventId> events = own_events(*profile_);
  std::erase_if(rows_, [&](const RankedRow& ranked) {
    uint64_t most_samples = ranked.row.total.samples;
    for (const EventId event : events) {
      most_samples = std::max(most_samples, ranked.weights.total[raw(event)].samples);
    }
    if (most_samples < std::max<uint64_t>(options_.least_samples, 1)) return true;
    return !matches(ranked.identity, options_.search) && !matches(label(ranked), options_.search);
  });
  if (options_.weighted) {
    const analysis::MetricColumn weight = analysis::MetricColumn::weight_of(events);
    for (RankedRow& ranked : rows_) {
      ranked.score = weight.value(ranked.weights.total).value_or(0);
    }
    std::ranges::stable_sort(rows_, std::greater(), &RankedRow::score);
  }
  if (options_.most_rows != 0 && rows_.size() > options_.most_rows) rows_.resize(options_.most_rows);
}

std::string Ranking::label(const RankedRow& ranked) const {
  const analysis::KeyValues& values = ranked.row.values;
  if (options_.grouping == Grouping::attribute) return printable(options_.attribute->text(*profile_, values));
  if (options_.grouping == Grouping::call) {
    const std::string call = analysis::Key::named("call").text(*profile_, values);
    return printable(analysis::Key::named("caller").text(*profile_, values) + (call.empty() ? "" : " > " + call));
  }
  if (options_.grouping == Grouping::thread) return printable(profile_->threads[values.thread].comm);
  if (options_.grouping == Grouping::binary) return printable(binary_name(*profile_, values.symbol));
  return fmt::format("[{}] {}", analysis::level_mark(values.level), printable(profile_->functions[values.symbol].name));
}

std::string Ranking::context(const RankedRow& ranked) const {
  if (options_.grouping == Grouping::binary || options_.grouping == Grouping::attribute) return {};
  if (options_.grouping == Grouping::call && is_of_heap_) {
    return printable(analysis::Key::named("callsite").text(*profile_, ranked.row.values));
  }
  if (options_.grouping == Grouping::call) {
    const std::string kind = analysis::Key::named("kind").text(*profile_, ranked.row.values);
    return analysis::Key::named("state").text(*profile_, ranked.row.values) + (kind.empty() ? "" : ": " + kind);
  }
  constexpr std::array keys{"dso", "dso", "tid", "srcline"};
  return printable(analysis::Key::named(keys[raw(options_.grouping)]).text(*profile_, ranked.row.values));
}

Line Ranking::figures(const RankedRow& ranked) const {
  Line line;
  if (options_.weighted) line.add(fmt::format("{:9.4g} ", ranked.score));
  if (options_.total)
    line.spans.insert(line.spans.end(), {share_span(analysis::share(ranked.row.total, whole_)), {" "}});
  line.spans.push_back(share_span(analysis::share(ranked.row.self, whole_)));
  if (shows_time_) line.add(fmt::format(" {:>9}", duration_text(ranked.row.total.period)));
  return line;
}

std::vector<const analysis::MetricColumn*> Ranking::metrics_that_fit(size_t room) const {
  constexpr size_t least_room_for_names = 31;
  std::vector<const analysis::MetricColumn*> columns;
  size_t needed = least_room_for_names;
  for (const analysis::MetricColumn* column : metrics_.overview()) {
    needed += column->width() + 1;
    if (needed <= room) columns.push_back(column);
  }
  return columns;
}

/// On the row that is heaviest by its own samples.
std::string Ranking::verdict() const {
  if (metrics_.empty() || rows_.empty()) return {};
  const RankedRow& heaviest =
      *std::ranges::min_element(rows_, analysis::heavier, [](const RankedRow& ranked) { return ranked.row.self; });
  const std::string verdict = metrics_.verdict(heaviest.weights.self);
  return verdict.empty() ? "" : fmt::format("{}: {}", without_template_arguments(label(heaviest)), printable(verdict));
}

Lines Ranking::lines(size_t first, size_t count, size_t width) const {
  constexpr std::array<std::string_view, 6> context_headings{"Binary", "", "Tid", "Line", "State", ""};
  constexpr std::array<std::string_view, 5> label_headings{"Function", "Binary", "Thread", "Function", "Caller > Call"};
  const auto room_after = [width](const std::string& text) { return width - std::min(width, display_width(text)); };
  first = std::min(first, rows_.size());
  const auto shown = std::span(rows_).subspan(first, std::min(count, rows_.size() - first));

  std::string heading = options_.weighted ? "   Weight " : "";
  heading += options_.total ? "  Total    Self" : "  Share";
  if (shows_time_) heading += "      Time";
  const CountColumns counts = shows_amount_ ? CountColumns{.headings = {is_of_heap_ ? "       Bytes" : "   Time (ms)"}}
                                            : count_columns(*profile_, options_.event, room_after(heading));
  for (const std::string& name : counts.headings) {
    heading += " " + name;
  }
  const std::vector<const analysis::MetricColumn*> metrics = metrics_that_fit(room_after(heading));
  for (const analysis::MetricColumn* column : metrics) {
    heading += " " + right_aligned(printable(column->heading()), column->width());
  }
  heading += options_.addresses ? "           Address  " : "  ";

  const std::string_view context_heading =
      is_of_heap_ && options_.grouping == Grouping::call ? "Line" : context_headings[raw(options_.grouping)];
  size_t context_width = context_heading.size();
  for (const RankedRow& ranked : shown) {
    context_width = std::max(
        context_width, std::min(display_width(context(ranked)), room_after(heading) * (metrics.empty() ? 3 : 2) / 8));
  }
  const auto context_cell = [&](std::string_view text) {
    return context_width == 0 ? "" : padded(shortened(text, context_width), context_width + 2);
  };
  heading += context_cell(context_heading);
  const size_t label_width = std::max<size_t>(room_after(heading), 8);

  Lines lines = wrapped(counts.legend, width, Tone::faint);
  std::ranges::move(wrapped(verdict(), width, Tone::plain), std::back_inserter(lines));
  if (const size_t hidden = metrics_.overview().size() - metrics.size(); hidden > 0) {
    lines.push_back(Line::of(fmt::format("A wider window shows {} more of the metrics.", hidden), Tone::faint));
  }
  const bool by_attribute = options_.grouping == Grouping::attribute;
  heading += by_attribute ? options_.attribute->heading() : label_headings[raw(options_.grouping)];
  lines.push_back(Line::of(heading, Tone::strong));
  for (const RankedRow& ranked : shown) {
    Line& line = lines.emplace_back(figures(ranked));
    if (is_of_heap_) line.add(fmt::format(" {:>12}", human_size(ranked.row.total.period)));
    if (shows_amount_ && !is_of_heap_)
      line.add(fmt::format(" {:12.1f}", static_cast<double>(ranked.row.total.period) / 1e6));
    for (size_t column = 0; column < counts.events.size(); ++column) {
      line.add(fmt::format(" {:{}}", ranked.weights.total[raw(counts.events[column])].samples,
                           display_width(counts.headings[column])));
    }
    for (const analysis::MetricColumn* column : metrics) {
      line.add(" " + right_aligned(column->text(ranked.weights.self), column->width()));
    }
    if (options_.addresses) line.add(fmt::format("  {:16x}", addresses_[ranked.row.values.symbol]), Tone::faint);
    line.add("  " + context_cell(context(ranked)), Tone::faint).add(fitted_name(label(ranked), label_width));
  }
  return lines;
}

}  // namespace scorch::tui
