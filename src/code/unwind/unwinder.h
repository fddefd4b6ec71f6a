// Follows a copied user stack to its root. Registers, stack bytes and rules go in, addresses come out.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "base/module.h"
#include "code/unwind/other_stacks.h"
#include "perf/records/sample.h"
#include "perf/records/stack_end.h"

namespace scorch::store {
class BinaryStore;
}
namespace scorch::process {
class Locator;
}

namespace scorch::unwind {

/// The `sample_regs_user` bits that unwinding needs; 0 where it is not supported.
uint64_t needed_registers(Architecture architecture);

/// The `sample_regs_user` bit of the link register; 0 where calls push their return address.
uint64_t link_register_bit(Architecture architecture);

/// Where the copy of a 64-bit thread's stack starts. Nothing if the registers do not tell.
std::optional<uint64_t> sampled_stack_pointer(Architecture architecture, const records::SampledRegisters& registers);

/// The two registers that /proc shows of a blocked thread, for `Unwinder::unwind`, which then works out the others that
/// it needs. That allocates, and takes longer than the walk of a sample. The result points into `storage`.
records::SampledRegisters registers_of_blocked_thread(Architecture architecture, uint64_t sp, uint64_t pc,
                                                      std::array<uint64_t, 2>& storage);

/// The unwind tables of all modules, loaded on first need. Shared by every process and every Unwinder; any thread.
class RuleLibrary {
 public:
  explicit RuleLibrary(store::BinaryStore& binaries);
  ~RuleLibrary();

 private:
  friend class Unwinder;
  struct State;
  std::unique_ptr<State> state_;
};

/// Each worker has its own, with a cache of the rules that it has used. It allocates nothing once that is warm.
/// The cache goes by module id, so all its samples must come from one Machine.
class Unwinder {
 public:
  Unwinder(RuleLibrary& library, Architecture architecture);
  Unwinder(Unwinder&&) noexcept;
  ~Unwinder();

  /// Appends frames as a kernel call chain has them: the interrupted address, then return addresses. A frame that a
  /// signal interrupted is given as its address plus one, so that "minus one" is right for every frame but the first.
  /// `locator` has the sample's thread selected. Without user registers there are no frames, and that is a `root`.
  records::StackEnd unwind(const records::SampledRegisters& registers, Bytes stack, process::Locator& locator,
                           std::vector<uint64_t>& frames, const OtherStacks& others = {});

  /// The caller that a walk by frame pointers passes over, because the function at `pc` has no frame record. Nothing
  /// unless its code shows that the link register holds that caller, and not the trace of an earlier call.
  std::optional<uint64_t> leaf_caller(const records::SampledRegisters& registers, RuntimeAddress pc,
                                      process::Locator& locator);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::unwind
