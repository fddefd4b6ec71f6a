#include "code/process/address_space.h"

#include <algorithm>

namespace scorch::process {
namespace {

Mapping clipped(Mapping mapping, uint64_t start, uint64_t end) {
  mapping.start = std::max(mapping.start, start);
  mapping.end = std::min(mapping.end, end);
  return mapping;
}

}  // namespace

void AddressSpace::map(Timestamp time, const Mapping& mapping) {
  if (mapping.end <= mapping.start) return;
  if (snapshot_) {
    since_snapshot_.push_back(mapping);
    // Each child replays the changes since the snapshot. Once those outnumber the square root of all mappings, a new
    // snapshot is cheaper.
    if (since_snapshot_.size() * since_snapshot_.size() > snapshot_->size()) snapshot_.reset();
  }
  if (changes_.empty() || changes_.back() != time) changes_.push_back(time);

  split_at(mapping.start);
  split_at(mapping.end);
  const Layer layer{time, mapping.bias, mapping.module, mapping.executable};
  auto next = segments_.lower_bound(mapping.start);
  for (uint64_t address = mapping.start; address < mapping.end; ++next) {
    if (next == segments_.end() || next->first > address) {
      const uint64_t gap_end = next == segments_.end() ? mapping.end : std::min(mapping.end, next->first);
      next = segments_.emplace_hint(next, address, Segment{gap_end, {}});
    }
    std::vector<Layer>& layers = next->second.layers;
    drop_history_before(layers, horizon_);
    if (!layers.empty() && layers.back().since == time) layers.pop_back();
    layers.push_back(layer);
    address = next->second.end;
  }
}

void AddressSpace::map_beneath(const Mapping& mapping) {
  inherited_ = std::make_shared<const Snapshot>(Snapshot{mapping});
  snapshot_.reset();
}

void AddressSpace::split_at(uint64_t address) {
  const auto after = segments_.lower_bound(address);
  if (after == segments_.begin()) return;
  Segment& segment = std::prev(after)->second;
  if (segment.end <= address) return;
  segments_.emplace_hint(after, address, segment);
  segment.end = address;
}

AddressSpace AddressSpace::fork() {
  if (!snapshot_) {
    snapshot_ = segments_.empty() ? inherited_ : std::make_shared<const Snapshot>(latest_mappings());
    since_snapshot_.clear();
  }
  AddressSpace child;
  child.inherited_ = snapshot_;
  for (const Mapping& mapping : since_snapshot_) {
    child.map(0, mapping);
  }
  return child;
}

AddressSpace::Snapshot AddressSpace::latest_mappings() const {
  Snapshot mappings;
  for (uint64_t address = 0; address != UINT64_MAX;) {
    const Mapping mapping = find(RuntimeAddress{address}, UINT64_MAX);
    if (mapping.module != ModuleId::unknown) mappings.push_back(mapping);
    address = mapping.end;
  }
  return mappings;
}

Mapping AddressSpace::find(RuntimeAddress address, Timestamp time) const {
  const auto after = segments_.upper_bound(raw(address));
  uint64_t start = 0;
  uint64_t end = after == segments_.end() ? UINT64_MAX : after->first;
  if (after != segments_.begin()) {
    const auto& [segment_start, segment] = *std::prev(after);
    start = segment.end;
    if (raw(address) < segment.end) {
      start = segment_start;
      end = segment.end;
      if (const Layer* layer = in_force_at(segment.layers, time).item) {
        return {start, end, layer->bias, layer->module, layer->executable};
      }
    }
  }
  return clipped(find_inherited(raw(address)), start, end);
}

Mapping AddressSpace::find_inherited(uint64_t address) const {
  Mapping gap{.start = 0, .end = UINT64_MAX};
  if (!inherited_) return gap;
  const auto after = std::ranges::upper_bound(*inherited_, address, {}, &Mapping::start);
  if (after != inherited_->end()) gap.end = after->start;
  if (after == inherited_->begin()) return gap;
  const Mapping& before = *std::prev(after);
  if (address < before.end) return before;
  gap.start = before.end;
  return gap;
}

Period AddressSpace::stable_period(Timestamp time) const {
  const auto after = std::ranges::upper_bound(changes_, time);
  return {after == changes_.begin() ? 0 : *std::prev(after), after == changes_.end() ? UINT64_MAX : *after};
}

void AddressSpace::forget_before(Timestamp time) {
  horizon_ = time;
  if (changes_.size() < 2 || changes_[changes_.size() / 2] > time) return;
  // History is dropped only when half of it can go, which keeps the average cost of a change constant.
  changes_.erase(changes_.begin(), std::prev(std::ranges::upper_bound(changes_, time)));
}

}  // namespace scorch::process
