// The entries of a branch stack: Intel's LBR, AMD's BRS and LbrExtV2, Arm's BRBE.
#pragma once

#include <string_view>

#include "base/bytes.h"
#include "base/ids.h"

namespace scorch::records {

struct Branch {
  RuntimeAddress from{};
  RuntimeAddress to{};
  /// Both are false where the hardware does not tell.
  bool mispredicted = false;
  bool predicted = false;
  bool in_transaction = false;
  bool aborted = false;
  /// Since the branch before it; 0 where unknown.
  uint16_t cycles = 0;
  /// As perf spells it, such as "COND" or "IND_CALL"; empty where unknown.
  std::string_view type;
  /// As perf spells it, such as "SPEC_WRONG_PATH"; empty where unknown.
  std::string_view speculation;
};

/// Of `Sample::branches`.
inline size_t branch_count(Words branches) {
  return branches.size() / 3;
}
/// The newest branch has index 0.
Branch branch_at(Words branches, size_t index);

}  // namespace scorch::records
