#include "perf/kernel/target_run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.h"
#include "perf/kernel/proc.h"

namespace scorch::kernel {
namespace {

using std::chrono::milliseconds;

/// Nothing tells us when a process that is not our child exits.
constexpr milliseconds liveness_interval{100};

// How long a command gets to exit before it is sent a harder signal.
constexpr milliseconds unlimited_patience = std::chrono::hours(24 * 365);
constexpr milliseconds patience_for_saving{30'000};
/// A program may ignore SIGTERM only for as long as it does something that must not be cut short.
constexpr milliseconds patience_if_sigterm_is_ignored{10'000};
constexpr milliseconds short_patience{2000};
/// Most commands exit at once, and then there is nothing to say.
constexpr milliseconds silent_wait{500};
/// Signals this close together are one request: `timeout`, for one, signals its child and then the whole group.
constexpr milliseconds repeated_signal_time{100};

Nanoseconds timeval_nanoseconds(const timeval& time) {
  return static_cast<Nanoseconds>(time.tv_sec) * 1'000'000'000 + static_cast<Nanoseconds>(time.tv_usec) * 1000;
}

void poll_until(std::span<pollfd> descriptors, TargetRun::Clock::time_point deadline) {
  const auto now = TargetRun::Clock::now();
  const std::chrono::nanoseconds left = std::clamp(deadline, now, now + std::chrono::hours(1)) - now;
  const timespec timeout{.tv_sec = left.count() / 1'000'000'000, .tv_nsec = left.count() % 1'000'000'000};
  ppoll(descriptors.data(), descriptors.size(), &timeout, nullptr);
}

void leave_terminal() {
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (isatty(stream) != 0) dup2(null, stream);
  }
}

/// As pidfds, which cannot come to mean another process. Empty before Linux 5.3.
std::vector<FileDescriptor> hold_descendants(Pid ancestor) {
  std::vector<FileDescriptor> held;
  for (const Pid pid : Proc().descendants({&ancestor, 1})) {
    FileDescriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    if (process) held.push_back(std::move(process));
  }
  return held;
}

/// Runs in the forked child. If the parent goes away first, the command is never run.
[[noreturn]] void exec_when_released(int gate, const std::vector<char*>& arguments) {
  char go = 0;
  if (read(gate, &go, 1) == 1) {
    execvp(arguments[0], arguments.data());
    const int code = errno;
    send(gate, &code, sizeof code, MSG_NOSIGNAL);
  }
  _exit(127);
}

}  // namespace

int launch_failure_status(const Error& error) {
  return error.system_code == ENOENT || error.system_code == ENOTDIR ? 127 : 126;
}

Result<std::unique_ptr<TargetRun>> TargetRun::prepare(const Target& target, const LaunchOptions& options) {
  std::unique_ptr<TargetRun> run(new TargetRun(target));
  run->options_ = options;
  if (target.with_children) run->children_ = Proc().descendants(target.pids);
  SCORCH_TRY(run->catch_signals());
  if (!target.command.empty()) SCORCH_TRY(run->fork_command());
  return run;
}

TargetRun::~TargetRun() {
  if (command_pid_ > 0 && !command_status_) {
    kill(command_pid_, SIGKILL);
    reap_command(0);
  }
  // A signal that came during the run has done its job, and must not end the process now.
  if (signals_) read_signals();
  pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

Result<> TargetRun::catch_signals() {
  sigset_t caught;
  sigemptyset(&caught);
  for (const int number : {SIGINT, SIGTERM, SIGCHLD}) {
    sigaddset(&caught, number);
  }
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  const bool under_nohup = hangup.sa_handler == SIG_IGN;
  if (!under_nohup) sigaddset(&caught, SIGHUP);
  // Were it ignored, the kernel would discard the command's status.
  std::signal(SIGCHLD, SIG_DFL);

  pthread_sigmask(SIG_BLOCK, &caught, &earlier_mask_);
  signals_ = FileDescriptor(signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK));
  stop_requests_ = FileDescriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!signals_ || !stop_requests_) return fail_system(errno, "cannot wait for signals");
  return {};
}

Result<> TargetRun::fork_command() {
  std::vector<char*> arguments;
  arguments.reserve(target_.command.size() + 1);
  for (std::string& word : target_.command) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_system(errno, "cannot start {}", target_.command[0]);
  }
  gate_ = FileDescriptor(ends[0]);
  const FileDescriptor command_end(ends[1]);

