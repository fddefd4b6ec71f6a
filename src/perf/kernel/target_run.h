#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <memory>
#include <optional>

#include "perf/kernel/raised_limits.h"
#include "perf/kernel/target.h"

namespace scorch::kernel {

/// The status of `record` and `stat` when their command could not be run: 127 if it was not found, otherwise 126.
int launch_failure_status(const Error& error);

struct LaunchOptions {
  /// For when standard output carries our own data.
  bool stdout_to_stderr = false;
  /// For when we draw on the terminal: the command gets /dev/null for each standard stream that is one.
  bool away_from_terminal = false;
  /// When `finish` has to end the command, whatever it leaves running gets SIGTERM too.
  bool end_descendants = false;
  /// Names and values, which replace those of our own environment.
  std::vector<std::pair<std::string, std::string>> environment;
  /// Tells the user that `finish` is waiting for the command, or has killed it.
  std::function<void(const std::string&)> say;
};

/// One run of a target: its command, if it has one, and whatever ends the run. The order of calls is `prepare`, open
/// the events, `start`, `wait` until it ends, read the events, `finish`. All but `request_stop` on one thread.
///
/// While it lives, SIGINT, SIGTERM and SIGHUP end the run instead of the process. For that, `prepare` must come before
/// any other thread is started. The limits on descriptors and locked memory are raised too, but not for the command.
class TargetRun {
 public:
  enum class Ending : uint8_t { command_exited, target_gone, time_up, signal, requested };
  using Clock = std::chrono::steady_clock;

  /// Forks the command, which then waits before its exec.
  static Result<std::unique_ptr<TargetRun>> prepare(const Target& target, const LaunchOptions& options = {});
  TargetRun(const TargetRun&) = delete;
  TargetRun& operator=(const TargetRun&) = delete;
  ~TargetRun();

  /// -1 without a command.
  Pid command_pid() const { return command_pid_; }

  /// Lets the command exec and starts the clock. See `launch_failure_status` for its error.
  Result<> start();

  /// Nothing if the run goes on at `deadline`, or if `wake_descriptor` has become readable.
  std::optional<Ending> wait(Clock::time_point deadline = Clock::time_point::max(), int wake_descriptor = -1);
  /// From any thread.
  void request_stop();

  /// Asks a command that still runs to end, and gives it time to save its work; another signal cuts that short.
  /// Returns the status to exit with: the command's own, or 128 plus its signal.
  /// It is 0 without a command, and for one that was ended because the time was up or the target had gone.
  int finish();

  /// Since `start`, up to the ending.
  Nanoseconds elapsed() const;
  /// Of the command and the children that it waited for, once it has exited.
  Nanoseconds user_time() const { return user_time_; }
  Nanoseconds system_time() const { return system_time_; }

 private:
  explicit TargetRun(Target target) : target_(std::move(target)) {}

  Result<> catch_signals();
  Result<> fork_command();
  bool reap_command(int wait_flags);
  void read_signals();
  std::optional<Ending> find_ending();
  bool target_is_alive();
  bool command_ignores(int signal) const;
  void signal_command(int signal) const;
  enum class Wait : uint8_t { exited, timed_out, interrupted };
  Wait wait_for_command(std::chrono::milliseconds patience);
  void end_command();

  RaisedLimits limits_;
  Target target_;
  sigset_t earlier_mask_{};
  FileDescriptor signals_;
  FileDescriptor stop_requests_;
  /// A socket to the waiting command: a byte lets it go, and it answers only if its exec fails.
  FileDescriptor gate_;
  Pid command_pid_ = -1;
  LaunchOptions options_;
  /// With `with_children`: the descendants that ran at the start, and have not been seen to exit.
  std::vector<Pid> children_;
  std::optional<int> command_status_;
  int last_signal_ = 0;
  /// The terminal signals the whole foreground group, so a command that is still in it has had it too.
  bool signal_from_terminal_ = false;
  std::optional<Ending> ending_;
  Clock::time_point started_;
  Clock::time_point ended_;
  Nanoseconds user_time_ = 0;
  Nanoseconds system_time_ = 0;
};

}  // namespace scorch::kernel
