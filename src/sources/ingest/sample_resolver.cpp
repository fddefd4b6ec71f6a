#include "sources/ingest/sample_resolver.h"

namespace scorch::ingest {

SampleResolver::SampleResolver(Workspace& workspace)
    : workspace_(workspace), locator_(workspace.machine), unwinder_(workspace.rules, workspace.architecture) {}

CodeAddress SampleResolver::locate_outside_files(const process::Mapping& mapping, RuntimeAddress address) {
  CodeAddress code = mapping.locate(address);
  if (code.module == ModuleId::unknown) {
    const process::AddressSpace* before = locator_.thread().space_before_exec;
    if (before == nullptr) return code;
    const CodeAddress earlier = before->find(address, time_).locate(address);
    if (earlier.module == ModuleId::unknown) return code;
    depended_on_sample_ = true;
    return in_kernel_ ? earlier : code;
  }

  const Module& module = workspace_.machine.modules()[code.module];
  if (module.jitdump_path.empty()) return code;
  if (jit_module_ != code.module) {
    jit_module_ = code.module;
    jit_names_ = &workspace_.symbolizer.names_for(module);
  }
  depended_on_sample_ = true;
  code.generation = jit_names_->generation_at(address, time_);
  return code;
}

CallChain SampleResolver::chain_of(const ParsedSample& sample) {
  const perf_event_attr& attr = *sample.attr;
  const records::Sample& fields = sample.fields;
  bool truncated = false;

  if (has_raw_stacks(attr) && fields.user_registers.abi != 0) {
    start_with_kernel_part(fields.callchain);
    truncated = !append_unwound(fields);
  } else if (has_branch_call_stacks(attr) && !fields.branches.empty()) {
    start_with_kernel_part(fields.callchain);
    truncated = !append_branch_calls(fields);
  } else if (deferred_cookie(fields.callchain)) {
    start_with_kernel_part(fields.callchain);
    for (size_t index = 0; index < sample.deferred_chain.size(); ++index) {
      chain_.push_back(sample.deferred_chain[index]);
    }
    truncated = sample.deferred_chain.empty() || is_cut(attr, sample.deferred_chain);
  } else {
    return {fields.callchain, is_cut(attr, fields.callchain)};
  }
  return {Words(std::span<const uint64_t>(chain_)), truncated};
}

void SampleResolver::start_with_kernel_part(Words chain) {
  chain_.clear();
  for (size_t index = 0; index < chain.size(); ++index) {
    if (chain[index] == PERF_CONTEXT_USER || chain[index] == deferred_chain_marker) break;
    chain_.push_back(chain[index]);
  }
  chain_.push_back(PERF_CONTEXT_USER);
}

bool SampleResolver::append_unwound(const records::Sample& sample) {
  return unwinder_.unwind(sample.user_registers, sample.user_stack, locator_, chain_) == unwind::Ending::root;
}

bool SampleResolver::append_branch_calls(const records::Sample& sample) {
  constexpr size_t words_per_branch = 3;
  chain_.push_back(sample.level == CpuLevel::user ? raw(sample.ip) : sample.branches[1]);
  for (size_t index = 0; index < sample.branches.size(); index += words_per_branch) {
    // A branch's source is the call itself and no return address, which a marker before it says.
    chain_.push_back(PERF_CONTEXT_USER);
    chain_.push_back(sample.branches[index]);
  }
  // The hardware keeps the innermost calls only, so a full set of registers has probably lost some.
  return sample.branches.size() / words_per_branch < workspace_.branch_capacity;
}

}  // namespace scorch::ingest
