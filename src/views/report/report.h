// A table per event, as text, JSON or CSV.
#pragma once

#include <optional>
#include <span>

#include "base/output.h"
#include "base/text_style.h"
#include "model/analysis/breakdown.h"
#include "model/analysis/health.h"

namespace scorch::report {

/// The call trees under the rows of a text report.
struct TreeView {
  enum class Order : uint8_t { caller_first, callee_first };
  enum class Value : uint8_t { percent, percent_of_parent, period, samples };
  /// The last two list each chain of calls by itself: a frame on each line, or all on one.
  enum class Layout : uint8_t { graph, flat, folded };

  /// A memory or branch report has trees only if the user asked for them.
  bool shown = true;
  bool asked_for = false;
  /// As in perf, callers come first by default if the report has children, and callees if not.
  std::optional<Order> order;
  Value value = Value::percent;
  Layout layout = Layout::graph;
  /// By default the report's own limit if it has one, or else 0.5, and up to 2 in a small profile.
  std::optional<double> least_percent;
  /// For each tree; 0 means all.
  uint32_t most_lines = 0;
};

/// What the summary must know to suggest a next step.
struct SummaryView {
  /// What makes another command read the same recording: " -i FILE", or nothing. Unset if no command can.
  std::optional<std::string> input_arguments;
  /// Whether a filter has left samples out.
  bool is_partial = false;
};

struct ReportView {
  analysis::Keys keys;
  bool children = false;
  /// Rows below it are left out.
  double least_percent = 0;
  /// Shares are of the samples that passed the filters, and not of all.
  bool relative = false;
  /// The first event's table also has the others, which in text and CSV then have none of their own.
  bool side_by_side = false;

  // The rest is for text only.
  bool show_samples = false;
  bool show_period = false;
  bool show_addresses = false;
  /// If not empty: the headings of the columns to show, in their order. Any other keys follow.
  std::vector<std::string> headings;
  /// See `table::TextLayout`.
  std::string separator;
  /// Each key's rows stand under those of the key before it.
  bool is_hierarchy = false;
  /// Leaves out all comments but the warnings.
  bool is_quiet = false;
  /// Trees and the summary leave out templates' arguments, and what the standard library's functions call in turn.
  bool folds = true;
  std::optional<SummaryView> summary;
  TreeView trees;

  /// What 100% stands for.
  profile::Weight whole(const profile::Event& event) const;
  /// The leading rows that reach `least_percent`.
  std::span<const analysis::Row> shown_rows(const analysis::Breakdown& breakdown, const profile::Event& event) const;
};

/// Opens with a summary if the view has one, leaves out events without samples, and ends with the findings.
void write_report_text(Output& output, const profile::Profile& profile, const ReportView& view,
                       std::span<const analysis::Finding> findings, const TextStyle& style);
/// One line.
void write_report_json(Output& output, const profile::Profile& profile, const ReportView& view,
                       std::span<const analysis::Finding> findings);
void write_report_csv(Output& output, const profile::Profile& profile, const ReportView& view);

}  // namespace scorch::report
