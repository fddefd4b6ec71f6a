#pragma once

#include <set>
#include <string>
#include <vector>

#include "sources/capture/bpf_sampling.h"
#include "sources/capture/bpf_waits.h"
#include "sources/capture/ring_set.h"

namespace scorch::capture {

/// The descriptors of a capture, and the rings that they write to.
class OpenEvents {
 public:
  /// Everything is opened disabled.
  static Result<OpenEvents> open(const CaptureOptions& options, const SystemLimits& limits, Pid command_pid);

  /// The events that sample, as they were opened.
  const std::vector<kernel::EventSpec>& specs() const { return specs_; }
  /// The same as they appear in the rings, followed by the sideband event.
  records::EventTable table() const;
  Rings& rings() { return rings_; }
  /// Null where the BPF program is not used.
  const BpfSampling* bpf() const { return bpf_ ? &*bpf_ : nullptr; }
  /// The same for the program that follows waits.
  BpfWaits* bpf_waits() { return bpf_waits_ ? &*bpf_waits_ : nullptr; }
  /// A few words on why not. Empty if it was not wanted, or would have had nothing to do.
  const std::string& bpf_obstacle() const { return bpf_obstacle_; }
  /// The largest stack that is copied whole. 0 without DWARF stacks.
  uint32_t stack_size() const { return stack_size_; }
  /// How to get rings that hold the largest stacks, and ones that hold more samples.
  const RingAdvice& stack_advice() const { return stack_advice_; }
  const RingAdvice& loss_advice() const { return loss_advice_; }
  /// Where we had to settle for less than was wanted, each with the fix.
  const std::vector<std::string>& warnings() const { return warnings_; }

  bool watches_whole_system() const { return sideband_target_.system_wide(); }
  /// The running processes that it attached to.
  const std::set<Pid>& attached_processes() const { return attached_; }
  /// Threads that started while attaching got descriptors of their own, and may have inherited others too.
  bool may_sample_twice() const { return may_sample_twice_; }

  /// Neither enables the descriptors that the kernel enables itself when the command execs.
  void enable_sideband() const { enable(sideband_); }
  void enable_samples() const;
  void disable() const;

  struct Totals {
    /// Not of the events that run the BPF program: the kernel also counts what happened outside the target.
    uint64_t lost = 0;
    /// Only for shared rings, whose LOST records do not say what was lost, and only since Linux 6.0.
    std::optional<uint64_t> lost_sideband;
    /// The counter of each event.
    std::vector<uint64_t> counts;
    /// How long the first event's threads were on a CPU. Nothing if it does not follow threads.
    std::optional<Nanoseconds> cpu_time;
  };
  Totals read_totals() const;

 private:
  struct Descriptor {
    FileDescriptor file;
    size_t event = 0;
    uint64_t id = 0;
    bool waits_for_enable = false;
  };
  class Opener;

  BpfRole bpf_role(size_t event) const { return bpf_ ? bpf_->roles()[event] : BpfRole(); }
  static void enable(const std::vector<Descriptor>& descriptors);

  Rings rings_;
  RingAdvice stack_advice_;
  RingAdvice loss_advice_;
  std::vector<kernel::EventSpec> specs_;
  /// Of the request behind each of `specs_`.
  std::vector<std::optional<records::EventKind>> kinds_;
  kernel::EventSpec sideband_spec_;
  kernel::Target sideband_target_;
  std::vector<Descriptor> sampling_;
  std::vector<Descriptor> sideband_;
  /// See target_mark.h.
  std::vector<Descriptor> marks_;
  std::optional<BpfSampling> bpf_;
  std::optional<BpfWaits> bpf_waits_;
  std::string bpf_obstacle_;
  std::set<Pid> attached_;
  std::vector<std::string> warnings_;
  uint32_t stack_size_ = 0;
  bool first_follows_threads_ = false;
  bool may_sample_twice_ = false;
};

}  // namespace scorch::capture
