#pragma once

#include <array>

#include "code/process/machine.h"

namespace scorch::process {

/// Turns one thread's run-time addresses into code addresses, and remembers the mappings that it used last. Each
/// worker has its own.
class Locator {
 public:
  explicit Locator(const Machine& machine) : machine_(machine) {}

  /// Picks the thread and the moment for the calls that follow. True if addresses mean what they meant before.
  bool select(Pid pid, Pid tid, Timestamp time) {
    time_ = time;
    if (tid == tid_ && pid == pid_ && thread_.period.contains(time) && version_ == machine_.version()) return true;
    return select_slowly(pid, tid);
  }

  const Machine& machine() const { return machine_; }
  const ThreadState& thread() const { return thread_; }

  /// A mapping of the unknown module where there is none. Valid until the next call.
  const Mapping& user_mapping(RuntimeAddress address) { return user_.find(*thread_.space, address, time_); }
  const Mapping& kernel_mapping(RuntimeAddress address) {
    return kernel_.find(machine_.kernel_space(), address, time_);
  }

 private:
  class RecentMappings {
   public:
    const Mapping& find(const AddressSpace& space, RuntimeAddress address, Timestamp time) {
      for (const Mapping& mapping : mappings_) {
        if (mapping.contains(address)) return mapping;
      }
      return mappings_[next_++ % mappings_.size()] = space.find(address, time);
    }
    void clear() { *this = {}; }

   private:
    std::array<Mapping, 8> mappings_{};
    size_t next_ = 0;
  };

  bool select_slowly(Pid pid, Pid tid);

  const Machine& machine_;
  uint64_t version_ = UINT64_MAX;
  Pid pid_ = -1;
  Pid tid_ = -1;
  Timestamp time_ = 0;
  ThreadState thread_;
  RecentMappings user_;
  RecentMappings kernel_;
};

}  // namespace scorch::process
