#include "code/symbols/perf_map.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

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

  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (whole_bytes_ == 0 && text.starts_with(byte_order_mark)) whole_bytes_ = byte_order_mark.size();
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
