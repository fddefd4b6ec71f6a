#include "perf/kernel/spelling.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/text.h"

namespace scorch::kernel {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> older(to.size() + 1);
  std::vector<size_t> old(to.size() + 1);
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string spelling_hint(std::string_view typed, std::span<const std::string> candidates) {
  const std::string wanted = lower_case(typed);
  size_t limit = std::clamp<size_t>(wanted.size() / 3, 1, 4) + 1;
  const std::string* best = nullptr;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= wanted.size() + limit || wanted.size() >= candidate.size() + limit) continue;
    if (const size_t distance = edit_distance(wanted, lower_case(candidate)); distance < limit) {
      limit = distance;
      best = &candidate;
    }
  }
  return best == nullptr ? std::string() : " Did you mean '" + *best + "'?";
}

}  // namespace scorch::kernel
