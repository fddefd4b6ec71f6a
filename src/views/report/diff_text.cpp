#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text.h"
#include "views/report/diff.h"
#include "views/table/text.h"

namespace scorch::report {
namespace {

using analysis::Change;
using analysis::Diff;

/// One unit for the whole table, so that its numbers line up and compare at a glance.
class DiffUnit {
 public:
  explicit DiffUnit(const Diff& diff) : unit_(diff.event.unit) {
    in_seconds_ = std::max(diff.total.before.amount, diff.total.after.amount) >= 100'000'000'000;
  }

  std::string text(double amount) const {
    if (unit_ == profile::Unit::bytes) return human_size(static_cast<uint64_t>(std::round(amount)));
    if (unit_ != profile::Unit::nanoseconds) return with_separators(static_cast<uint64_t>(std::round(amount)));
    return in_seconds_ ? fmt::format("{:.2f} s", amount / 1e9) : fmt::format("{:.1f} ms", amount / 1e6);
  }
  std::string text(const analysis::Cost& cost) const { return text(static_cast<double>(cost.amount)); }
  std::string signed_text(double delta) const { return (delta < 0 ? "-" : "+") + text(std::abs(delta)); }

 private:
  profile::Unit unit_;
  bool in_seconds_;
};

std::string relative_change(const analysis::Cost& before, double delta) {
  if (before.amount == 0) return delta > 0 ? "new" : "";
  return fmt::format("{:+.1f}%", 100 * delta / static_cast<double>(before.amount));
}

std::string_view verdict_on(const Change& change, const Diff& diff, bool of_shares) {
  if (!change.significant()) return "";
  const bool is_duration = diff.event.unit == profile::Unit::nanoseconds || diff.event.unit == profile::Unit::cycles;
  if (is_duration && !of_shares && !diff.stopped_early) return change.delta > 0 ? "slower" : "faster";
  return change.delta > 0 ? "more" : "less";
}

std::string_view verdict_on_total(const Diff& diff) {
  if (diff.stopped_early) return "not comparable, since a recording was stopped early";
  return diff.total.significant() ? verdict_on(diff.total, diff, false) : "no significant change";
}

Tone tone_of(const Change& change) {
  if (!change.significant()) return Tone::faint;
  return change.delta > 0 ? Tone::hot : Tone::warm;
}

/// The diff and the rows must outlive it.
table::Table diff_text_table(const Diff& diff, std::span<const Diff::Row* const> rows) {
  table::Table table{.row_count = rows.size()};
  const auto add = [&](const char* heading, auto text) -> table::Column& {
    const auto cell = [rows, text](size_t row) { return std::string(text(rows[row]->change)); };
    return table.columns.emplace_back(table::Column{.heading = heading, .cell = cell, .room = 0});
  };
  table::Column& verdict =
      add("#", [&](const Change& change) { return verdict_on(change, diff, diff.options.shares); });
  verdict.role = table::Role::key;
  verdict.least_width = std::string_view("slower").size();

  const Change& total = diff.total;
  if (diff.options.shares) {
    const auto percent = [](double share) { return fmt::format("{:.2f}%", 100 * share); };
    add("Before", [=](const Change& change) { return percent(analysis::share_of(change.before, total.before)); });
    add("After", [=](const Change& change) { return percent(analysis::share_of(change.after, total.after)); });
    add("Delta", [](const Change& change) { return fmt::format("{:+.2f}%", 100 * change.delta); });
    add("Noise", [=](const Change& change) { return percent(change.noise); });
  } else {
    const DiffUnit unit(diff);
    add("Before", [unit](const Change& change) { return unit.text(change.before); });
    add("After", [unit](const Change& change) { return unit.text(change.after); });
    add("Delta", [unit](const Change& change) { return unit.signed_text(change.delta); });
    add("Noise", [unit](const Change& change) { return unit.text(change.noise); });
    add("Change", [](const Change& change) { return relative_change(change.before, change.delta); });
    add("Of total", [total](const Change& change) { return relative_change(total.before, change.delta); });
  }

  const analysis::Keys& keys = diff.options.keys;
  for (size_t index = 0; index < keys.size(); ++index) {
    table.columns.push_back({.heading = keys[index].heading(),
                             .role = table::Role::key,
                             .cell = [rows, index](size_t row) { return rows[row]->name[index]; },
                             .room = index + 1 == keys.size() ? 1U : 0U});
  }
  return table;
}

void write_diff_summary(Output& output, const Diff& diff, const DiffView& view) {
  const DiffUnit unit(diff);
  const Change& total = diff.total;
  output.print("# Event:  {}, {} {}\n", printable(diff.event.name), diff.options.shares ? "shares of" : "each row's",
               diff.options.children ? "cost with callees" : "own cost");
  const auto side = [&](const analysis::Cost& cost, size_t runs, const std::string& name) {
    return fmt::format("{}{} in {} samples, {}", unit.text(cost),
                       runs > 1 ? fmt::format(" (mean of {} runs)", runs) : "", with_separators(cost.samples),
                       printable(name));
  };
  output.print("# Before: {}\n", side(total.before, diff.runs_before, view.before_name));
  output.print("# After:  {}\n", side(total.after, diff.runs_after, view.after_name));
  output.print("# Total:  {} ({}), noise {}: {}\n", unit.signed_text(total.delta),
               relative_change(total.before, total.delta), unit.text(total.noise), verdict_on_total(diff));
  for (const auto& [from, to] : diff.renames) {
    output.print("# {} is taken to be {} under another name.\n", printable(to), printable(from));
  }
  output.write("#\n");
}

}  // namespace

void write_diff_text(Output& output, const Diff& diff, const DiffView& view, const TextStyle& style) {
  write_diff_summary(output, diff, view);
  std::vector<const Diff::Row*> shown;
  uint64_t significant = 0;
  for (const Diff::Row& row : diff.rows) {
    if (row.change.significant()) ++significant;
    const double size = std::max({std::abs(row.change.impact), analysis::share_of(row.change.before, diff.total.before),
                                  analysis::share_of(row.change.after, diff.total.after)});
    if (row.change.significant() || 100 * size >= view.least_percent) shown.push_back(&row);
  }

  constexpr table::TextLayout layout{.indent = 0, .widest_padding = 40, .least_name_width = 24};
  table::TextTable text(diff_text_table(diff, shown), layout, style);
  text.write_heading(output);
  for (size_t row = 0; row < shown.size(); ++row) {
    text.write_row(output, row, tone_of(shown[row]->change));
  }
  output.print("#\n# Rows that changed by more than the sampling noise{}: {} of {}.\n",
               diff.has_several_runs() ? " and the spread between runs" : "", with_separators(significant),
               with_separators(diff.rows.size()));
  if (const size_t hidden = diff.rows.size() - shown.size(); hidden > 0) {
    output.print("# Not shown: {} under {}% of the total. --percent-limit 0 shows all.\n", with_separators(hidden),
                 view.least_percent);
  }
}

}  // namespace scorch::report
