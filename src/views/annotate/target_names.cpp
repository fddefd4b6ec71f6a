#include "views/annotate/target_names.h"

#include <elf.h>

#include "code/store/binary_store.h"
#include "code/symbols/jit_names.h"

namespace scorch::annotate {
namespace {

std::string name_with_offset(const std::optional<symbols::Symbol>& symbol, uint64_t offset) {
  if (!symbol || symbol->name.empty()) return {};
  const uint64_t into = offset - symbol->start;
  if (into == 0) return symbols::demangled(symbol->name);
  return into < symbol->size ? fmt::format("{}+{:#x}", symbols::demangled(symbol->name), into) : "";
}

/// Another function may have taken that place since the caller was compiled, and then neither name is certain.
std::string name_in_jit(const symbols::JitNames& jit, CodeAddress target) {
  const RuntimeAddress address{target.offset};
  const uint32_t earliest = jit.generation_at(address, jit.generation_start(target.generation));
  target.generation = jit.generation_at(address, UINT64_MAX);
  if (earliest != 0 && earliest != target.generation) return {};
  return name_with_offset(jit.symbol_at(target), target.offset);
}

}  // namespace

TargetNames::TargetNames(const profile::Profile& profile, const Body& body, store::BinaryStore& binaries,
                         symbols::Symbolizer& symbolizer)
    : profile_(profile),
      body_(body),
      module_(profile.modules[body.start.module]),
      symbolizer_(symbolizer),
      names_(symbolizer.names_for(module_)),
      file_(module_.uses_file_offsets() ? binaries.code_file(module_).value_or(nullptr) : nullptr) {}

CodeAddress TargetNames::located(LinkAddress address) const {
  CodeAddress result = body_.start;
  result.offset += raw(address) - raw(body_.link_start);
  if (file_ == nullptr) return result;
  result.offset = UINT64_MAX;
  // By the size in memory, so that variables in .bss have an offset too.
  for (const elf::SegmentHeader& segment : file_->headers().segments) {
    const uint64_t into = raw(address) - segment.address;
    if (segment.type == PT_LOAD && into < segment.memory_size) result.offset = segment.offset + into;
  }
  return result;
}

std::string TargetNames::of_code(LinkAddress address) const {
  const CodeAddress target = located(address);
  const bool is_inside = target.offset - body_.start.offset < body_.size;
  if (const symbols::JitNames* jit = symbolizer_.jit_names(module_); jit != nullptr && !is_inside) {
    return name_in_jit(*jit, target);
  }
  std::string name = name_with_offset(names_.symbol_at(target), target.offset);
  if (!name.empty() || module_.kind != ModuleKind::kernel_module) return name;
  for (const Module& other : profile_.modules) {
    if (other.kind != ModuleKind::kernel) continue;
    return name_with_offset(symbolizer_.names_for(other).symbol_at(target), target.offset);
  }
  return {};
}

std::string TargetNames::of_reference(LinkAddress address) const {
  const CodeAddress target = located(address);
  std::string name = name_with_offset(names_.data_symbol_at(target), target.offset);
  if (!name.empty() || (file_ != nullptr && !file_->file_offset(address))) return name;
  return of_code(address);
}

}  // namespace scorch::annotate
