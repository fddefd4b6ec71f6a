#include "views/precise/figures.h"

#include <algorithm>

namespace scorch::precise {

using records::MemoryLevel;

Source source_of(const records::MemoryAccess& access) {
  if (access.missed_level) return Source::unknown;
  if (access.remote) return Source::remote;
  switch (access.level) {
    case MemoryLevel::unknown:
      return Source::unknown;
    case MemoryLevel::l1:
      return Source::l1;
    case MemoryLevel::fill_buffer:
      return Source::fill_buffer;
    case MemoryLevel::l2:
      return Source::l2;
    case MemoryLevel::l3:
      return Source::l3;
    case MemoryLevel::other_cache:
      return Source::other_cache;
    case MemoryLevel::dram:
      return Source::dram;
    default:
      return Source::other;
  }
}

void Latencies::add(uint64_t cycles, uint64_t times) {
  auto place = std::ranges::lower_bound(times_, std::pair(cycles, uint64_t{0}));
  if (place == times_.end() || place->first != cycles) place = times_.insert(place, {cycles, 0});
  place->second += times;
  count_ += times;
  sum_ += cycles * times;
}

void Latencies::add(const Latencies& other) {
  for (const auto& [cycles, times] : other.times_) {
    add(cycles, times);
  }
}

uint64_t Latencies::percentile(uint64_t percent) const {
  uint64_t seen = 0;
  for (const auto& [cycles, times] : times_) {
    seen += times;
    if (seen * 100 >= count_ * percent) return cycles;
  }
  return 0;
}

void Figures::add(const records::MemoryAccess& access) {
  loads += access.operation == records::MemoryOperation::load ? 1 : 0;
  stores += access.operation == records::MemoryOperation::store ? 1 : 0;
  const Source source = source_of(access);
  ++sources[raw(source)];
  if (source != Source::unknown || access.missed_level) {
    ++cache_lookups;
    misses += source != Source::l1 ? 1 : 0;
  }
  tlb_misses += access.tlb == records::TlbResult::miss ? 1 : 0;
  modified_hits += access.snoop == records::SnoopResult::hit_modified ? 1 : 0;
  if (access.latency_cycles) latencies.add(*access.latency_cycles);
}

void Figures::add(const records::IbsFetch& fetch) {
  cache_lookups += fetch.cache_miss.has_value() ? 1 : 0;
  misses += fetch.cache_miss.value_or(false) ? 1 : 0;
  l1_tlb_misses += fetch.l1_tlb_miss ? 1 : 0;
  tlb_misses += fetch.l2_tlb_miss ? 1 : 0;
  latencies.add(fetch.latency);
}

void Figures::add(const records::IbsOp& op) {
  branches += op.branch ? 1 : 0;
  mispredicted += op.branch_mispredicted.value_or(false) ? 1 : 0;
  latencies.add(op.tag_to_retire);
}

void Figures::add(const records::Branch& branch) {
  branches += branch.predicted || branch.mispredicted ? 1 : 0;
  mispredicted += branch.mispredicted ? 1 : 0;
  if (branch.cycles != 0) latencies.add(branch.cycles);
}

Figures& Figures::operator+=(const Figures& other) {
  for (const auto counter : {&Figures::samples, &Figures::period, &Figures::loads, &Figures::stores, &Figures::misses,
                             &Figures::cache_lookups, &Figures::tlb_misses, &Figures::l1_tlb_misses,
                             &Figures::modified_hits, &Figures::branches, &Figures::mispredicted}) {
    this->*counter += other.*counter;
  }
  for (size_t index = 0; index < source_count; ++index) {
    sources[index] += other.sources[index];
  }
  latencies.add(other.latencies);
  return *this;
}

}  // namespace scorch::precise
