// Running scorch, its peers and the workloads.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "support/needs.h"  // IWYU pragma: export
#include "support/paths.h"

namespace scorch::test {

using Arguments = std::vector<std::string>;

struct Finished {
  /// The exit status, or 128 plus the signal.
  int status = 0;
  std::string out;
  std::string err;
};

struct RunOptions {
  /// The working folder, and also HOME.
  std::string folder;
  /// "NAME=value"
  std::vector<std::string> environment;
};

/// A program in a process group of its own, which is killed if it is still there at the end.
class Running {
 public:
  explicit Running(const Arguments& command, const RunOptions& options = {});
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();

  pid_t pid() const { return pid_; }
  Finished wait();

 private:
  FileDescriptor out_;
  FileDescriptor err_;
  pid_t pid_;
};

Finished run(const Arguments& command, const RunOptions& options = {});
/// Standard output. Throws, which fails the test, unless the status is 0.
std::string output_of(const Arguments& command, const RunOptions& options = {});
/// The command line that runs the scorch under test.
Arguments scorch(Arguments arguments);

/// Runs `command` in a mount namespace of its own, in which tracefs is mounted.
Arguments with_tracefs(Arguments command);

/// Compiles a file from tests/workloads into `folder` as distributions do: optimised, without frame pointers.
std::string build_workload(const ScratchFolder& folder, std::string_view source, const Arguments& flags = {});

}  // namespace scorch::test
