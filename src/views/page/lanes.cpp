#include "views/page/lanes.h"

#include <algorithm>

#include "base/text.h"

namespace scorch::page {

Lanes::Lanes(const profile::Profile& profile) : profile_(profile) {
  for (const profile::Thread& thread : profile.threads) {
    lanes_[{thread.pid, thread.tid}] = 0;
  }
  for (uint32_t next = 0; auto& [ids, lane] : lanes_) {
    lane = next++;
  }
  for (const profile::Thread& thread : profile.threads) {
    lane_of_thread_.add(lanes_[{thread.pid, thread.tid}]);
  }

  const Timestamp first = profile.metadata.first_sample;
  origin_ = first_step_ = first - first % std::max<Nanoseconds>(profile.detail.time_step, 1);
  for (const profile::History::Run& run : profile.history.runs) {
    if (lanes_.contains({run.pid, run.tid})) origin_ = std::min(origin_, run.start);
  }
  if (!profile.attributes.has_any(profile::attribute::began_at)) return;
  const profile::AttributeSets::Column starts = profile.attributes.column(profile::attribute::began_at);
  for (const profile::Entry& entry : profile.entries) {
    origin_ = std::min(origin_, starts.find<uint64_t>(entry.attributes).value_or(origin_));
  }
}

void Lanes::write(JsonWriter& json, Pieces& pieces) const {
  json.field("origin", origin_).key("threads").begin_array();
  for (const profile::ThreadId id : profile_.threads.ids()) {
    const profile::Thread& thread = profile_.threads[id];
    json.begin_object().field("name", printable(thread.comm)).field("command", printable(thread.command_line));
    json.field("lane", of(id)).end_object();
  }
  json.end_array().key("lanes").begin_array();
  for (const auto& [ids, lane] : lanes_) {
    json.begin_object().field("pid", ids.first).field("tid", ids.second).end_object();
  }
  json.end_array();
  write_history(json, pieces);
}

void Lanes::write_history(JsonWriter& json, Pieces& pieces) const {
  std::vector<profile::History::Run> runs = profile_.history.runs;
  std::ranges::sort(runs, {}, [](const auto& run) { return std::tie(run.pid, run.tid, run.end); });
  PackedTable run_table = {"lane", "end", "length", "ran"};
  for (const profile::History::Run& run : runs) {
    const auto lane = lanes_.find({run.pid, run.tid});
    if (lane != lanes_.end()) run_table.add_row({lane->second, since_origin(run.end), run.end - run.start, run.ran});
  }
  std::move(run_table).write(json, pieces, "runs");

  PackedTable path = {"lane", "end", "length", "isGuessed"};
  for (const profile::History::PathStep& step : profile_.history.critical_path) {
    const auto lane = lanes_.find({step.pid, step.tid});
    if (lane == lanes_.end()) continue;
    const Nanoseconds end = since_origin(step.end);
    path.add_row({lane->second, end, end - since_origin(step.start), step.is_guessed ? 1U : 0U});
  }
  std::move(path).write(json, pieces, "criticalPath");

  std::vector<profile::History::HeapLevel> levels = profile_.history.heap;
  std::ranges::stable_sort(levels, {}, &profile::History::HeapLevel::pid);
  PackedTable heap = {"pid", "time", "bytes"};
  for (const profile::History::HeapLevel& level : levels) {
    heap.add_row({static_cast<uint32_t>(level.pid), since_origin(level.time), level.bytes});
  }
  std::move(heap).write(json, pieces, "heap");
}

}  // namespace scorch::page
