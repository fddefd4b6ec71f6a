#include "views/precise/table.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

namespace scorch::precise {
namespace {

struct Measure {
  std::string name;
  std::string heading;
  std::function<Cell(const Figures&)> value;
};
using Measures = std::vector<Measure>;

/// Their names, which are also the values of the key "mem", and their headings.
constexpr std::array<std::pair<const char*, const char*>, source_count> source_spellings{{
    {"l1", "L1"},
    {"fill_buffer", "LFB"},
    {"l2", "L2"},
    {"l3", "L3"},
    {"other_cache", "Peer"},
    {"dram", "DRAM"},
    {"remote", "Remote"},
    {"other", "Other"},
    {"unknown", ""},
}};

/// Absent while `known` is 0.
Measure counter(std::string name, std::string heading, uint64_t Figures::*field,
                uint64_t Figures::*known = &Figures::samples) {
  return {std::move(name), std::move(heading),
          [field, known](const Figures& figures) { return figures.*known != 0 ? Cell(figures.*field) : Cell(); }};
}

void add_latency_measures(Measures& measures, const std::string& name) {
  const auto add = [&](const std::string& prefix, std::string heading, Cell (*value)(const Latencies&)) {
    measures.push_back({prefix + name, std::move(heading), [value](const Figures& figures) {
                          return figures.latencies.count() != 0 ? value(figures.latencies) : Cell();
                        }});
  };
  add("total_", "", [](const Latencies& all) { return Cell(all.sum()); });
  add("mean_", "Mean",
      [](const Latencies& all) { return Cell(static_cast<double>(all.sum()) / static_cast<double>(all.count())); });
  add("p99_", "P99", [](const Latencies& all) { return Cell(all.percentile(99)); });
  add("max_", "", [](const Latencies& all) { return Cell(all.percentile(100)); });
}

Measures access_measures() {
  Measures measures = {counter("loads", "Loads", &Figures::loads), counter("stores", "Stores", &Figures::stores),
                       counter("misses", "Misses", &Figures::misses, &Figures::cache_lookups)};
  for (size_t index = 0; index < source_count; ++index) {
    measures.push_back({source_spellings[index].first, source_spellings[index].second,
                        [index](const Figures& figures) { return Cell(figures.sources[index]); }});
  }
  measures.push_back(counter("hitm", "HITM", &Figures::modified_hits));
  measures.push_back(counter("tlb_misses", "TLB miss", &Figures::tlb_misses));
  add_latency_measures(measures, "latency");
  return measures;
}

struct Layout {
  std::string name;
  std::string title;
  Measures measures;
};

Layout layout_of(Subject subject) {
  const Measure mispredicted = counter("mispredicted", "Mispredicted", &Figures::mispredicted, &Figures::branches);
  Layout layout;
  if (subject == Subject::accesses) {
    layout = {"accesses", "Data accesses", access_measures()};
  } else if (subject == Subject::fetches) {
    layout = {"fetches",
              "Instruction fetches",
              {counter("misses", "Icache miss", &Figures::misses, &Figures::cache_lookups),
               counter("l1_tlb_misses", "L1 ITLB miss", &Figures::l1_tlb_misses),
               counter("tlb_misses", "L2 ITLB miss", &Figures::tlb_misses)}};
    add_latency_measures(layout.measures, "latency");
  } else if (subject == Subject::ops) {
    layout = {"ops", "Ops, from tag to retire", {counter("branches", "Branches", &Figures::branches), mispredicted}};
    add_latency_measures(layout.measures, "tag_to_retire");
  } else {
    layout = {"branches", "Branches", {mispredicted}};
    add_latency_measures(layout.measures, "cycles");
  }
  layout.measures.insert(layout.measures.begin(), counter("samples", "Samples", &Figures::samples));
  if (subject != Subject::branches) layout.measures.push_back(counter("period", "", &Figures::period));
  return layout;
}

Cell plain_cell(const Gathered& gathered, const analysis::Key& key, const Place& place, SiteId site) {
  const profile::Location& location = gathered.profile.locations[gathered.locations[site]];
  const analysis::KeyValues values{place.thread, place.cpu, place.level, location.symbol, location.first_frame};
  if (const auto number = analysis::key_number(gathered.profile, key, values)) return *number;
  return analysis::key_text(gathered.profile, key, values);
}

Cell address_cell(const Place& place, uint64_t unit_bytes) {
  return place.data_address == 0 ? Cell() : RuntimeAddress{place.data_address & ~(unit_bytes - 1)};
}

Cell key_cell(const Gathered& gathered, const Key& key, const Place& place) {
  switch (key.aspect) {
    case Aspect::sample:
      return plain_cell(gathered, key.plain, place, place.site);
    case Aspect::branch_target:
      return plain_cell(gathered, key.plain, place, place.target);
    case Aspect::variable:
      return gathered.data_names[place.data].symbol;
    case Aspect::data_module:
      return gathered.data_names[place.data].module;
    case Aspect::page:
      return address_cell(place, page_bytes);
    case Aspect::cache_line:
      return address_cell(place, gathered.cache_line_bytes);
    case Aspect::operation:
      return std::string(records::name_of(place.operation));
    case Aspect::level:
      return std::string(source_spellings[raw(place.source)].first);
    case Aspect::tlb:
      return std::string(records::name_of(place.tlb));
  }
  return {};
}

/// Only accesses have data. Fetches and ops go by the other keys, or by function if no other describes code.
Keys keys_for(Subject subject, Keys keys) {
  if (subject == Subject::accesses) return keys;
  const bool dropped_some = std::erase_if(keys, std::mem_fn(&Key::describes_data)) != 0;
  if (dropped_some && std::ranges::none_of(keys, [](const Key& key) { return key.plain.describes_code(); })) {
    keys.push_back({.name = "symbol", .heading = "Symbol"});
  }
  return keys;
}

using Groups = std::map<Row, Figures>;

Table make_table(Subject subject, const Keys& keys, const Groups& groups, double least_percent) {
  std::vector<const Groups::value_type*> order;
  Figures whole;
  for (const auto& group : groups) {
    order.push_back(&group);
    whole += group.second;
  }
  const bool by_latency = subject != Subject::branches && whole.latencies.sum() != 0;
  const bool by_period = !by_latency && subject != Subject::branches && whole.period != 0;
  const auto cost = [&](const Figures& figures) {
    if (by_latency) return figures.latencies.sum();
    return by_period ? figures.period : figures.samples;
  };
  std::ranges::stable_sort(order, std::greater(),
                           [&](const auto* group) { return std::pair(cost(group->second), group->second.samples); });

  const Layout layout = layout_of(subject);
  Table table{.name = layout.name, .columns = {{"percent", "Share", Column::Role::share}}};
  table.title = fmt::format("{}: {}", layout.title, whole.samples);
  if (by_latency) table.title += fmt::format(", by share of their {} cycles", whole.latencies.sum());
  for (const Measure& measure : layout.measures) {
    table.columns.push_back({measure.name, measure.heading});
  }
  for (const Key& key : keys) {
    table.columns.push_back({key.name, key.heading, Column::Role::key});
  }

  for (const auto* group : order) {
    const double percent = 100 * static_cast<double>(cost(group->second)) / static_cast<double>(cost(whole));
    if (percent < least_percent) break;
    Row& row = table.rows.emplace_back(1, percent);
    for (const Measure& measure : layout.measures) {
      row.push_back(measure.value(group->second));
    }
    row.insert(row.end(), group->first.begin(), group->first.end());
  }
  return table;
}

}  // namespace

Report make_report(const Gathered& gathered, const Request& request, double least_percent) {
  std::map<Subject, Keys> keys;
  std::map<EventId, std::map<Subject, Groups>> groups;
  for (const auto& [place, figures] : gathered.figures) {
    const auto [entry, is_new] = keys.try_emplace(place.subject);
    if (is_new) entry->second = keys_for(place.subject, request.keys);
    Row cells;
    for (const Key& key : entry->second) {
      cells.push_back(key_cell(gathered, key, place));
    }
    groups[place.event][place.subject][std::move(cells)] += figures;
  }

  Report report{.lost_samples = gathered.profile.health.lost_samples};
  for (const auto& [id, subjects] : groups) {
    const profile::Event& event = gathered.profile.events[id];
    report.events.push_back({event.name, event.total});
    for (const auto& [subject, rows] : subjects) {
      report.events.back().tables.push_back(make_table(subject, keys[subject], rows, least_percent));
    }
  }
  if (request.mode == Mode::memory) report.shared_lines = shared_lines_of(gathered);
  return report;
}

}  // namespace scorch::precise
