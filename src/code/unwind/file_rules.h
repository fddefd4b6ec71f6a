#pragma once

#include <functional>
#include <optional>

#include "base/lazy.h"
#include "code/cfi/frame_table.h"
#include "code/unwind/dynamic_links.h"
#include "code/unwind/go_rules.h"
#include "code/unwind/rule.h"

namespace scorch::unwind {

/// The rules of one binary, from its tables and else from its code. Every method may be called from any thread.
class FileRules {
 public:
  /// Called at most once, and only for an address that the file itself has no rules for. It may return null.
  using DebugFileFinder = std::function<const elf::ElfFile*()>;

  explicit FileRules(const elf::ElfFile& file, DebugFileFinder find_debug_file = {});

  /// `offset` is that of the frame's next instruction: a return address is not adjusted.
  Rule rule_at(const Abi& abi, FileOffset offset, Arrival arrival) const;
  /// Nothing where the rule is inferred.
  std::optional<cfi::FrameRules> full_rules_at(const Abi& abi, FileOffset offset, Arrival arrival) const;
  /// Whether a thread that was interrupted here has a caller that is in its link register and in no frame record.
  bool has_caller_in_link_register(const Abi& abi, FileOffset offset) const;
  bool has_go_code() const { return go_table().has_value(); }
  /// A file with Go code may have C code too.
  bool is_go_function_at(FileOffset offset) const;

  const elf::ElfFile& file() const { return file_; }
  /// The function, or the part of one, that a table has around `address`.
  std::optional<cfi::FunctionBounds> function_at(LinkAddress address) const;
  const DynamicLinks& dynamic_links() const;

 private:
  std::optional<Site> site_at(FileOffset offset, Arrival arrival) const;
  std::optional<SourcedRules> known_rules_at(const Abi& abi, const Site& site) const;
  std::optional<cfi::FrameRules> eh_frame_rules_at(LinkAddress address) const;
  std::optional<cfi::FrameRules> debug_frame_rules_at(const Abi& abi, LinkAddress address) const;
  const cfi::FrameTable& debug_frame() const;
  const std::optional<symbols::GoTable>& go_table() const;

  const elf::ElfFile& file_;
  bool is_go_;
  cfi::FrameTable eh_frame_;
  DebugFileFinder find_debug_file_;
  Lazy<cfi::FrameTable> debug_frame_;
  Lazy<std::optional<symbols::GoTable>> go_table_;
  Lazy<DynamicLinks> dynamic_links_;
};

}  // namespace scorch::unwind
