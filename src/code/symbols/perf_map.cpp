#include "code/symbols/perf_map.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "code/symbols/text_encoding.h"

namespace scorch::symbols {
namespace {

std::optional<uint64_t> take_hex_field(std::string_view& line) {
  const std::string_view field = line.substr(0, line.find_first_of(" \t"));
  line = trimmed(line.substr(field.size()));
  return parse_integer<uint64_t>(field, 16);
}

}  // namespace

void PerfMap::read(std::string_view text) {
  if (text.size() < whole_bytes_ || !text.substr(0, whole_bytes_).ends_with(whole_ending_)) {
    start_over();
  } else if (text.size() == whole_bytes_ && entries_.size() == whole_entries_) {
    return;
  }
  entries_.resize(whole_entries_);

  if (whole_bytes_ == 0 && text.starts_with(utf8_byte_order_mark)) whole_bytes_ = utf8_byte_order_mark.size();
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (size_t end = 0; (end = text.find(line_end, whole_bytes_)) != std::string_view::npos; whole_bytes_ = end + 1) {
    ++whole_lines_;
    if (!add_line(text.substr(whole_bytes_, end - whole_bytes_)) && !first_bad_line_) first_bad_line_ = whole_lines_;
  }
  whole_entries_ = entries_.size();
  const size_t ending_size = std::min<size_t>(whole_bytes_, 256);
  whole_ending_ = text.substr(whole_bytes_ - ending_size, ending_size);
  if (!add_line(text.substr(whole_bytes_)) && whole_lines_ == 0) first_bad_line_ = 1;

  std::vector<RangeMap::Range> ranges;
  ranges.reserve(entries_.size());
  for (const Symbol& entry : entries_) {
    ranges.push_back({entry.start, entry.start + entry.size, static_cast<uint32_t>(ranges.size())});
  }
  entry_at_ = RangeMap(std::move(ranges));
  index_overlaps();
}

void PerfMap::index_overlaps() {
  std::vector<uint32_t> order(entries_.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [this](uint32_t index) { return entries_[index].start; });
  overlaps_.clear();
  uint64_t reach = 0;
  for (size_t rank = 0; rank < order.size(); ++rank) {
    const Symbol& entry = entries_[order[rank]];
    const uint64_t end = entry.start + entry.size;
    const bool overlaps = entry.start < reach || (rank + 1 < order.size() && entries_[order[rank + 1]].start < end);
    reach = std::max(reach, end);
    if (overlaps) overlaps_.push_back({order[rank], reach});
  }
}

OtherNames PerfMap::other_names(uint64_t address) const {
  // One huge entry would otherwise make every lookup visit the whole map.
  constexpr size_t most_visited = 4096;
  const auto start_of = [this](const Overlap& overlap) { return entries_[overlap.entry].start; };
  const auto above = std::ranges::upper_bound(overlaps_, address, {}, start_of);
  std::vector<uint32_t> covering;
  for (auto at = above; at != overlaps_.begin() && static_cast<size_t>(above - at) < most_visited;) {
    if ((--at)->reach <= address) break;
    if (address - start_of(*at) < entries_[at->entry].size) covering.push_back(at->entry);
  }
  const std::optional<Symbol> shown = covering.empty() ? std::nullopt : find(address);
  if (!shown) return {};

  std::ranges::sort(covering, std::greater());
  HashSet<std::string_view> seen = {shown->name};
  OtherNames others;
  for (const uint32_t index : covering) {
    if (seen.insert(entries_[index].name).second) others.add(entries_[index].name);
  }
  return others;
}

void PerfMap::start_over() {
  whole_bytes_ = 0;
  whole_lines_ = 0;
  whole_entries_ = 0;
  first_bad_line_.reset();
}

bool PerfMap::add_line(std::string_view line) {
  line = trimmed(line);
  if (line.empty()) return true;
  const std::optional<uint64_t> start = take_hex_field(line);
  const std::optional<uint64_t> size = take_hex_field(line);
  if (!start || !size || line.empty()) return false;

  auto name = names_.find(line);
  if (name == names_.end()) name = names_.insert(arena_.keep(line)).first;
  entries_.push_back({.name = *name, .start = *start, .size = *size});
  return true;
}

std::optional<Symbol> PerfMap::find(uint64_t address) const {
  const std::optional<uint32_t> index = entry_at_.find(address);
  if (!index) return std::nullopt;
  return entries_[*index];
}

}  // namespace scorch::symbols
