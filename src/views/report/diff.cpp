#include "views/report/diff.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/json_writer.h"
#include "base/text.h"

namespace scorch::report {
namespace {

using analysis::Change;
using analysis::Diff;

/// One unit for the whole table, so that its numbers line up and compare at a glance.
class DiffUnit {
 public:
  explicit DiffUnit(const Diff& diff) : is_time_(diff.event.counts_time) {
    in_seconds_ = std::max(diff.total.before.amount, diff.total.after.amount) >= 100'000'000'000;
  }

  std::string text(double amount) const {
    if (!is_time_) return with_separators(static_cast<uint64_t>(std::round(amount)));
    return in_seconds_ ? fmt::format("{:.2f} s", amount / 1e9) : fmt::format("{:.1f} ms", amount / 1e6);
  }
  std::string text(const analysis::Cost& cost) const { return text(static_cast<double>(cost.amount)); }
  std::string signed_text(double delta) const { return (delta < 0 ? "-" : "+") + text(std::abs(delta)); }

 private:
  bool is_time_;
  bool in_seconds_;
};

std::string relative_change(double before, double delta) {
  if (before == 0) return delta > 0 ? "new" : "";
  return fmt::format("{:+.1f}%", 100 * delta / before);
}

struct DiffLine {
  Tone tone = Tone::strong;
  std::string_view verdict;
  std::vector<std::string> numbers;
  std::vector<std::string> names;
};

std::string_view verdict_on(const Change& change, const Diff& diff, bool of_shares) {
  if (!change.significant()) return "";
  if (diff.event.counts_time && !of_shares) return change.delta > 0 ? "slower" : "faster";
  return change.delta > 0 ? "more" : "less";
}

DiffLine diff_line(const Diff& diff, const Diff::Row& row) {
  const Change& change = row.change;
  DiffLine line{.tone = Tone::faint, .verdict = verdict_on(change, diff, diff.options.shares)};
  if (change.significant()) line.tone = change.delta > 0 ? Tone::hot : Tone::warm;
  if (diff.options.shares) {
    const double before = analysis::share_of(change.before, diff.total.before);
    line.numbers = {fmt::format("{:.2f}%", 100 * before),
                    fmt::format("{:.2f}%", 100 * analysis::share_of(change.after, diff.total.after)),
                    fmt::format("{:+.2f}%", 100 * change.delta), fmt::format("{:.2f}%", 100 * change.noise)};
  } else {
    const DiffUnit unit(diff);
    line.numbers = {unit.text(change.before),
                    unit.text(change.after),
                    unit.signed_text(change.delta),
                    unit.text(change.noise),
                    relative_change(static_cast<double>(change.before.amount), change.delta),
                    relative_change(static_cast<double>(diff.total.before.amount), change.delta)};
  }
  for (const std::string& name : row.name) {
    line.names.push_back(printable(name));
  }
  return line;
}

void write_diff_lines(Output& output, const std::vector<DiffLine>& lines, const TextStyle& style) {
  constexpr size_t widest_inner_name = 40;
  constexpr size_t narrowest_last_name = 24;
  std::vector<size_t> number_widths(lines[0].numbers.size());
  std::vector<size_t> name_widths(lines[0].names.size());
  for (const DiffLine& line : lines) {
    for (size_t index = 0; index < number_widths.size(); ++index) {
      number_widths[index] = std::max(number_widths[index], line.numbers[index].size());
    }
    for (size_t index = 0; index < name_widths.size(); ++index) {
      name_widths[index] = std::clamp(display_width(line.names[index]), name_widths[index], widest_inner_name);
    }
  }
  for (const DiffLine& line : lines) {
    std::string text = padded(line.verdict, 6);
    for (size_t index = 0; index < number_widths.size(); ++index) {
      text += fmt::format("  {:>{}}", line.numbers[index], number_widths[index]);
    }
    for (size_t index = 0; index + 1 < name_widths.size(); ++index) {
      const std::string& name = line.names[index];
      text += "  " + padded(style.width > 0 ? shortened(name, widest_inner_name) : name, name_widths[index]);
    }
    text += "  ";
    const size_t room = std::max(style.width, display_width(text) + narrowest_last_name) - display_width(text);
    text += style.width > 0 ? shortened(line.names.back(), room) : line.names.back();
    style.write(output, line.tone, text);
    output.put('\n');
  }
}

void write_diff_summary(Output& output, const Diff& diff, const DiffView& view) {
  const DiffUnit unit(diff);
  const Change& total = diff.total;
  output.print("# Event:  {}, {} {}\n", printable(diff.event.name), diff.options.shares ? "shares of" : "each row's",
               diff.options.children ? "cost with callees" : "own cost");
  output.print("# Before: {} in {} samples, {}\n", unit.text(total.before), with_separators(total.before.samples),
               printable(view.before_name));
  output.print("# After:  {} in {} samples, {}\n", unit.text(total.after), with_separators(total.after.samples),
               printable(view.after_name));
  output.print("# Total:  {} ({}), noise {}: {}\n", unit.signed_text(total.delta),
               relative_change(static_cast<double>(total.before.amount), total.delta), unit.text(total.noise),
               total.significant() ? verdict_on(total, diff, false) : "no significant change");
  for (const auto& [from, to] : diff.renames) {
    output.print("# {} is taken to be {} under another name.\n", printable(to), printable(from));
  }
  output.write("#\n");
}

void write_json_costs(JsonWriter& json, const Change& change) {
  json.field("before", change.before.amount).field("after", change.after.amount);
  json.field("delta", static_cast<int64_t>(change.after.amount - change.before.amount));
  json.field("noise", std::round(change.noise));
}

void end_json_change(JsonWriter& json, const Change& change) {
  json.field("significant", change.significant());
  json.field("before_samples", change.before.samples).field("after_samples", change.after.samples).end_object();
}

}  // namespace

void write_diff_text(Output& output, const Diff& diff, const DiffView& view, const TextStyle& style) {
  write_diff_summary(output, diff, view);
  std::vector<DiffLine> lines = {{.verdict = "#", .numbers = {"Before", "After", "Delta", "Noise"}}};
  if (!diff.options.shares) lines[0].numbers.insert(lines[0].numbers.end(), {"Change", "Of total"});
  for (const analysis::Key& key : diff.options.keys) {
    lines[0].names.push_back(printable(key.heading()));
  }
  uint64_t significant = 0;
  for (const Diff::Row& row : diff.rows) {
    if (row.change.significant()) ++significant;
    const double size = std::max({std::abs(row.change.impact), analysis::share_of(row.change.before, diff.total.before),
                                  analysis::share_of(row.change.after, diff.total.after)});
    if (row.change.significant() || 100 * size >= view.least_percent) lines.push_back(diff_line(diff, row));
  }
  write_diff_lines(output, lines, style);
  output.print("#\n# Rows that changed by more than the sampling noise: {} of {}.\n", with_separators(significant),
               with_separators(diff.rows.size()));
  if (const size_t hidden = diff.rows.size() + 1 - lines.size(); hidden > 0) {
    output.print("# Not shown: {} under {}% of the total. --percent-limit 0 shows all.\n", with_separators(hidden),
                 view.least_percent);
  }
}

void write_diff_json(Output& output, const Diff& diff, std::span<const std::string> warnings) {
  JsonWriter json(output);
  json.begin_object().field("event", diff.event.name).field("unit", diff.event.counts_time ? "nanoseconds" : "events");
  json.field("children", diff.options.children).field("shares", diff.options.shares).key("total").begin_object();
  write_json_costs(json, diff.total);
  end_json_change(json, diff.total);
  json.key("rows").begin_array();
  for (const Diff::Row& row : diff.rows) {
    json.begin_object();
    for (size_t index = 0; index < row.name.size(); ++index) {
      const analysis::Key& key = diff.options.keys[index];
      using analysis::KeyKind;
      if (key.kind == KeyKind::pid || key.kind == KeyKind::tid || key.kind == KeyKind::cpu) {
        json.field(key.name, parse_integer<int32_t>(row.name[index]).value_or(-1));
      } else {
        json.field(key.name, row.name[index]);
      }
    }
    if (diff.options.shares) {
      json.field("before", analysis::share_of(row.change.before, diff.total.before));
      json.field("after", analysis::share_of(row.change.after, diff.total.after));
      json.field("delta", row.change.delta).field("noise", row.change.noise);
    } else {
      write_json_costs(json, row.change);
    }
    end_json_change(json, row.change);
  }
  json.end_array().key("warnings").begin_array();
  for (const std::string& warning : warnings) {
    json.value(warning);
  }
  json.end_array().end_object().end_line();
}

}  // namespace scorch::report
