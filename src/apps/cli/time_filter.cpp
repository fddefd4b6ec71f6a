#include "apps/cli/time_filter.h"

#include <algorithm>

#include "base/lists.h"
#include "base/quantities.h"
#include "base/text.h"

namespace scorch::cli {
namespace {

std::optional<profile::Filter::TimeRange> parse_time_range(std::string_view text) {
  const std::vector<std::string_view> ends = split(text, ',');
  const std::optional<Timestamp> first = parse_timestamp(trimmed(ends[0]));
  const std::optional<Timestamp> last =
      ends.size() < 2 || ends[1].empty() ? UINT64_MAX : parse_timestamp(trimmed(ends[1]));
  if (ends.size() > 2 || !first || !last || *last < *first) return std::nullopt;
  return profile::Filter::TimeRange{*first, *last};
}

std::optional<double> parse_percent(std::string_view text) {
  if (!text.ends_with('%')) return std::nullopt;
  const std::optional<double> percent = parse_percentage(text);
  if (!percent || *percent < 0 || *percent > 100) return std::nullopt;
  return percent;
}

std::optional<profile::Filter::TimeShare> parse_time_share(std::string_view text) {
  if (const std::vector<std::string_view> ends = split(text, '-'); ends.size() == 2) {
    const std::optional<double> first = parse_percent(trimmed(ends[0]));
    const std::optional<double> last = parse_percent(trimmed(ends[1]));
    if (!first || !last || *last < *first) return std::nullopt;
    return profile::Filter::TimeShare{*first / 100, *last / 100};
  }
  const size_t slash = text.find('/');
  const std::optional<double> size = parse_percent(text.substr(0, slash));
  const std::optional<uint32_t> slice =
      slash == std::string_view::npos ? 1U : parse_integer<uint32_t>(text.substr(slash + 1));
  if (!size || !slice || *slice == 0 || *size * (*slice - 1) >= 100) return std::nullopt;
  return profile::Filter::TimeShare{*size * (*slice - 1) / 100, std::min(*size * *slice / 100, 1.0)};
}

/// Spaces separate ranges, except beside the comma of one whose other end follows, as in "1.5, 2.5".
std::vector<std::string> split_time_ranges(std::string_view text) {
  std::vector<std::string> ranges;
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) continue;
    const std::string last = ranges.empty() ? "" : ranges.back();
    const bool meets_at_comma = !last.empty() && (last.ends_with(',') || word.starts_with(','));
    if (meets_at_comma && std::ranges::count(last, ',') + std::ranges::count(word, ',') == 1) {
      ranges.back() += word;
    } else {
      ranges.emplace_back(word);
    }
  }
  return ranges;
}

}  // namespace

Result<> add_time_filter(std::string_view text, profile::Filter& filter) {
  const auto wrong = [](std::string_view part) {
    return fail("'{}' is not a stretch of time. Give START,STOP in seconds, or shares such as 10%/2 or 20%-50%", part);
  };
  if (trimmed(text).empty()) return wrong(text);

  if (text.find('%') != std::string_view::npos) {
    for (const std::string_view part : split_list(text)) {
      const auto share = parse_time_share(part);
      if (!share) return wrong(part);
      filter.time_shares.push_back(*share);
      filter.items.push_back({fmt::format("the time {}", part), {.time_shares = {*share}}});
    }
    return {};
  }
  for (const std::string& part : split_time_ranges(text)) {
    const auto range = parse_time_range(part);
    if (!range) return wrong(part);
    filter.times.push_back(*range);
    filter.items.push_back({fmt::format("the time {}", part), {.times = {*range}}});
  }
  return {};
}

}  // namespace scorch::cli
