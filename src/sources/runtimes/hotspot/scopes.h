// What a compiled method records of its source. A `PcDesc` ties an address to a scope, which names a method, a place in
// it, and the scope that it was inlined into. Unless the VM is told otherwise, only calls and safepoints have one.
#pragma once

#include <optional>
#include <vector>

#include "sources/runtimes/hotspot/code_cache.h"

namespace scorch::runtimes::hotspot {

struct Scope {
  /// The address of its `Method`.
  uint64_t method = 0;
  /// Beyond all bytecodes where it is not known.
  uint32_t bytecode_index = UINT32_MAX;

  bool operator==(const Scope&) const = default;
};

/// Innermost first.
using Scopes = std::vector<Scope>;

/// Nothing unless the compiler recorded this very address.
std::optional<Scopes> recorded_scopes(const Blob& blob, const Layout& layout, uint64_t return_address);

/// For any other address: the scopes that the records before and after it have in common. Code of a method that was
/// inlined between the two so counts for its caller, and not for some neighbour. Empty if there are no such records.
Scopes surrounding_scopes(const Blob& blob, const Layout& layout, uint64_t pc);

}  // namespace scorch::runtimes::hotspot
