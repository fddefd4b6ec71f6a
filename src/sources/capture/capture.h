// The live pipeline behind record, top and pmcstat:
//
//   drain thread:  sample sources -> bounded queue
//   worker thread: order by time -> follow processes -> assemble stacks -> transforms -> sink
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "perf/records/event.h"
#include "sources/capture/options.h"
#include "sources/capture/ring_budget.h"
#include "sources/capture/stats.h"

namespace scorch::store {
class BinaryStore;
}

namespace scorch::capture {

/// The order of calls, all on one thread: `TargetRun::prepare`, `open`, `start`, `TargetRun::start`, wait, `stop`.
class Capture {
 public:
  /// Called on the worker thread between records, once for each `CaptureOptions::batch_time`.
  using OnTick = std::function<void(const CaptureStats&)>;

  /// Opens the events, settling for less where the kernel allows no more. `command_pid` is that of the prepared run.
  static Result<Capture> open(CaptureOptions options, Pid command_pid);
  Capture(Capture&&) noexcept;
  ~Capture();

  /// These describe the records that the sink gets.
  const records::EventTable& events() const;
  /// The same events as they were opened.
  const std::vector<kernel::EventSpec>& specs() const;
  /// The largest stack that is copied whole, in bytes; 0 without DWARF stacks.
  uint32_t stack_size() const;
  /// Whether the BPF program runs on samples. The error is a few words on why not, or empty if it was not needed.
  Result<> bpf_use() const;

  /// How to get rings that hold the largest stacks, where `stack_size` is less; and ones that hold more samples.
  const RingAdvice& stack_advice() const;
  const RingAdvice& loss_advice() const;

  /// One line on what it chose, such as "cpu-clock at 999 Hz, kernel and user, DWARF stacks, with BPF".
  std::string describe() const;
  /// What falls short of what was asked for, each with the fix.
  const std::vector<std::string>& warnings() const;

  /// `sink` gets records in time order, stacks unwound, and first of all those for the kernel and for what already
  /// runs. These first ones come on this thread, the rest on the worker's. `binaries` gets hold of each mapped file.
  /// Both must last until `stop`.
  Result<> start(records::RecordSink& sink, store::BinaryStore& binaries, OnTick on_tick = {});

  /// Only from `OnTick`. Sends the sink the part of each wait that has passed, so that a file which ends now holds it.
  void cut_waits();
  /// Only from `OnTick`. Gives `other` the kernel, the threads and the mappings as they are now, so that with the
  /// records that follow it has a recording of its own.
  void restate(records::RecordSink& other) const;
  /// Only from `OnTick`. Forgets the processes that have exited, and holds mapped files in `binaries` in place of the
  /// earlier store.
  void renew(store::BinaryStore& binaries);

  /// Stops sampling and delivers all that is under way. Nothing is delivered from after the target's duration.
  CaptureStats stop();

 private:
  struct State;
  explicit Capture(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace scorch::capture
