#include "views/report/hierarchy.h"

#include <fmt/format.h>

#include "base/hash_map.h"
#include "base/text.h"
#include "model/analysis/side_by_side.h"

namespace scorch::report {
namespace {

class Hierarchy {
 public:
  Hierarchy(Output& output, const profile::Profile& profile, EventId event, const ReportView& view,
            const TextStyle& style)
      : output_(output), profile_(profile), view_(view), style_(style), whole_(view.whole(profile.events[event])) {
    for (size_t depth = 0; depth < view.keys.size(); ++depth) {
      const analysis::Breakdown level(profile,
                                      {.selection = {event}, .keys = first_keys(depth + 1), .merge_names = true});
      const analysis::Keys above = first_keys(depth);
      for (const analysis::Row& row : view.shown_rows(level, profile.events[event])) {
        rows_under_[analysis::row_identity(profile, above, row)].push_back(row);
      }
    }
  }

  void write(size_t depth, const std::string& parent) const {
    const auto rows = rows_under_.find(parent);
    if (depth == view_.keys.size() || rows == rows_under_.end()) return;
    const analysis::Key& key = view_.keys[depth];
    for (const analysis::Row& row : rows->second) {
      const double share = analysis::share(row.self, whole_);
      style_.write(output_, heat_of(share), fmt::format("{:{}.2f}%", 100 * share, 9 + 3 * depth));
      if (view_.show_samples) output_.print("  {:8}", row.self.samples);
      if (view_.show_period) output_.print("  {:12}", row.self.period);
      output_.write("  ");
      if (key.aspect() == analysis::Aspect::function) output_.print("[{}] ", analysis::level_mark(row.values.level));
      output_.print("{}\n", printable(key.text(profile_, row.values)));
      write(depth + 1, analysis::row_identity(profile_, first_keys(depth + 1), row));
    }
  }

 private:
  analysis::Keys first_keys(size_t count) const {
    return {view_.keys.begin(), view_.keys.begin() + static_cast<ptrdiff_t>(count)};
  }

  Output& output_;
  const profile::Profile& profile_;
  const ReportView& view_;
  const TextStyle& style_;
  profile::Weight whole_;
  /// By the identity of the row above them, heaviest first.
  HashMap<std::string, std::vector<analysis::Row>> rows_under_;
};

}  // namespace

void write_hierarchy(Output& output, const profile::Profile& profile, EventId event, const ReportView& view,
                     const TextStyle& style) {
  std::vector<std::string> headings;
  for (const analysis::Key& key : view.keys) {
    headings.push_back(printable(key.heading()));
  }
  if (!view.is_quiet) {
    style.write(output, Tone::strong,
                fmt::format("# Overhead  {}{}{}", view.show_samples ? " Samples  " : "",
                            view.show_period ? "      Period  " : "", fmt::join(headings, " / ")));
    output.put('\n');
  }
  Hierarchy(output, profile, event, view, style).write(0, "");
}

}  // namespace scorch::report
