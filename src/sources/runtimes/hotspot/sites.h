#pragma once

#include "sources/runtimes/hotspot/code_cache.h"
#include "sources/runtimes/hotspot/methods.h"

namespace scorch::runtimes::hotspot {

/// Works out the names and the rules of addresses in compiled methods and stubs, and keeps them with their blob.
class Sites {
 public:
  Sites(const VmMemory& memory, const Layout& layout, Methods& methods, FrameNames& names)
      : memory_(memory), layout_(layout), methods_(methods), names_(names) {}

  /// Null if no frame can be there, or if its methods cannot be read. It is valid until the next call.
  const CodeSite* find(Blob& blob, uint64_t pc, bool is_interrupted, Timestamp time);

 private:
  std::optional<CodeSite> in_method(const Blob& blob, uint64_t pc, bool is_interrupted, Timestamp time);
  std::vector<unwind::Rule> rules_in_method(const Blob& blob, uint64_t pc) const;
  bool is_in_prologue(const Blob& blob, uint64_t pc) const;
  CodeSite in_stub(const Blob& blob, uint64_t pc, bool is_interrupted);
  std::string stub_name(const Blob& blob, uint64_t address) const;

  const VmMemory& memory_;
  const Layout& layout_;
  Methods& methods_;
  FrameNames& names_;
};

/// Whether the blob converts arguments between interpreted and compiled code, and so moves the return address.
bool is_adapter(const Blob& blob);

}  // namespace scorch::runtimes::hotspot
