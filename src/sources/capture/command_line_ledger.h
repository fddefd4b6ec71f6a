#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "perf/records/command_line.h"

namespace scorch::capture {

/// Decides which command lines to read from /proc, and which of the readings to believe. It does no I/O and has no
/// lock.
///
/// By the time of a reading, the pid may run another program or belong to another process. The kernel writes the
/// record of an exec or an exit before any such arguments can be read. A reading is therefore sound once the rings have
/// been read after it, and have shown neither of these from before its end.
class CommandLineLedger {
 public:
  /// Stands for the program that `pid` ran at `time`.
  struct Request {
    Pid pid = 0;
    Timestamp time = 0;
    auto operator<=>(const Request&) const = default;
  };

  struct Reading {
    std::string text;
    /// The process's name, read after the text.
    std::string name;
    Timestamp ended_at = 0;
  };

  /// For a process whose exec was not seen. `name` is what it was called at the request's time.
  void want(Request request, std::string_view name);
  /// Takes the COMM and EXIT records of a round in the ring layout, and wants the command line of each exec. True if
  /// there was one.
  bool follow(Bytes round);
  /// For when records were lost, since those may have told against the open requests.
  void forget_all() { open_.clear(); }

  std::vector<Request> unanswered() const;
  /// Without a reading, the request is given up. Only the first answer counts.
  void answer(Request request, std::optional<Reading> reading);

  /// Returns the sound readings that ended before `time`. `follow` must have had all records from before then.
  std::vector<records::CommandLine> settle(Timestamp time);

 private:
  struct Progress {
    /// All that the process has been called since. Under any other name it has had an exec whose record was lost.
    std::vector<std::string> names;
    std::optional<Reading> reading;
    bool is_of_exec = false;
  };
  /// A pid, and the time of an exec or an exit that ended the program which it ran.
  using Ending = Request;

  void note_name(Pid pid, std::string_view name);
  void drop_overtaken(Ending ending);

  std::map<Request, Progress> open_;
  /// The rings are read one after the other, so an exec can come a round later than the end of its program.
  std::vector<Ending> endings_of_last_round_;
};

}  // namespace scorch::capture
