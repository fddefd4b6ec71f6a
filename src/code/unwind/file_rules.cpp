#include "code/unwind/file_rules.h"

#include <utility>

#include "code/unwind/inference.h"

namespace scorch::unwind {

using cfi::FrameRules;
using cfi::FrameTable;

FileRules::FileRules(const elf::ElfFile& file, DebugFileFinder find_debug_file)
    : file_(file),
      is_go_(file.find_section(".go.buildinfo") != nullptr),
      eh_frame_(FrameTable::from_eh_frame(file)),
      find_debug_file_(std::move(find_debug_file)) {}

Rule FileRules::rule_at(const Abi& abi, FileOffset offset, Arrival arrival) const {
  const std::optional<Site> site = site_at(offset, arrival);
  if (!site) return {.kind = arrival == Arrival::guessed ? Rule::Kind::wrong_guess : Rule::Kind::none};

  const std::optional<SourcedRules> known = known_rules_at(abi, *site);
  Rule rule = known ? compact_rule(abi, known->rules) : Rule{};
  if (known && rule.has_offsets()) rule.source = known->source;
  // The kernel and language runtimes make up return addresses, to a signal trampoline or to a root.
  const bool needs_no_call = known && (known->rules.is_signal_frame || rule.kind == Rule::Kind::root);
  if (arrival == Arrival::guessed && !needs_no_call && !abi.call_before(*site)) {
    return {.kind = Rule::Kind::wrong_guess};
  }
  return known || file_.architecture() != abi.architecture ? rule : infer_rule(abi, *site);
}

std::optional<FrameRules> FileRules::full_rules_at(const Abi& abi, FileOffset offset, Arrival arrival) const {
  const std::optional<Site> site = site_at(offset, arrival);
  const std::optional<SourcedRules> known = site ? known_rules_at(abi, *site) : std::nullopt;
  return known ? std::optional(known->rules) : std::nullopt;
}

bool FileRules::has_caller_in_link_register(const Abi& abi, FileOffset offset) const {
  const Rule rule = rule_at(abi, offset, Arrival::interrupted);
  const std::optional<Site> site = site_at(offset, Arrival::interrupted);
  if (!site || !rule.has_offsets()) return false;
  return rule.return_slot == Rule::still_in_register || is_beside_frame_record(abi, *site, rule);
}

bool FileRules::is_go_function_at(FileOffset offset) const {
  const std::optional<symbols::GoTable>& table = go_table();
  const std::optional<LinkAddress> address = file_.link_address(offset);
  return table && address && table->frame_at(raw(*address));
}

std::optional<cfi::FunctionBounds> FileRules::function_at(LinkAddress address) const {
  if (const std::optional<cfi::FunctionBounds> bounds = eh_frame_.function_at(address)) return bounds;
  const std::optional<symbols::GoTable>& table = go_table();
  if (const std::optional<symbols::GoFrame> frame = table ? table->frame_at(raw(address)) : std::nullopt) {
    return cfi::FunctionBounds{LinkAddress{frame->start}, LinkAddress{frame->start + frame->code_size}};
  }
  return debug_frame().function_at(address);
}

const DynamicLinks& FileRules::dynamic_links() const {
  return dynamic_links_.get([this] { return DynamicLinks(file_); });
}

std::optional<Site> FileRules::site_at(FileOffset offset, Arrival arrival) const {
  // A call may be the last instruction of its segment.
  const uint64_t back = arrival == Arrival::interrupted ? 0 : 1;
  const std::optional<LinkAddress> address = file_.link_address(FileOffset{raw(offset) - back});
  if (!address) return std::nullopt;
  return Site{file_, LinkAddress{raw(*address) + back}, arrival == Arrival::interrupted};
}

std::optional<SourcedRules> FileRules::known_rules_at(const Abi& abi, const Site& site) const {
  if (file_.architecture() != abi.architecture) return std::nullopt;

  // After a call that never returns, the next instruction belongs to other code.
  const LinkAddress address{raw(site.address) - (site.is_interrupted ? 0 : 1)};
  std::optional<FrameRules> rules = eh_frame_rules_at(address);
  if (rules && !rules->is_signal_frame) return SourcedRules{*rules};
  // This outranks a table for a signal frame: that of some AArch64 vDSOs passes over the interrupted function.
  if (std::optional<FrameRules> known = abi.recognize(site)) return SourcedRules{*known};
  if (const std::optional<symbols::GoTable>& table = go_table(); table && !rules) {
    if (std::optional<SourcedRules> of_go = go_rules_at(abi, *table, site)) return of_go;
  }
  if (!rules) rules = debug_frame_rules_at(abi, address);
  return rules ? std::optional(SourcedRules{*rules}) : std::nullopt;
}

std::optional<FrameRules> FileRules::eh_frame_rules_at(LinkAddress address) const {
  // `_start` may say that it has no caller only after a first instruction, the landing pad for indirect branches.
  if (address == file_.entry_point()) {
    constexpr uint64_t landing_pad_size = 4;
    const std::optional<FrameRules> next = eh_frame_.rules_at(LinkAddress{raw(address) + landing_pad_size});
    if (next && next->row.registers[next->return_address_register].kind() == cfi::RegisterRule::Kind::undefined) {
      return next;
    }
  }
  return eh_frame_.rules_at(address);
}

std::optional<FrameRules> FileRules::debug_frame_rules_at(const Abi& abi, LinkAddress address) const {
  std::optional<FrameRules> rules = debug_frame().rules_at(address);
  if (!rules || !is_go_) return rules;

  // This Go is too old for `go_table`. Its DWARF does not tell where the runtime has moved to another stack.
  const cfi::FunctionBounds bounds = debug_frame().function_at(address).value_or(cfi::FunctionBounds{});
  const uint64_t size = raw(bounds.end) - raw(bounds.start);
  if (seems_to_switch_stacks(abi, file_, bounds.start, size)) {
    rules->row.cfa_register = cfi::FrameRow::no_register;
  }
  return rules;
}

const FrameTable& FileRules::debug_frame() const {
  return debug_frame_.get([this] {
    FrameTable own = FrameTable::from_debug_frame(file_);
    const elf::ElfFile* debug_file = own.size() == 0 && find_debug_file_ ? find_debug_file_() : nullptr;
    return debug_file != nullptr ? FrameTable::from_debug_frame(*debug_file) : std::move(own);
  });
}

const std::optional<symbols::GoTable>& FileRules::go_table() const {
  return go_table_.get([this] { return symbols::GoTable::find(file_); });
}

}  // namespace scorch::unwind
