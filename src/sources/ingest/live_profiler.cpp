#include "sources/ingest/live_profiler.h"

#include <cerrno>
#include <csignal>
#include <mutex>

#include "perf/records/sideband.h"
#include "sources/ingest/assemble.h"
#include "sources/ingest/core_kinds.h"
#include "sources/ingest/ordered_counter.h"
#include "sources/ingest/stored_metrics.h"

namespace scorch::ingest {

struct LiveProfiler::State {
  State(perfdata::Header given_header, const ReadOptions& options)
      : header(std::move(given_header)), workspace(options, header), sequencer(workspace.machine) {}

  void note_exit(records::RecordView record) {
    const std::optional<records::Task> task = records::parse_task(record);
    if (task && task->pid == task->tid) gone.push_back(task->pid);
  }

  perfdata::Header header;
  Workspace workspace;
  SampleSequencer sequencer;
  /// Processes whose first thread left during the last stretch.
  std::vector<Pid> gone;
  ByteBuffer counting;

  std::mutex mutex;
  ByteBuffer arriving;
};

LiveProfiler::LiveProfiler(perfdata::Header header, ReadOptions options) {
  options.path.clear();
  state_ = std::make_unique<State>(std::move(header), options);
  size_t known = 0;
  learn_build_ids(state_->workspace.machine, state_->header, known);
}

LiveProfiler::~LiveProfiler() = default;

void LiveProfiler::add(records::RecordView record) {
  const std::lock_guard lock(state_->mutex);
  ByteWriter(state_->arriving).bytes(record.bytes());
}

profile::Profile LiveProfiler::take(const profile::Detail& detail) {
  State& state = *state_;
  state.counting.clear();
  {
    const std::lock_guard lock(state.mutex);
    std::swap(state.counting, state.arriving);
  }
  for (const Pid pid : std::exchange(state.gone, {})) {
    if (kill(pid, 0) != 0 && errno == ESRCH) state.workspace.symbolizer.forget_process(pid);
  }
  state.workspace.symbolizer.refresh();

  const records::EventTable& events = state.header.events;
  // Only the options for wakers and the critical path can fail, and a live view has neither.
  const CountingPlan plan{
      .header = state.header, .detail = detail, .waits = WaitEvents::choose(events, detail, {}).value_or(std::nullopt)};
  OrderedCounter counter(state.workspace, plan, state.sequencer);
  Timestamp latest = 0;
  for (const records::RecordView record : records::RecordRange(state.counting)) {
    if (!record.from_kernel() && !records::is_runtime_code(record)) continue;
    const Timestamp time = events.time_of(record).value_or(0);
    latest = std::max(latest, time);
    if (record.type() == records::RecordType::exit) state.note_exit(record);
    counter.add({record, events, time});
  }
  if (latest > 0) state.workspace.machine.forget_before(latest);

  CountedRecording counted = std::move(counter).finish().value_or(CountedRecording());
  profile::Profile profile = assemble_profile(std::move(counted.counts), plan, state.workspace);
  counted.tally.add_to(profile.health);
  add_up_core_kinds(state.header, {}, profile);
  add_stored_metrics(state.header, profile);
  return profile;
}

store::BinaryStore& LiveProfiler::binaries() {
  return *state_->workspace.binaries;
}

symbols::Symbolizer& LiveProfiler::symbolizer() {
  return state_->workspace.symbolizer;
}

}  // namespace scorch::ingest