  command_pid_ = fork();
  if (command_pid_ < 0) return fail_system(errno, "cannot start {}", target_.command[0]);
  if (command_pid_ == 0) {
    close(gate_.get());
    if (options_.stdout_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
    if (options_.away_from_terminal) leave_terminal();
    pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
    limits_.restore();
    for (const auto& [name, value] : options_.environment) {
      setenv(name.c_str(), value.c_str(), 1);
    }
    exec_when_released(command_end.get(), arguments);
  }
  return {};
}

Result<> TargetRun::start() {
  started_ = Clock::now();
  if (!gate_) return {};

  const FileDescriptor gate = std::move(gate_);
  send(gate.get(), "", 1, MSG_NOSIGNAL);
  std::array<uint8_t, sizeof(int)> answer{};
  if (read_some(gate.get(), answer).value_or(0) != answer.size()) return {};
  reap_command(0);
  return fail_system(load_unaligned<int>(answer.data()), "cannot run {}", target_.command[0]);
}

bool TargetRun::reap_command(int wait_flags) {
  if (command_status_) return true;
  int status = 0;
  rusage usage{};
  if (command_pid_ <= 0 || wait4(command_pid_, &status, wait_flags, &usage) != command_pid_) return false;
  command_status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  user_time_ = timeval_nanoseconds(usage.ru_utime);
  system_time_ = timeval_nanoseconds(usage.ru_stime);
  return true;
}

void TargetRun::read_signals() {
  signalfd_siginfo info{};
  while (read(signals_.get(), &info, sizeof info) == sizeof info) {
    if (info.ssi_signo == SIGCHLD) continue;
    last_signal_ = static_cast<int>(info.ssi_signo);
    signal_from_terminal_ =
        info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT && getpgid(command_pid_) == getpgrp();
  }
}

std::optional<TargetRun::Ending> TargetRun::find_ending() {
  read_signals();
  if (last_signal_ != 0) return Ending::signal;
  if (reap_command(WNOHANG)) return Ending::command_exited;
  if (eventfd_t count = 0; eventfd_read(stop_requests_.get(), &count) == 0) return Ending::requested;

  const std::chrono::duration<double> passed = Clock::now() - started_;
  if (target_.duration_seconds > 0 && passed.count() >= target_.delay_seconds + target_.duration_seconds)
    return Ending::time_up;

  if (target_.attaches() && !target_is_alive()) return Ending::target_gone;
  return std::nullopt;
}

bool TargetRun::target_is_alive() {
  const Proc proc;
  if (std::ranges::any_of(target_.pids, [&](Pid pid) { return proc.process_is_alive(pid); })) return true;
  if (std::ranges::any_of(target_.tids, [&](Pid tid) { return proc.thread_is_alive(tid); })) return true;
  while (!children_.empty() && !proc.process_is_alive(children_.back())) {
    children_.pop_back();
  }
  return !children_.empty();
}

std::optional<TargetRun::Ending> TargetRun::wait(Clock::time_point deadline, int wake_descriptor) {
  std::array<pollfd, 3> descriptors{
      {{wake_descriptor, POLLIN, 0}, {signals_.get(), POLLIN, 0}, {stop_requests_.get(), POLLIN, 0}}};
  while (!ending_) {
    ending_ = find_ending();
    ended_ = Clock::now();
    if (ending_ || ended_ >= deadline || descriptors[0].revents != 0) break;

    Clock::time_point next_look = deadline;
    if (target_.attaches()) next_look = std::min(next_look, ended_ + liveness_interval);
    if (target_.duration_seconds > 0) {
      const std::chrono::duration<double> duration(std::min(target_.delay_seconds + target_.duration_seconds, 1e9));
      next_look = std::min(next_look, started_ + std::chrono::ceil<Clock::duration>(duration));
    }
    poll_until(descriptors, next_look);
  }
  return ending_;
}

void TargetRun::request_stop() {
  eventfd_write(stop_requests_.get(), 1);
}

bool TargetRun::command_ignores(int signal) const {
  const auto status = Proc().status(command_pid_);
  return status && (status->ignored_signals >> (signal - 1) & 1) != 0;
}

void TargetRun::signal_command(int signal) const {
  kill(command_pid_, signal);
  // A stopped command would not act on the signal.
  if (const auto status = Proc().status(command_pid_); status && status->is_stopped) kill(command_pid_, SIGCONT);
}

/// Another signal interrupts the wait, except SIGHUP: a closing terminal and its shell each send one.
TargetRun::Wait TargetRun::wait_for_command(milliseconds patience) {
  const Clock::time_point begun = Clock::now();
  bool has_said = patience <= short_patience || !options_.say;
  while (!reap_command(WNOHANG)) {
    const Clock::duration waited = Clock::now() - begun;
    if (waited >= patience) return Wait::timed_out;
    if (!has_said && waited >= silent_wait) {
      has_said = true;
      const std::string limit =
          patience == unlimited_patience ? "" : fmt::format(" up to {} s", patience.count() / 1000);
      options_.say(fmt::format("waiting{} for {} to exit. Ctrl-C {}ends it.", limit, base_name(target_.command[0]),
                               signal_from_terminal_ ? "again " : ""));
    }
    std::array<pollfd, 1> descriptors{{{signals_.get(), POLLIN, 0}}};
    poll_until(descriptors, Clock::now() + liveness_interval);
    last_signal_ = 0;
    read_signals();
    const bool is_new_request =
        last_signal_ != 0 && last_signal_ != SIGHUP && Clock::now() - begun > repeated_signal_time;
    if (is_new_request) return Wait::interrupted;
  }
  return Wait::exited;
}

/// Goes from the signal that we got, to SIGTERM, to SIGKILL.
void TargetRun::end_command() {
  Wait wait = Wait::timed_out;
  if (ending_ == Ending::signal && signal_from_terminal_) {
    // The user is at the terminal, and can press Ctrl-C again.
    wait = wait_for_command(unlimited_patience);
  } else if (ending_ == Ending::signal && last_signal_ != SIGTERM) {
    // A shell script's background jobs ignore SIGINT, and so do the commands that they start.
    const milliseconds patience = command_ignores(last_signal_) ? short_patience : patience_for_saving;
    signal_command(last_signal_);
    wait = wait_for_command(patience);
  }
  if (wait == Wait::exited) return;

  const milliseconds patience = command_ignores(SIGTERM) ? patience_if_sigterm_is_ignored : patience_for_saving;
  signal_command(SIGTERM);
  if (wait_for_command(wait == Wait::interrupted ? short_patience : patience) == Wait::exited) return;
  kill(command_pid_, SIGKILL);
  if (options_.say) options_.say(fmt::format("killed {}, which had not exited", base_name(target_.command[0])));
  reap_command(0);
}

int TargetRun::finish() {
  if (command_pid_ <= 0) return 0;
  if (reap_command(WNOHANG)) return command_status_.value_or(0);

  const auto descendants = options_.end_descendants ? hold_descendants(command_pid_) : std::vector<FileDescriptor>();
  end_command();
  for (const FileDescriptor& process : descendants) {
    syscall(SYS_pidfd_send_signal, process.get(), SIGTERM, nullptr, 0);
  }
  return ending_ == Ending::signal ? command_status_.value_or(0) : 0;
}

Nanoseconds TargetRun::elapsed() const {
  return static_cast<Nanoseconds>(std::chrono::nanoseconds((ending_ ? ended_ : Clock::now()) - started_).count());
}

}  // namespace scorch::kernel
