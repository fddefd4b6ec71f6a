// What the names of the kernel's functions tell about a wait. They change between releases, so each kind has several,
// and a wait with none of them is of the kind `other`.
#pragma once

#include <functional>
#include <vector>

#include "base/hash_map.h"
#include "perf/records/wait.h"

namespace scorch::waits {

/// The kernel's function at an address. Empty if it is not known.
using KernelNames = std::function<std::string_view(uint64_t address)>;

/// What a thread that sleeps in this function waits for. Nothing if the function does not tell.
std::optional<records::WaitKind> kind_of_wait_in(std::string_view function);

/// Reads the kernel's part of call chains, and remembers each address. Used by one thread.
class KernelFrames {
 public:
  explicit KernelFrames(KernelNames names) : names_(std::move(names)) {}

  /// Copies `chain` without the tracer's own frames at its start.
  void copy_without_tracer(Words chain, std::vector<uint64_t>& copy);
  /// Of a thread that is blocked with this chain.
  records::WaitKind kind_of_wait(Words chain);
  /// A thread in `poll` or `sigsuspend` may wait for anything, and the chain that woke it tells for what.
  records::WaitKind refine(records::WaitKind kind, Words waker_chain);

  struct Interrupt {
    bool is_timer = false;
    /// The words after these belong to whatever was interrupted, which had no part in the wake-up.
    size_t words = 0;
  };
  /// Nothing unless the chain was taken in an interrupt.
  std::optional<Interrupt> interrupt_in(Words chain);

 private:
  struct Facts {
    /// The place of the first matching row of the table of waits, and of that of wake-ups.
    uint8_t wait_row = UINT8_MAX;
    uint8_t waker_row = UINT8_MAX;
    bool is_tracer = false;
    bool enters_interrupt = false;
    bool runs_softirqs = false;
    bool takes_local_packets = false;
  };

  Facts facts_of(uint64_t address);
  /// Calls `visit(index, Facts)` for each of the kernel's frames.
  void for_each_frame(Words chain, const auto& visit);

  KernelNames names_;
  HashMap<uint64_t, Facts> facts_;
};

}  // namespace scorch::waits
