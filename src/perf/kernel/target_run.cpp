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
#include <map>

#include "perf/kernel/proc.h"

namespace scorch::kernel {
namespace {

using std::chrono::milliseconds;

/// Nothing tells us when a process that is not our child exits.
constexpr milliseconds liveness_interval{100};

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
  const Proc proc;
  std::multimap<Pid, Pid> children;
  for (const Pid pid : proc.processes()) {
    if (const auto status = proc.status(pid)) children.emplace(status->parent_pid, pid);
  }
  std::vector<FileDescriptor> held;
  for (std::vector<Pid> parents{ancestor}; !parents.empty();) {
    const auto child = children.extract(parents.back());
    if (!child) {
      parents.pop_back();
      continue;
    }
    parents.push_back(child.mapped());
    FileDescriptor process(static_cast<int>(syscall(SYS_pidfd_open, child.mapped(), 0)));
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
  run->end_descendants_ = options.end_descendants;
  SCORCH_TRY(run->catch_signals());
  if (!target.command.empty()) SCORCH_TRY(run->fork_command(options));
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

Result<> TargetRun::fork_command(const LaunchOptions& options) {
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
    if (options.stdout_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
    if (options.away_from_terminal) leave_terminal();
    pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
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
  if (target_.duration_seconds > 0 && passed.count() >= target_.duration_seconds) return Ending::time_up;

  const Proc proc;
  const bool any_alive = std::ranges::any_of(target_.pids, [&](Pid pid) { return proc.process_is_alive(pid); }) ||
                         std::ranges::any_of(target_.tids, [&](Pid tid) { return proc.thread_is_alive(tid); });
  if (target_.attaches() && !any_alive) return Ending::target_gone;
  return std::nullopt;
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
      const std::chrono::duration<double> duration(std::min(target_.duration_seconds, 1e9));
      next_look = std::min(next_look, started_ + std::chrono::ceil<Clock::duration>(duration));
    }
    poll_until(descriptors, next_look);
  }
  return ending_;
}

void TargetRun::request_stop() {
  eventfd_write(stop_requests_.get(), 1);
}

/// Another signal ends the patience early, except SIGHUP: a closing terminal and its shell each send one.
bool TargetRun::command_exits_within(milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  last_signal_ = 0;
  while (!reap_command(WNOHANG) && last_signal_ == 0 && Clock::now() < deadline) {
    std::array<pollfd, 1> descriptors{{{signals_.get(), POLLIN, 0}}};
    poll_until(descriptors, std::min(deadline, Clock::now() + liveness_interval));
    read_signals();
    if (last_signal_ == SIGHUP) last_signal_ = 0;
  }
  return reap_command(WNOHANG);
}

int TargetRun::finish() {
  if (command_pid_ <= 0) return 0;
  if (reap_command(WNOHANG)) return command_status_.value_or(0);

  const auto descendants = end_descendants_ ? hold_descendants(command_pid_) : std::vector<FileDescriptor>();
  const bool signalled = ending_ == Ending::signal;
  if (signalled && !signal_from_terminal_) kill(command_pid_, last_signal_);
  if (!signalled || !command_exits_within(milliseconds(2000))) {
    kill(command_pid_, SIGTERM);
    if (!command_exits_within(milliseconds(10'000))) kill(command_pid_, SIGKILL);
  }
  reap_command(0);
  for (const FileDescriptor& process : descendants) {
    syscall(SYS_pidfd_send_signal, process.get(), SIGTERM, nullptr, 0);
  }
  return signalled ? command_status_.value_or(0) : 0;
}

Nanoseconds TargetRun::elapsed() const {
  return static_cast<Nanoseconds>(std::chrono::nanoseconds((ending_ ? ended_ : Clock::now()) - started_).count());
}

}  // namespace scorch::kernel
