#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "code/cfi/frame_table.h"
#include "code/unwind/rule.h"

namespace scorch::unwind {

/// The rules of one binary, from its tables and else from its code. Every method may be called from any thread.
class FileRules {
 public:
  /// Called at most once, and only for an address that the file itself has no rules for. It may return null.
  using DebugFileFinder = std::function<const binary::ElfFile*()>;

  explicit FileRules(const binary::ElfFile& file, DebugFileFinder find_debug_file = {});

  /// `offset` is that of the frame's next instruction: a return address is not adjusted.
  Rule rule_at(const Abi& abi, FileOffset offset, Arrival arrival) const;
  std::optional<binary::FrameRules> full_rules_at(const Abi& abi, FileOffset offset, Arrival arrival) const;

 private:
  std::optional<Site> site_at(FileOffset offset, Arrival arrival) const;
  std::optional<binary::FrameRules> certain_rules_at(const Abi& abi, const Site& site) const;
  std::optional<binary::FrameRules> eh_frame_rules_at(LinkAddress address) const;
  std::optional<binary::FrameRules> debug_frame_rules_at(const Abi& abi, LinkAddress address) const;
  const binary::FrameTable& debug_frame() const;

  const binary::ElfFile& file_;
  bool is_go_;
  binary::FrameTable eh_frame_;
  DebugFileFinder find_debug_file_;
  mutable std::once_flag debug_frame_loaded_;
  mutable binary::FrameTable debug_frame_;
};

}  // namespace scorch::unwind
