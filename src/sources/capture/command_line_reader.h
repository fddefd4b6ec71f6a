#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "perf/kernel/proc.h"
#include "perf/records/event.h"
#include "sources/capture/command_line_ledger.h"
#include "sources/capture/round_queue.h"

namespace scorch::capture {

/// Reads the command line of each process soon after its exec. It has a thread of its own because a reading waits for
/// the target's memory lock, which the drain must not, and because the worker can be busy for longer than a short
/// process lives.
class CommandLineReader {
 public:
  /// Longer command lines are cut to this many bytes, and then end in "...".
  static constexpr size_t longest_text = 4096;

  /// `opened` ends with the sideband event. With `shares_rings`, its records come among the samples.
  CommandLineReader(records::EventTable opened, bool shares_rings);
  CommandLineReader(const CommandLineReader&) = delete;
  CommandLineReader& operator=(const CommandLineReader&) = delete;
  ~CommandLineReader();

  /// For a process that ran before the capture. It reads on the caller's thread, and the sideband must be enabled.
  void read_running(Pid pid);
  /// Called by the drain with each round, and the time at which it last began to read all rings. It adds the command
  /// lines that this round has shown to be sound. Their execs were all in earlier rounds.
  void exchange(Round& round, Timestamp read_at);
  /// Must come before the sideband is disabled, since no later reading could be checked. It does not wait.
  void stop();

 private:
  void run();
  /// Leaves the request open if the kernel has not set the arguments up yet. Returns whether it is settled.
  bool try_to_answer(CommandLineLedger::Request request);
  bool may_have_lost_sideband(Bytes round) const;

  records::EventTable opened_;
  bool shares_rings_;
  kernel::Proc proc_;

  /// Never held during a reading.
  std::mutex mutex_;
  std::condition_variable changed_;
  CommandLineLedger ledger_;
  bool has_new_requests_ = false;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace scorch::capture
