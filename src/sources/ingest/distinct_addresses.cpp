#include "sources/ingest/distinct_addresses.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <utility>

namespace scorch::ingest {
namespace {

struct SortItem {
  uint64_t offset;
  uint32_t generation;
  /// Where it stood among the addresses given.
  uint32_t origin;
};

bool same_address(const SortItem& left, const SortItem& right) {
  return left.offset == right.offset && left.generation == right.generation;
}

/// By radix, over only the bits in which the offsets differ: three passes for a binary of 30 MB.
void sort_by_offset(std::span<SortItem> items) {
  constexpr unsigned digit_bits = 9;
  constexpr size_t digit_count = size_t{1} << digit_bits;
  uint64_t varying = 0;
  for (const SortItem& item : items) {
    varying |= item.offset ^ items.front().offset;
  }

  const auto spare = std::make_unique_for_overwrite<SortItem[]>(items.size());
  std::span<SortItem> from = items;
  std::span<SortItem> to(spare.get(), items.size());
  for (unsigned shift = 0; shift < 64 && varying >> shift != 0; shift += digit_bits) {
    const auto digit = [shift](const SortItem& item) { return item.offset >> shift & (digit_count - 1); };
    std::array<uint32_t, digit_count> next{};
    for (const SortItem& item : from) {
      ++next[digit(item)];
    }
    for (uint32_t start = 0; uint32_t & slot : next) {
      start += std::exchange(slot, start);
    }
    for (const SortItem& item : from) {
      to[next[digit(item)]++] = item;
    }
    std::swap(from, to);
  }
  if (from.data() != items.data()) std::ranges::copy(from, items.begin());
}

/// Returns how many are distinct.
size_t sort_addresses(std::span<SortItem> items) {
  constexpr size_t worth_a_radix_sort = 512;
  if (items.size() >= worth_a_radix_sort && std::ranges::none_of(items, &SortItem::generation)) {
    sort_by_offset(items);
  } else {
    std::ranges::sort(items, {}, [](const SortItem& item) { return std::pair(item.offset, item.generation); });
  }
  size_t distinct = 0;
  for (size_t index = 0; index < items.size(); ++index) {
    distinct += index == 0 || !same_address(items[index - 1], items[index]) ? 1 : 0;
  }
  return distinct;
}

std::vector<ModuleId> modules_in_use(const Modules& modules, const IdVector<ModuleId, uint32_t>& uses) {
  std::vector<ModuleId> order = {ModuleId::unknown, ModuleId::truncated};
  for (const ModuleId id : modules.ids()) {
    if (id > ModuleId::truncated && uses[id] > 0) order.push_back(id);
  }
  std::ranges::stable_sort(order.begin() + 2, order.end(), {}, [&](ModuleId id) {
    return std::tie(modules[id].name, modules[id].path, modules[id].build_id, modules[id].inode);
  });
  return order;
}

}  // namespace

DistinctAddresses distinct_addresses(const Modules& modules, std::span<const std::span<const CodeAddress>> lists,
                                     WorkerPool& pool) {
  IdVector<ModuleId, uint32_t> slots;
  slots.resize(modules.size());
  for (const std::span<const CodeAddress> list : lists) {
    for (const CodeAddress& address : list) {
      ++slots[address.module];
    }
  }

  DistinctAddresses result;
  std::vector<uint32_t> starts = {0};
  for (const ModuleId id : modules_in_use(modules, slots)) {
    result.modules.add(modules[id]);
    starts.push_back(starts.back() + std::exchange(slots[id], starts.back()));
  }

  const auto items = std::make_unique_for_overwrite<SortItem[]>(starts.back());
  uint32_t origin = 0;
  for (const std::span<const CodeAddress> list : lists) {
    for (const CodeAddress& address : list) {
      items[slots[address.module]++] = {address.offset, address.generation, origin++};
    }
  }

  const auto items_of = [&](size_t module) {
    return std::span(items.get() + starts[module], items.get() + starts[module + 1]);
  };
  std::vector<size_t> firsts(result.modules.size() + 1);
  pool.for_each(result.modules.size(),
                [&](size_t module, unsigned /*worker*/) { firsts[module + 1] = sort_addresses(items_of(module)); });
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());

  result.addresses.resize(firsts.back());
  result.indexes.resize(origin);
  pool.for_each(result.modules.size(), [&](size_t module, unsigned /*worker*/) {
    size_t next = firsts[module];
    for (const SortItem* previous = nullptr; const SortItem& item : items_of(module)) {
      if (previous == nullptr || !same_address(*previous, item)) {
        result.addresses[next++] = {item.offset, static_cast<ModuleId>(module), item.generation};
      }
      result.indexes[item.origin] = static_cast<uint32_t>(next - 1);
      previous = &item;
    }
  });
  return result;
}

}  // namespace scorch::ingest
