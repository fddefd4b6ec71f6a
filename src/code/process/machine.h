#pragma once

#include <memory>
#include <string_view>

#include "code/process/address_space.h"
#include "code/process/process_log.h"
#include "code/process/runtime_codes.h"
#include "perf/records/record.h"

namespace scorch::process {

/// A thread name. Equal names have equal ids.
enum class CommId : uint32_t {};

/// A thread during a stretch of time in which its name and mappings stayed the same.
struct ThreadState {
  CommId comm{};
  /// Never null.
  const AddressSpace* space = nullptr;
  /// The mappings from before the last exec, or null: inside `execve` the user registers still point into them.
  const AddressSpace* space_before_exec = nullptr;
  Period period;
  /// Its process in `Machine::process_log`, if there is one.
  ImageId image = ImageId::none;
  /// Of its process, as far as the records so far tell: 0 and empty where they do not.
  Pid parent_pid = 0;
  std::string_view command_line;
};

/// The threads, address spaces and modules of a recorded machine, at every point in time.
///
/// One thread applies records, in time order. Between changes any thread may look, and what it gets back is valid
/// until the next change.
class Machine {
 public:
  Machine();
  ~Machine();

  /// Gives a build id to the modules at `path` whose mappings carry none, as a file's header does.
  void add_build_id(std::string_view path, const BuildId& build_id);

  /// Starts a log of all processes, which `forget_before` leaves alone. It must come before the first record.
  void keep_process_log();
  /// Null unless it is kept.
  const ProcessLog* process_log() const;

  /// MMAP, MMAP2, COMM, FORK, EXIT, KSYMBOL, and the type that holds command lines and the codes of runtimes.
  static bool tracks(records::RecordType type);
  /// Takes in a record that it tracks, and ignores any other. False if the record is malformed.
  bool apply(records::RecordView record, Timestamp time);

  /// Promises that nobody will ask for an earlier time, so history and long-gone threads can go.
  void forget_before(Timestamp time);

  ThreadState thread_at(Pid pid, Pid tid, Timestamp time) const;
  const AddressSpace& kernel_space() const;
  const Modules& modules() const;
  /// Lives as long as this does.
  const RuntimeCodes& runtime_codes() const;
  /// The one id for all threads that no record named. Each is shown as ":TID", so its name must be made from its tid.
  static constexpr CommId unnamed{0};
  std::string_view comm(CommId id) const;
  /// For what a view shows in a thread's place, such as "[timer]".
  CommId comm_named(std::string_view name);

  /// Goes up with every change, so a cache can tell that it is stale.
  uint64_t version() const { return version_; }

 private:
  struct State;
  std::unique_ptr<State> state_;
  uint64_t version_ = 0;
};

}  // namespace scorch::process
