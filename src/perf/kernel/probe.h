// uprobe:BINARY:FUNCTION, an event at each call of a function.
//
// The kernel also has a PMU for uprobes, which needs no cleaning up. But a child that inherits such an event reads the
// binary's path again, from its own memory, and so the program's forks fail. A probe that is defined in tracefs is an
// ordinary tracepoint and has no such fault.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"
#include "perf/kernel/event_roots.h"

namespace scorch::kernel {

/// A definition in tracefs. A small process of its own removes it once this is destroyed, or scorch is killed. The
/// kernel allows that only when the probe's events have been closed.
class Probe {
 public:
  /// `name` has only letters, digits and underscores.
  static Result<std::shared_ptr<const Probe>> define(const std::string& name, const std::string& binary,
                                                     std::span<const FileOffset> places, const std::string& tracefs);
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe();

  /// Where the system has not mounted tracefs, this is a mount that only scorch can see.
  const std::string& tracefs() const { return tracefs_; }
  const std::string& system() const { return system_; }

 private:
  Probe() = default;

  std::string tracefs_;
  std::string system_;
  FileDescriptor mount_;
  /// A socket. The remover goes to work at its end of file, and closes the other end when it is done.
  FileDescriptor remover_;
};

/// Takes the whole "uprobe:BINARY:FUNCTION", and defines the probe.
Result<EventSpec> probe_event(std::string_view text, const EventRoots& roots);

/// The file that a user means: a path, a program in PATH, or a library such as "libc".
Result<std::string> find_binary(const std::string& name);

}  // namespace scorch::kernel
