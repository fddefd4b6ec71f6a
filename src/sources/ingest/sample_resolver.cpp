#include "sources/ingest/sample_resolver.h"

namespace scorch::ingest {

SampleResolver::SampleResolver(Workspace& workspace)
    : workspace_(workspace),
      runtime_codes_(workspace.machine.runtime_codes()),
      folder_(workspace),
      locator_(workspace.machine),
      assembler_(workspace.rules, workspace.architecture, workspace.branch_capacity) {}

CodeAddress SampleResolver::folded_leaf_of(const ParsedSample& sample) {
  const records::Sample& fields = sample.fields;
  const Words words = fields.level == CpuLevel::user ? chain_of(sample).words : Words();
  // The chain of a precise sample starts later than its instruction, which therefore stays if nothing was folded.
  const bool is_folded = words.size() > 1 && fields.callchain.size() > 1 && words[1] != fields.callchain[1];
  return locate(fields.level, is_folded && !unwind::is_marker(words[1]) ? RuntimeAddress{words[1]} : fields.ip);
}

CodeAddress SampleResolver::locate_outside_files(const process::Mapping& mapping, RuntimeAddress address) {
  CodeAddress code = mapping.locate(address);
  if (code.module == ModuleId::unknown) {
    if (const std::optional<uint32_t> number = records::runtime_number(address)) return runtime_codes_.locate(*number);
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

}  // namespace scorch::ingest
