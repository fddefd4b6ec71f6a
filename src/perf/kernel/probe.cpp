#include "perf/kernel/probe.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <random>

#include "base/text.h"
#include "perf/kernel/program_path.h"
#include "perf/kernel/tracepoints.h"

namespace scorch::kernel {
namespace {

std::string path_of_descriptor(const FileDescriptor& descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor.get());
}

/// The mount is attached nowhere, and goes with its descriptor. That takes Linux 5.2.
FileDescriptor mount_tracefs_privately() {
  const FileDescriptor context(static_cast<int>(syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC)));
  if (!context || syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) return {};
  return FileDescriptor(static_cast<int>(syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, 0)));
}

/// Runs in a fork of a process that may have threads, so it makes only system calls.
[[noreturn]] void remove_when_told(int socket, int definitions, std::string_view removal) {
  setsid();
  sigset_t all_signals;
  sigfillset(&all_signals);
  sigprocmask(SIG_SETMASK, &all_signals, nullptr);
  // Whoever reads scorch's output, or waits for another probe's remover, must not have to wait for this one.
  constexpr int most_descriptors = 1024;
  for (int other = 0; other < most_descriptors; ++other) {
    if (other != socket && other != definitions) close(other);
  }
  char ignored = 0;
  std::ignore = read(socket, &ignored, 1);
  // A killed scorch may take a while to let go of its events.
  constexpr timespec pause{.tv_nsec = 20'000'000};
  for (int left = 500; left > 0 && write(definitions, removal.data(), removal.size()) < 0 && errno == EBUSY; --left) {
    nanosleep(&pause, nullptr);
  }
  _exit(0);
}

/// The remover is a grandchild, so that it is not among the processes that scorch waits for or ends.
Result<FileDescriptor> start_remover(int definitions, const std::string& removal) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return fail_system(errno, "cannot set a probe");
  FileDescriptor ours(ends[0]);
  const FileDescriptor theirs(ends[1]);
  const pid_t child = fork();
  if (child < 0) return fail_system(errno, "cannot set a probe");
  if (child == 0) {
    close(ours.get());
    const pid_t remover = fork();
    if (remover == 0) remove_when_told(theirs.get(), definitions, removal);
    _exit(remover < 0 ? 1 : 0);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) return fail("cannot set a probe: no further process can be started");
  return ours;
}

std::string as_tracepoint_name(std::string_view function) {
  constexpr size_t longest = 48;
  std::string name = "at_" + std::string(function.substr(0, longest));
  std::ranges::replace_if(
      name, [](char letter) { return std::isalnum(static_cast<uint8_t>(letter)) == 0; }, '_');
  return name;
}

std::optional<std::string> first_file_like(const std::string& pattern) {
  glob_t found{};
  std::optional<std::string> path;
  if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0) path = found.gl_pathv[0];
  globfree(&found);
  return path;
}

}  // namespace

Result<std::shared_ptr<const Probe>> Probe::define(const std::string& name, const std::string& binary,
                                                   std::span<const FileOffset> places, const std::string& tracefs) {
  std::shared_ptr<Probe> probe(new Probe());
  if (!check_tracefs(tracefs)) probe->mount_ = mount_tracefs_privately();
  probe->tracefs_ = probe->mount_ ? path_of_descriptor(probe->mount_) : tracefs;
  // O_TRUNC would remove everyone's probes.
  const Result<FileDescriptor> definitions = open_file(probe->tracefs_ + "/uprobe_events", O_WRONLY | O_APPEND);
  if (!definitions && geteuid() != 0) return fail("a uprobe needs root. Run with sudo.");
  if (!definitions) {
    SCORCH_TRY(check_tracefs(probe->tracefs_));
    return fail("this kernel offers no uprobes: {}", definitions.error().message);
  }

  probe->system_ = fmt::format("scorch_{:08x}", std::random_device()());
  const std::string full_name = probe->system_ + '/' + name;
  SCORCH_ASSIGN(probe->remover_, start_remover(definitions->get(), fmt::format("-:{}\n", full_name)));
  // A definition cannot hold a path with spaces.
  SCORCH_ASSIGN(const FileDescriptor file, open_regular_file(binary));
  for (const FileOffset place : places) {
    const std::string line = fmt::format("p:{} {}:{:#x}\n", full_name, path_of_descriptor(file), raw(place));
    if (const Result<> written = write_all(definitions->get(), as_bytes(line)); !written) {
      return fail("the kernel refuses a probe in {}: {}", binary, written.error().message);
    }
  }
  return probe;
}

Probe::~Probe() {
  if (!remover_) return;
  shutdown(remover_.get(), SHUT_WR);
  std::array<uint8_t, 1> nothing{};
  std::ignore = read_some(remover_.get(), nothing);
}

Result<std::string> find_binary(const std::string& name) {
  if (const std::optional<std::string> program = program_path(name)) return *program;
  if (access(name.c_str(), R_OK) == 0) return name;
  // The file that ends in a bare ".so" may be a script for the linker.
  for (const std::string_view ending : {".so.*", ".[0-9]*", "", ".so"}) {
    const std::string pattern = fmt::format("{{/usr/local,/usr,}}/lib{{/*-linux-gnu,64,}}/{}{}", name, ending);
    if (const auto path = name.starts_with("lib") ? first_file_like(pattern) : std::nullopt) return *path;
  }
  return fail("there is no program or library '{}'. Give its path", name);
}

Result<EventSpec> probe_event(std::string_view text, const EventRoots& roots) {
  const std::string_view rest = text.substr(text.find(':') + 1);
  const size_t colon = rest.find(':');
  if (colon == 0 || colon == std::string_view::npos || colon + 1 == rest.size()) {
    return fail_usage("'{}' is not uprobe:BINARY:FUNCTION, as in uprobe:libc:malloc", text);
  }
  if (!roots.find_function) return fail_usage("'{}' works only in stat, record and top", text);
  const std::string_view function = rest.substr(colon + 1);
  SCORCH_ASSIGN(const std::string binary, find_binary(std::string(rest.substr(0, colon))));
  SCORCH_ASSIGN(const std::vector<FileOffset> places, roots.find_function(binary, function));

  const std::string name = as_tracepoint_name(function);
  EventSpec event;
  SCORCH_ASSIGN(event.probe, Probe::define(name, binary, places, roots.tracefs));
  const std::vector<Tracepoint> defined = find_tracepoints(event.probe->tracefs(), event.probe->system(), name);
  if (defined.empty()) return fail("the kernel did not make a tracepoint of '{}'", text);
  event.tracepoint = defined.front().full_name();
  event.attr.type = PERF_TYPE_TRACEPOINT;
  event.attr.config = defined.front().id;
  return event;
}

}  // namespace scorch::kernel
