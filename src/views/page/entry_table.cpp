#include "views/page/entry_table.h"

#include <algorithm>
#include <boost/sort/spinsort/spinsort.hpp>

#include "model/analysis/costs.h"

namespace scorch::page {
namespace {

namespace attribute = profile::attribute;

/// The numbers are those of `STATES` in web/logic/profile.js.
enum class EntryState : uint8_t { sampled = 0, runnable = 1, blocked = 2 };

/// What only an entry of waits has.
struct WaitCells {
  Nanoseconds length = 0;
  EntryState state = EntryState::sampled;
  /// It stands for many short waits, which lie somewhere in its length.
  bool is_many = false;
  /// The number of a string.
  uint32_t kind = 0;
  uint64_t waiter_tid = 0;

  auto operator<=>(const WaitCells&) const = default;
};

struct EntryRow {
  uint32_t series = 0;
  Nanoseconds time = 0;
  uint32_t thread = 0;
  uint32_t node = 0;
};

PackedTable empty_entry_table() {
  return {"series", "thread", "time",  "node",   "samples", "cost",
          "grain",  "length", "state", "isMany", "kind",    "waiter"};
}

void add_entry_row(PackedTable& table, const EntryRow& row, profile::Weight weight, uint64_t grain,
                   const WaitCells& wait) {
  table.add_row({row.series, row.thread, row.time, row.node, weight.samples, weight.period, grain, wait.length,
                 raw(wait.state), wait.is_many ? 1U : 0U, wait.kind, wait.waiter_tid});
}

class WaitReader {
 public:
  explicit WaitReader(const profile::Profile& profile) : profile_(profile) {}

  std::optional<Timestamp> end_of(const profile::Entry& entry) const { return ends_.find<uint64_t>(entry.attributes); }
  std::string_view kind_of(const profile::Entry& entry) const { return kinds_.text(entry.attributes); }

  /// All but the kind, whose number must not depend on the order of the entries.
  WaitCells cells_of(const profile::Entry& entry) const {
    const std::optional<Timestamp> end = end_of(entry);
    if (!end) return {};
    return {.length = *end - starts_.find<uint64_t>(entry.attributes).value_or(*end),
            .state = states_.text(entry.attributes) == attribute::blocked ? EntryState::blocked : EntryState::runnable,
            .is_many = !profile_.measure(entry, profile::Measure::duration),
            .waiter_tid = waiters_.find<uint64_t>(entry.attributes).value_or(0)};
  }

 private:
  using Column = profile::AttributeSets::Column;

  const profile::Profile& profile_;
  Column starts_ = profile_.attributes.column(attribute::began_at);
  Column ends_ = profile_.attributes.column(attribute::ended_at);
  Column states_ = profile_.attributes.column(attribute::state);
  Column kinds_ = profile_.attributes.column(attribute::wait_kind);
  Column waiters_ = profile_.attributes.column(attribute::waiter_tid);
};

struct PlacedEntry {
  /// Of a wait, its end.
  Nanoseconds time = 0;
  uint32_t series = 0;
  uint32_t lane = 0;
  /// Indexes `Profile::entries`.
  uint32_t entry = 0;

  auto place() const { return std::tie(series, lane, time); }
};

std::vector<PlacedEntry> order_entries(const profile::Profile& profile, const Lanes& lanes, const WaitReader& waits) {
  std::vector<PlacedEntry> order;
  order.reserve(profile.entries.size());
  for (uint32_t index = 0; index < profile.entries.size(); ++index) {
    const profile::Entry& entry = profile.entries[index];
    const std::optional<Timestamp> end = waits.end_of(entry);
    order.push_back(
        {end ? lanes.since_origin(*end) : lanes.time_of(entry), raw(entry.event), lanes.of(entry.thread), index});
  }
  // Each worker's entries are mostly in time order already, which this sort turns to account.
  boost::sort::spinsort(order.begin(), order.end(),
                        [](const PlacedEntry& left, const PlacedEntry& right) { return left.place() < right.place(); });
  return order;
}

}  // namespace

PackedTable tabulate_entries(const profile::Profile& profile, const Lanes& lanes, std::span<const uint32_t> nodes,
                             SiteTable& names) {
  const WaitReader waits(profile);
  std::vector<PlacedEntry> order = order_entries(profile, lanes, waits);
  const auto stack_of = [&](const PlacedEntry& placed) {
    return std::pair(raw(profile.entries[placed.entry].thread), nodes[placed.entry]);
  };
  const auto wait_of = [&](const PlacedEntry& placed) {
    const profile::Entry& entry = profile.entries[placed.entry];
    return std::pair(waits.cells_of(entry), waits.kind_of(entry));
  };
  const auto precedes = [&](const PlacedEntry& left, const PlacedEntry& right) {
    return stack_of(left) != stack_of(right) ? stack_of(left) < stack_of(right) : wait_of(left) < wait_of(right);
  };

  PackedTable table = empty_entry_table();
  for (auto next = order.begin(); next != order.end();) {
    const auto end_of_moment =
        std::find_if(next, order.end(), [&](const PlacedEntry& other) { return other.place() != next->place(); });
    std::sort(next, end_of_moment, precedes);
    while (next != end_of_moment) {
      const PlacedEntry& first = *next;
      profile::Weight weight = profile.entries[first.entry].weight;
      for (++next; next != end_of_moment && !precedes(first, *next); ++next) {
        weight += profile.entries[next->entry].weight;
      }
      auto [cells, kind] = wait_of(first);
      if (!kind.empty()) cells.kind = names.number_of(kind);
      const auto [thread, node] = stack_of(first);
      add_entry_row(table, {first.series, first.time, thread, node}, weight, 0, cells);
    }
  }
  return table;
}

PackedTable tabulate_comparison(const ComparedEntries& before, const ComparedEntries& after) {
  PackedTable table = empty_entry_table();
  for (const ComparedEntries* side : {&before, &after}) {
    std::vector<std::pair<uint32_t, const profile::Entry*>> order;
    for (size_t index = 0; index < side->profile.entries.size(); ++index) {
      const profile::Entry& entry = side->profile.entries[index];
      if (entry.event == side->event) order.emplace_back(side->nodes[index], &entry);
    }
    std::ranges::sort(order);
    for (auto next = order.begin(); next != order.end();) {
      const uint32_t node = next->first;
      profile::Weight weight;
      __uint128_t squares = 0;
      for (; next != order.end() && next->first == node; ++next) {
        weight += next->second->weight;
        squares += analysis::cost_of(side->profile, *next->second).squares;
      }
      // The sum of the squared periods needs 128 bits. Divided by the sum of the periods it fits 64, and the page
      // multiplies it back.
      const auto grain = static_cast<uint64_t>(squares / std::max({weight.period, weight.samples, uint64_t{1}}));
      add_entry_row(table, {.series = side == &after ? 1U : 0U, .node = node}, weight, grain, {});
    }
  }
  return table;
}

}  // namespace scorch::page
