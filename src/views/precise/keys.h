// What the rows of a memory or branch report are grouped by.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/analysis/keys.h"

namespace scorch::precise {

enum class Mode : uint8_t { memory, branches };

/// What a key looks at.
enum class Aspect : uint8_t {
  /// The thread, or the instruction: a branch's source.
  sample,
  branch_target,
  variable,
  data_module,
  page,
  cache_line,
  operation,
  level,
  tlb,
};

struct Key {
  Aspect aspect = Aspect::sample;
  /// As JSON and CSV spell it.
  std::string name;
  std::string heading;
  /// For `sample` and `branch_target`.
  analysis::Key plain;

  bool describes_data() const { return aspect > Aspect::branch_target; }
};
using Keys = std::vector<Key>;

/// Takes the keys of an ordinary report and those of the mode. Among branches, "symbol" stands for both ends. A page
/// or a cache line brings "pid" with it, since an address means something else in another process.
Result<Keys> parse_keys(std::string_view list, Mode mode);

bool has_aspect(const Keys& keys, Aspect aspect);

}  // namespace scorch::precise
