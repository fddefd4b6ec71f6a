#include "views/export/firefox.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "base/json_writer.h"
#include "views/export/firefox_tables.h"

namespace scorch::exports {
namespace {

constexpr int firefox_processed_version = 56;
constexpr int firefox_gecko_version = 31;

double in_milliseconds(Nanoseconds time) {
  return static_cast<double>(time) / 1e6;
}

/// A thread's entries in time order, under whatever names it had.
using FirefoxTrack = std::vector<const profile::Entry*>;

std::vector<FirefoxTrack> gather_tracks(const profile::Profile& profile, EventId event) {
  std::map<std::tuple<Pid, Pid, std::string_view>, FirefoxTrack> by_thread;
  for (const profile::Entry& entry : profile.entries) {
    if (entry.event != event) continue;
    const profile::Thread& thread = profile.threads[entry.thread];
    by_thread[{thread.pid, thread.tid, thread.tid < 0 ? thread.comm : ""}].push_back(&entry);
  }
  std::vector<FirefoxTrack> tracks;
  for (auto& [thread, track] : by_thread) {
    std::ranges::stable_sort(track, {}, &profile::Entry::time);
    tracks.push_back(std::move(track));
  }
  return tracks;
}

class FirefoxWriter {
 public:
  FirefoxWriter(Output& output, const profile::Profile& profile, EventId event)
      : json_(output), profile_(profile), event_(profile.events[event]), tracks_(gather_tracks(profile, event)) {
    mean_period_ = event_.total.period / std::max<uint64_t>(event_.total.samples, 1);
    periods_vary_ = is_of_heap(event_.kind) || std::ranges::any_of(profile.entries, [&](const profile::Entry& entry) {
                      return entry.event == event && entry.weight.period != entry.weight.samples * mean_period_;
                    });
    for (const FirefoxTrack& track : tracks_) {
      const profile::Thread& thread = profile.threads[track.back()->thread];
      if (thread.pid == thread.tid && thread.pid >= 0) process_names_[thread.pid] = thread.comm;
    }
  }

  void write() {
    json_.begin_object();
    write_meta();
    json_.key("threads").begin_array();
    for (const FirefoxTrack& track : tracks_) {
      write_thread(track);
    }
    json_.end_array();
    write_libraries();
    json_.key("shared").begin_object();
    write_column(json_, "stringArray", shared_.strings.values(), [](std::string_view text) { return text; });
    json_.end_object().end_object().end_line();
  }

 private:
  bool is_time() const { return event_.unit == profile::Unit::nanoseconds; }

  /// The profiler draws `threadCPUDelta` as CPU use, which blocked time and counts of faults are not.
  bool measures_cpu_use() const {
    return event_.kind == profile::EventKind::cpu_time || (event_.sampling && event_.sampling->counts_cycles);
  }

