#pragma once

#include "sources/bpf/shared.h"
#include "sources/capture/time_window.h"
#include "sources/capture/transform.h"
#include "sources/waits/switch_tracker.h"

namespace scorch::capture {

/// Turns what the events of `wait_plan.h` bring into the samples of `off-cpu` and `runnable`.
class WaitTransform final : public Transform {
 public:
  struct Setup {
    /// The messages of the BPF program come in place of switch records.
    bool uses_bpf = false;
    /// Without BPF, the kernel takes stacks at switches.
    bool samples_switches = false;
    /// Null if there is none. It must outlive the transform.
    const TimeWindow* window = nullptr;
    /// A command, which is no part of the recording until its exec.
    std::optional<Pid> entering_pid;
    /// See `CaptureOptions`.
    Nanoseconds long_wait = 0;
    waits::KernelNames kernel_names = [](uint64_t) { return std::string_view(); };
  };

  /// `delivered` has both events.
  WaitTransform(const records::EventTable& delivered, Setup setup);

  void add_sample(EventId event, const records::Sample& sample, SampleSink& next) override;
  bool take_record(EventId event, records::RecordView record, SampleSink& next) override;
  /// Reports the waits that are still going on, as far as `now`. They then go on from there.
  void flush(Timestamp now, SampleSink& next) override;
  void finish(Timestamp end, SampleSink& next) override;
  void add_to(CaptureStats& stats) const override;

 private:
  struct Output {
    EventId event{};
    uint64_t id = 0;
  };

  static Output output_of(const records::EventTable& delivered, records::EventKind kind);
  Timestamp start() const { return setup_.window != nullptr ? setup_.window->start() : 0; }
  /// False if the recording had not begun by then.
  bool move_to(Timestamp time, SampleSink& next);
  scorch_wait as_sighted(Pid tid, scorch_wait wait) const;
  void take_message(const scorch_wait_message& message, const records::Sample& sample);
  void deliver(records::EventKind kind, records::Sample& sample);

  Setup setup_;
  Output blocked_;
  Output runnable_;
  waits::WaitJoiner joiner_;
  waits::SwitchTracker tracker_;
  SampleSink* next_ = nullptr;
  bool has_begun_ = false;
  uint64_t long_waits_ = 0;
  Pid latest_long_waiter_ = 0;
};

}  // namespace scorch::capture
