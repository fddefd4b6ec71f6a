#pragma once

#include "code/process/locator.h"
#include "code/unwind/stack_assembler.h"
#include "sources/ingest/parsed_sample.h"
#include "sources/ingest/runtime_folder.h"

namespace scorch::ingest {

/// Gives a sample its thread, its whole call chain, and code addresses for its frames. Each worker has its own.
class SampleResolver {
 public:
  explicit SampleResolver(Workspace& workspace);

  /// Picks the sample for the calls that follow. True if every address has the same code as in the previous sample.
  bool select(const ParsedSample& sample) {
    time_ = sample.moment();
    const bool unchanged = locator_.select(sample.fields.pid, sample.fields.tid, time_) && !depended_on_sample_;
    in_kernel_ = sample.fields.level == CpuLevel::kernel;
    if (!unchanged) depended_on_sample_ = false;
    return unchanged;
  }

  process::Locator& locator() { return locator_; }

  [[gnu::always_inline]] CodeAddress locate(CpuLevel level, RuntimeAddress address) {
    if (level == CpuLevel::kernel) return locator_.kernel_mapping(address).locate(address);
    if (level != CpuLevel::user) return {raw(address)};
    const process::Mapping& mapping = locator_.user_mapping(address);
    // Only files are mapped with a bias. Anything else may be JIT code, or belong to the program before an exec.
    return mapping.bias != 0 ? mapping.locate(address) : locate_outside_files(mapping, address);
  }

  [[gnu::always_inline]] CodeAddress locate(const unwind::Frame& frame) {
    return locate(frame.level, frame.instruction());
  }

  /// Whether the sample's leaf may be another than the sampled instruction: the function that it was evaluating.
  bool has_runtime_frames() const { return !runtime_codes_.empty(); }

  [[gnu::always_inline]] CodeAddress leaf_of(const ParsedSample& sample) {
    return has_runtime_frames() ? folded_leaf_of(sample) : locate(sample.fields.level, sample.fields.ip);
  }

  /// The sample's whole stack, and why it ends. Valid until the next call.
  unwind::CallChain chain_of(const ParsedSample& sample) {
    return has_runtime_frames() ? folder_.fold(recorded_chain_of(sample), locator_) : recorded_chain_of(sample);
  }

  /// With both a runtime's frames and those that evaluate them.
  unwind::CallChain recorded_chain_of(const ParsedSample& sample) {
    return assembler_.assemble(*sample.attr, sample.fields, sample.deferred_chain, locator_);
  }

 private:
  CodeAddress locate_outside_files(const process::Mapping& mapping, RuntimeAddress address);
  CodeAddress folded_leaf_of(const ParsedSample& sample);

  Workspace& workspace_;
  const process::RuntimeCodes& runtime_codes_;
  RuntimeFolder folder_;
  process::Locator locator_;
  unwind::StackAssembler assembler_;
  Timestamp time_ = 0;
  bool in_kernel_ = false;
  /// Whether an address was resolved in a way that holds for one sample only: as JIT code, or as code from before an
  /// exec.
  bool depended_on_sample_ = false;
  ModuleId jit_module_ = ModuleId::unknown;
  const symbols::ModuleNames* jit_names_ = nullptr;
};

}  // namespace scorch::ingest