  /// The time between samples of a busy thread. The profiler draws each sample that wide.
  Nanoseconds sampling_interval() const {
    const profile::Sampling sampling = event_.sampling.value_or(profile::Sampling());
    const bool is_clock = event_.kind == profile::EventKind::cpu_time;
    // Without varying periods the profiler takes a sample to last one interval, so that must be the period.
    if (is_time() && !periods_vary_ && mean_period_ > 0) return mean_period_;
    if (!has_waits(event_.kind) && sampling.frequency > 0) {
      return std::max<Nanoseconds>(1'000'000'000 / sampling.frequency, 1);
    }
    if (is_clock && sampling.period > 0) return sampling.period;
    return is_clock && mean_period_ > 0 ? mean_period_ : 1'000'000;
  }

  void write_meta() {
    const profile::Metadata& metadata = profile_.metadata;
    json_.key("meta").begin_object();
    json_.field("version", firefox_gecko_version).field("preprocessedProfileVersion", firefox_processed_version);
    json_.field("product", event_.name).field("importedFrom", "scorch").field("processType", 0);
    json_.field("arguments", fmt::format("{}", fmt::join(metadata.command_line, " ")));
    json_.field("oscpu", "Linux " + metadata.os_release).field("CPUName", metadata.cpu_description);
    json_.field("interval", in_milliseconds(sampling_interval()))
        .field("startTime", in_milliseconds(metadata.wall_time.value_or(0)));
    json_.field("stackwalk", event_.has_stacks ? 1 : 0)
        .field("symbolicated", true)
        .field("symbolicationNotSupported", true);
    json_.field("usesOnlyOneStackType", true).field("sourceCodeIsNotOnSearchfox", true);
    json_.key("markerSchema").begin_array().end_array();
    if (measures_cpu_use()) {
      json_.key("sampleUnits").begin_object().field("time", "ms").field("eventDelay", "ms");
      json_.field("threadCPUDelta", is_time() ? "ns" : "variable CPU cycles").end_object();
    }
    write_firefox_categories(json_);
    json_.end_object();
  }

  void write_thread(const FirefoxTrack& track) {
    const profile::Thread& thread = profile_.threads[track.back()->thread];
    json_.begin_object().field("name", thread.comm).field("isMainThread", thread.pid == thread.tid && thread.pid >= 0);
    json_.field("pid", std::to_string(thread.pid));
    // The profiler needs them distinct, which they are not across hosts or after reuse.
    const uint32_t earlier = uses_of_tid_[thread.tid]++;
    json_.field("tid", earlier == 0 ? std::to_string(thread.tid) : fmt::format("{}.{}", thread.tid, earlier));
    json_.field("processName", process_names_.try_emplace(thread.pid, thread.comm).first->second);
    json_.field("processType", "default").field("processStartupTime", 0).key("processShutdownTime").null();
    json_.field("registerTime", in_milliseconds(track.front()->time)).key("unregisterTime").null();
    json_.key("pausedRanges").begin_array().end_array().key("markers").begin_object().field("length", 0);
    for (const char* column : {"data", "name", "startTime", "endTime", "phase", "category"}) {
      json_.key(column).begin_array().end_array();
    }
    json_.end_object();

    FirefoxTables tables(profile_, shared_);
    write_samples(track, tables);
    tables.write(json_);
    json_.end_object();
  }

  /// Where periods vary, they are the weights: only so do the shares agree with a report's.
  void write_samples(const FirefoxTrack& track, FirefoxTables& tables) {
    using Sample = const profile::Entry*;
    const bool in_time = periods_vary_ && is_time();
    json_.key("samples").begin_object().field("length", track.size());
    json_.field("weightType", in_time ? "tracing-ms" : is_of_heap(event_.kind) ? "bytes" : "samples");
    write_column(json_, "stack", track, [&](Sample entry) { return tables.stack_of(*entry); });
    write_column(json_, "time", track, [](Sample entry) { return in_milliseconds(entry->time); });
    if (measures_cpu_use()) {
      write_column(json_, "threadCPUDelta", track, [](Sample entry) { return entry->weight.period; });
    }
    if (in_time) {
      write_column(json_, "weight", track, [](Sample entry) { return in_milliseconds(entry->weight.period); });
    } else {
      write_column(json_, "weight", track,
                   [&](Sample entry) { return periods_vary_ ? entry->weight.period : entry->weight.samples; });
    }
    json_.end_object();
  }

  void write_libraries() {
    constexpr std::array architectures = {"", "x86_64", "aarch64"};
    json_.key("libs").begin_array();
    for (const ModuleId id : shared_.libraries.values()) {
      const Module& module = profile_.modules[id];
      json_.begin_object().field("name", module.name).field("path", module.path);
      json_.field("debugName", module.name).field("debugPath", module.path);
      json_.field("arch", architectures.at(raw(profile_.metadata.architecture)));
      json_.field("breakpadId", breakpad_id(module.build_id)).field("codeId", module.build_id.hex()).end_object();
    }
    json_.end_array();
  }

  /// The first 16 bytes read as a little-endian GUID, and an age of 0.
  static std::string breakpad_id(const BuildId& id) {
    constexpr std::array<size_t, 16> order = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    std::string text;
    for (const size_t index : order) {
      text += fmt::format("{:02X}", index < id.bytes().size() ? id.bytes()[index] : 0);
    }
    return text + '0';
  }

  JsonWriter json_;
  const profile::Profile& profile_;
  const profile::Event& event_;
  std::vector<FirefoxTrack> tracks_;
  uint64_t mean_period_ = 0;
  bool periods_vary_ = false;
  std::map<Pid, std::string_view> process_names_;
  std::map<Pid, uint32_t> uses_of_tid_;
  FirefoxShared shared_;
};

}  // namespace

void write_firefox(Output& output, const profile::Profile& profile, EventId event) {
  FirefoxWriter(output, profile, event).write();
}

}  // namespace scorch::exports
