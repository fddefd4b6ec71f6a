#include "sources/counting/recorded_counts.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "perf/file/core_events.h"
#include "perf/records/core_part.h"
#include "sources/counting/core_kinds.h"
#include "sources/counting/ratios.h"

namespace scorch::counting {
namespace {

enum StatSetting : uint64_t { setting_aggregation = 0, setting_interval = 1, setting_scale = 2 };
/// The numbers of perf's other ways to add up counts differ between its releases.
enum StatAggregation : uint64_t { aggregation_by_cpu = 0, aggregation_global = 1 };
enum StatUpdate : uint64_t { update_unit = 0, update_scale = 1, update_cpus = 3 };
enum CpuMapForm : uint16_t { cpus_as_list = 0, cpus_as_mask = 1, cpus_as_range = 2 };

/// "Any CPU" is -1.
std::vector<int> decode_cpu_map(ByteCursor cursor) {
  std::vector<int> cpus;
  const uint16_t form = cursor.u16();
  if (form == cpus_as_list) {
    for (uint16_t count = cursor.u16(); count > 0 && cursor.ok(); --count) {
      cpus.push_back(cursor.read<int16_t>());
    }
  } else if (form == cpus_as_mask) {
    const int words = cursor.u16();
    const int bits = cursor.u16() == 8 ? 64 : 32;
    if (bits == 64) cursor.skip(4);
    for (int word = 0; word < words && cursor.ok(); ++word) {
      for (uint64_t mask = bits == 64 ? cursor.u64() : cursor.u32(); mask != 0; mask &= mask - 1) {
        cpus.push_back(word * bits + std::countr_zero(mask));
      }
    }
  } else if (form == cpus_as_range) {
    if (cursor.u8() != 0) cpus.push_back(-1);
    cursor.skip(1);
    const int first = cursor.u16();
    for (int cpu = first, last = cursor.u16(); cpu <= last; ++cpu) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

class CountReplay {
 public:
  CountReplay(const perfdata::Reader& reader, StatWriter& writer, bool merge)
      : reader_(reader), writer_(writer), merge_(merge) {}

  void add(records::RecordView record) {
    ByteCursor body(record.body());
    if (record.type() == records::RecordType::stat_config) take_settings(body);
    if (record.type() == records::RecordType::cpu_map) cpus_ = decode_cpu_map(body);
    if (record.type() == records::RecordType::event_update) take_update(body);
    if (record.type() == records::RecordType::stat) take_count(body);
    if (record.type() == records::RecordType::stat_round) finish_round(body);
  }

  bool has_written() const { return has_written_; }

  std::vector<std::string> warnings() const {
    std::vector<std::string> warnings = reader_.warnings();
    if (aggregation_ != aggregation_by_cpu && aggregation_ != aggregation_global) {
      warnings.emplace_back(
          "the counts were recorded by thread, core or socket, and are shown added up. `perf stat report` keeps them "
          "apart.");
    }
    if (has_bad_counts_) warnings.emplace_back("some counts are damaged or belong to no event, and were left out.");
    return warnings;
  }

 private:
  struct Details {
    std::string unit;
    double scale = 1;
    /// Empty unless the event has CPUs of its own, as that of an uncore PMU does.
    std::vector<int> cpus;
  };
  /// An event, and positions in the lists of CPUs and of threads.
  using Place = std::tuple<EventId, uint32_t, uint32_t>;
  using Sums = std::map<EventId, std::map<int, Count>>;

  const records::EventTable& events() const { return reader_.header().events; }

  void take_settings(ByteCursor body) {
    for (ByteCursor pairs(body.items(body.u64(), 16)); !pairs.at_end();) {
      const uint64_t setting = pairs.u64();
      const uint64_t value = pairs.u64();
      if (setting == setting_aggregation) aggregation_ = value;
      if (setting == setting_interval) has_intervals_ = value != 0;
      if (setting == setting_scale) scales_ = value != 0;
    }
  }

  void take_update(ByteCursor body) {
    const uint64_t kind = body.u64();
    const std::optional<EventId> event = events().owner_of_id(body.u64());
    if (!event) return;
    Details& details = details_[*event];
    if (kind == update_unit) details.unit = text_before_nul(body.rest());
    if (kind == update_cpus) details.cpus = decode_cpu_map(body);
    if (kind == update_scale) {
      const auto scale = body.read<double>();
      if (std::isfinite(scale) && scale > 0) details.scale = scale;
    }
  }

  void take_count(ByteCursor body) {
    const std::optional<EventId> event = events().owner_of_id(body.u64());
    const Place place{event.value_or(EventId{}), body.u32(), body.u32()};
    const Count count{.raw = body.u64(), .enabled = body.u64(), .running = body.u64()};
    if (event && body.ok()) {
      round_[place] = count;
    } else {
      has_bad_counts_ = true;
    }
  }

  /// By event and CPU. The file has totals since the start, also for an interval.
  Sums take_sums() {
    Sums sums;
    for (const auto& [place, total] : std::exchange(round_, {})) {
      const auto [event, cpu_position, thread_position] = place;
      const std::vector<int>& cpus = details_[event].cpus.empty() ? cpus_ : details_[event].cpus;
      const int cpu = aggregation_ == aggregation_by_cpu && cpu_position < cpus.size() ? cpus[cpu_position] : -1;
      sums[event][cpu] += has_intervals_ ? total - std::exchange(earlier_[place], total) : total;
    }
    return sums;
  }

  CounterLine line_of(EventId event, int cpu, const Count& count) {
    const Details& details = details_[event];
    CounterLine line{
        .event = events()[event].name, .attr = records::without_extended_type(events()[event].attr), .count = count};
    line.scope.cpu = cpu;
    // perf scales clocks to milliseconds, which the writers do themselves.
    const double scale = line.is_clock() ? 1 : details.scale;
    line.unit = line.is_clock() ? "ns" : details.unit;
    line.is_fractional = scale != 1;
    if (const auto scaled = count.scaled())
      line.value = static_cast<long double>(scales_ ? *scaled : count.raw) * scale;
    return line;
  }

  /// perf follows a thread on any CPU, so each part was enabled on the other kinds of core too.
  void share_time_of_threads(const perfdata::CoreEvent& sum, Sums& sums) const {
    if (!sum.is_sum || std::ranges::count(cpus_, -1) == 0) return;
    std::vector<Count*> parts;
    for (const perfdata::CoreEvent::Part& part : sum.parts) {
      for (auto& [cpu, count] : sums[part.event]) {
        if (count.enabled > 0) parts.push_back(&count);
      }
    }
    if (parts.size() == sum.parts.size()) share_enabled_time(parts);
  }

  static void add_parts_to_first(const perfdata::CoreEvent& sum, Sums& sums) {
    for (const perfdata::CoreEvent::Part& part : std::span(sum.parts).subspan(1)) {
      for (const auto& [cpu, count] : sums[part.event]) {
        sums[sum.parts.front().event][cpu] += count;
      }
      sums.erase(part.event);
    }
  }

  std::vector<CounterLine> take_lines() {
    Sums sums = take_sums();
    for (uint32_t position = 0; position < events().size(); ++position) {
      sums[EventId{position}];
    }
    std::map<EventId, std::string> names;
    std::map<EventId, std::string> pmus;
    for (const perfdata::CoreEvent& sum : perfdata::find_core_events(reader_.header())) {
      share_time_of_threads(sum, sums);
      // A sum without one of its parts would pass for the whole.
      const auto was_opened = [&](const perfdata::CoreEvent::Part& part) { return !sums[part.event].empty(); };
      if (merge_ && sum.is_sum && std::ranges::all_of(sum.parts, was_opened)) {
        add_parts_to_first(sum, sums);
        names[sum.parts.front().event] = sum.name;
        continue;
      }
      for (const perfdata::CoreEvent::Part& part : sum.parts) {
        pmus[part.event] = part.pmu;
      }
    }

    std::vector<CounterLine> lines;
    for (auto& [event, counts] : sums) {
      if (counts.empty()) counts[-1];
      for (const auto& [cpu, count] : counts) {
        CounterLine& line = lines.emplace_back(line_of(event, cpu, count));
        if (names.contains(event)) line.event = names[event];
        line.core_pmu = pmus[event];
      }
    }
    return lines;
  }

  void finish_round(ByteCursor body) {
    body.skip(8);  // Whether it is the last round.
    CounterTable table{.elapsed = body.u64()};
    if (round_.empty()) return;
    if (has_intervals_) table.interval = table.elapsed - std::min(table.elapsed, last_round_time_);
    last_round_time_ = table.elapsed;

    table.lines = take_lines();
    add_ratios(table);
    writer_.write_table(table, warnings());
    has_written_ = true;
  }

  const perfdata::Reader& reader_;
  StatWriter& writer_;
  bool merge_;
  uint64_t aggregation_ = aggregation_global;
  bool has_intervals_ = false;
  bool scales_ = true;
  std::vector<int> cpus_;
  std::map<EventId, Details> details_;
  std::map<Place, Count> round_;
  std::map<Place, Count> earlier_;
  Nanoseconds last_round_time_ = 0;
  bool has_written_ = false;
  bool has_bad_counts_ = false;
};

}  // namespace

Result<std::vector<std::string>> write_recorded_counts(perfdata::Reader& reader, StatWriter& writer, bool merge) {
  CountReplay replay(reader, writer, merge);
  for (;;) {
    SCORCH_ASSIGN(const std::optional<records::Chunk> chunk, reader.next_chunk());
    if (!chunk) break;
    for (const records::RecordView record : records::RecordRange(chunk->bytes)) {
      replay.add(record);
    }
  }
  if (!replay.has_written()) return fail("`perf stat record` ended before it had written its counts. Run it again");
  return replay.warnings();
}

}  // namespace scorch::counting
