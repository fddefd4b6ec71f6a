#include "perf/records/stack_end.h"

#include <algorithm>

namespace scorch::records {

void mark_end(std::vector<uint64_t>& chain, StackEnd end) {
  while (!chain.empty() && chain.back() == PERF_CONTEXT_USER) {
    chain.pop_back();
  }
  if (end == StackEnd::root) return;
  if (std::ranges::find(chain, PERF_CONTEXT_USER) == chain.end()) chain.push_back(PERF_CONTEXT_USER);
  chain.insert(chain.end(), static_cast<size_t>(end), truncated_chain_marker);
}

StackEnd marked_end(Words chain) {
  size_t first_mark = chain.size();
  while (first_mark > 0 && chain[first_mark - 1] == truncated_chain_marker) {
    --first_mark;
  }
  if (first_mark == chain.size()) return StackEnd::root;

  size_t user_part = 0;
  while (chain[user_part] != PERF_CONTEXT_USER) {
    ++user_part;
  }
  // The marker that opens the user part does not count, even if no frame follows it.
  const size_t marks = chain.size() - std::max(first_mark, user_part + 1);
  return marks < stack_end_count ? static_cast<StackEnd>(marks) : StackEnd::unexplained;
}

}  // namespace scorch::records
