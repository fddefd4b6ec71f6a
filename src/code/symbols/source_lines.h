#pragma once

#include <memory>

#include "base/lazy.h"
#include "code/dwarf/source_index.h"
#include "code/store/binary_store.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// The DWARF of a module, which is not even looked for until a line is wanted. Any thread may call it.
class SourceLines {
 public:
  /// Both must outlive this.
  SourceLines(store::BinaryStore& binaries, const Module& module) : binaries_(binaries), module_(module) {}

  bool exist() const { return index() != nullptr; }
  void append(LinkAddress address, std::vector<SourceFrame>& frames) const;
  std::string problem() const;

 private:
  const dwarf::SourceIndex* index() const;

  store::BinaryStore& binaries_;
  const Module& module_;
  Lazy<std::unique_ptr<dwarf::SourceIndex>> index_;
};

}  // namespace scorch::symbols
