#include "code/symbols/symbol_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace scorch::symbols {
namespace {

/// A radix sort over the bits in which the starts differ: two or three passes for most binaries.
void sort_by_start(std::vector<SymbolEntry>& entries) {
  constexpr unsigned digit_bits = 12;
  constexpr uint64_t digit_mask = (1U << digit_bits) - 1;
  uint64_t differing = 0;
  for (const SymbolEntry& entry : entries) {
    differing |= entry.start ^ entries.front().start;
  }

  std::vector<SymbolEntry> sorted(entries.size());
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(digit_mask << shift);
    std::array<uint32_t, digit_mask + 1> next{};
    for (const SymbolEntry& entry : entries) {
      ++next[entry.start >> shift & digit_mask];
    }
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    for (const SymbolEntry& entry : entries) {
      sorted[next[entry.start >> shift & digit_mask]++] = entry;
    }
    entries.swap(sorted);
  }
}

}  // namespace

SymbolIndex::SymbolIndex(std::vector<SymbolEntry> entries) : entries_(std::move(entries)) {
  if (!std::ranges::is_sorted(entries_, {}, &SymbolEntry::start)) sort_by_start(entries_);
}

SymbolIndex::Aliases SymbolIndex::at_or_before(uint64_t address) const {
  const auto above = std::ranges::upper_bound(entries_, address, {}, &SymbolEntry::start);
  return ending_at(static_cast<size_t>(above - entries_.begin()));
}

SymbolIndex::Aliases SymbolIndex::starting_at(size_t begin) const {
  size_t end = begin;
  while (end < entries_.size() && entries_[end].start == entries_[begin].start) {
    ++end;
  }
  return entries().subspan(begin, end - begin);
}

SymbolIndex::Aliases SymbolIndex::ending_at(size_t end) const {
  size_t begin = end;
  while (begin > 0 && entries_[begin - 1].start == entries_[end - 1].start) {
    --begin;
  }
  return entries().subspan(begin, end - begin);
}

}  // namespace scorch::symbols
