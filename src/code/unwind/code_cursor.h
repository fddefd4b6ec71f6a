#pragma once

#include "code/process/address_space.h"
#include "code/unwind/file_rules.h"
#include "code/unwind/rule_cache.h"

namespace scorch::unwind {

struct CodeRegion {
  process::Mapping mapping;
  /// Null for JIT code, and where the binary was not found. An offset in a module always has the same.
  const FileRules* rules = nullptr;
};

/// The code in one thread's address space.
class CodeMap {
 public:
  virtual ~CodeMap() = default;
  /// One that is not executable where there is no code.
  virtual CodeRegion region_at(RuntimeAddress address) = 0;
};

/// The region of code that a walk is in, and its rules. Most callers are in the same region as their callee.
class CodeCursor {
 public:
  CodeCursor(const Abi& abi, CodeMap& code, RuleCache& cache) : abi_(abi), code_(code), cache_(cache) {}

  /// Makes the code around `address` the current region. False, with no change, where there is none.
  bool enter(RuntimeAddress address) { return region_.mapping.contains(address) || enter_other(address); }

  /// Of the current region, as are the rest. May be null.
  const FileRules* rules() const { return region_.rules; }
  FileOffset offset_of(uint64_t pc) const { return FileOffset{pc - region_.mapping.bias}; }

  [[gnu::always_inline]] Rule rule_at(uint64_t pc, Arrival arrival) {
    if (region_.rules == nullptr) return {};
    const CodeAddress address = region_.mapping.locate(RuntimeAddress{pc});
    if (!RuleCache::fits(address)) return region_.rules->rule_at(abi_, offset_of(pc), arrival);

    const RuleCache::Key key = RuleCache::key_of(address, arrival);
    if (const Rule* cached = cache_.find(key)) return *cached;
    const Rule rule = region_.rules->rule_at(abi_, offset_of(pc), arrival);
    cache_.insert(key, rule);
    return rule;
  }

 private:
  [[gnu::noinline]] bool enter_other(RuntimeAddress address) {
    const CodeRegion region = code_.region_at(address);
    if (region.mapping.executable) region_ = region;
    return region.mapping.executable;
  }

  const Abi& abi_;
  CodeMap& code_;
  RuleCache& cache_;
  CodeRegion region_;
};

}  // namespace scorch::unwind
