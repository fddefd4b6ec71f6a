#pragma once

#include <string>

#include "code/symbols/symbolizer.h"
#include "views/annotate/code.h"

namespace scorch::elf {
class ElfFile;
}

namespace scorch::annotate {

/// Names the addresses that one body's instructions mention, as "parse+0x1c". Empty where there is no name.
class TargetNames {
 public:
  TargetNames(const profile::Profile& profile, const Body& body, store::BinaryStore& binaries,
              symbols::Symbolizer& symbolizer);

  std::string of_code(LinkAddress address) const;
  /// A variable, or else a function.
  std::string of_reference(LinkAddress address) const;

 private:
  CodeAddress located(LinkAddress address) const;

  const profile::Profile& profile_;
  Body body_;
  const Module& module_;
  symbols::Symbolizer& symbolizer_;
  const symbols::ModuleNames& names_;
  const elf::ElfFile* file_;
};

}  // namespace scorch::annotate
