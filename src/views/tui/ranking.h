// The rows of the browser and of top: one table for all events, filtered and ranked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/analysis/metric_columns.h"
#include "model/analysis/side_by_side.h"
#include "views/tui/screen.h"

namespace scorch::tui {

/// `call` is for waits and allocations: by the user's function, the call that it made, and the state or the line.
enum class Grouping : uint8_t { function, binary, thread, line, call, attribute };

/// Narrows the samples to a thread or a binary. It holds no ids, so it carries over from one profile to the next.
struct Zoom {
  /// Without one, `name` is a binary's.
  std::optional<Pid> tid;
  std::string name;
};

struct RankingOptions {
  Grouping grouping = Grouping::function;
  /// For `Grouping::attribute`.
  std::optional<analysis::Key> attribute;
  /// Shares, order, trees and annotation are of this event.
  EventId event{};
  /// Rank by the samples that have the row anywhere in their stack.
  bool total = false;
  /// Rank by c1 x ... x c(n-1) / (cn + 1), where c are the events' samples.
  bool weighted = false;
  bool addresses = false;
  /// An event that counts time gets a column of it.
  bool times = false;
  /// Inlined functions get rows of their own, if the profile has them.
  bool inlined = true;
  /// Rows with fewer samples in every event are left out.
  uint64_t least_samples = 0;
  /// 0 means all.
  size_t most_rows = 0;
  std::string search;
  std::vector<Zoom> zooms;

  /// The profile must outlive it.
  analysis::Selection selection(const profile::Profile& profile) const;
  analysis::Keys keys(const profile::Profile& profile) const;
  std::string_view grouping_name() const;
  /// Starts with the profile's `wall` event, or else with its leaks or allocations, by call, if it has any.
  void prefer_calls(const profile::Profile& profile);
  /// Whether a row has no one thread or binary.
  bool is_by_attributes() const { return grouping >= Grouping::call; }
  /// Steps through the fixed groupings, and then through command lines and the attributes that the event has.
  void group_by_next(const profile::Profile& profile);
};

struct RankedRow {
  /// Its weights are those of the chosen event.
  analysis::Row row;
  analysis::SideBySide::Weights weights;
  double score = 0;
  /// Identifies the row by its text, so that the cursor can find it again in a newer profile.
  std::string identity;
};

/// Whether `text` holds `search`, whatever their case.
bool matches(std::string_view text, std::string_view search);
/// `short_name` with an ellipsis that every terminal can show: "std::map<...>::find".
std::string without_template_arguments(std::string_view name);
/// A printable name in `width` columns. Template arguments are the first to go.
std::string fitted_name(std::string_view name, size_t width);
/// " 12.34%", coloured by heat.
Span share_span(double share);

/// The profile must outlive it.
class Ranking {
 public:
  Ranking(const profile::Profile& profile, RankingOptions options);

  const std::vector<RankedRow>& rows() const { return rows_; }
  /// The headings, then up to `count` rows from `first` on.
  Lines lines(size_t first, size_t count, size_t width) const;
  /// The lines that come before the rows.
  size_t heading_height(size_t width) const { return lines(0, 0, width).size(); }

 private:
  void gather();
  void rank();
  std::string label(const RankedRow& ranked) const;
  std::string context(const RankedRow& ranked) const;
  Line figures(const RankedRow& ranked) const;
  std::vector<const analysis::MetricColumn*> metrics_that_fit(size_t room) const;
  std::string verdict() const;

  const profile::Profile* profile_;
  RankingOptions options_;
  analysis::MetricColumns metrics_;
  std::vector<RankedRow> rows_;
  profile::Weight whole_;
  /// For waits and allocations, whose numbers say little, rows show their time or bytes in place of all events'
  /// samples.
  bool shows_amount_ = false;
  bool is_of_heap_ = false;
  bool shows_time_ = false;
  IdVector<profile::FunctionId, uint64_t> addresses_;
};

}  // namespace scorch::tui
