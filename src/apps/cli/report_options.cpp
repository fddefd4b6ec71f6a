#include "apps/cli/report_options.h"

#include <cmath>

#include "apps/cli/reading.h"
#include "base/lists.h"
#include "base/quantities.h"
#include "base/text.h"
#include "views/report/summary.h"

namespace scorch::cli {
namespace {

using report::TreeView;

bool apply_tree_word(std::string_view word, TreeView& view) {
  if (word == "none") {
    view.shown = false;
  } else if (word == "caller" || word == "callee") {
    view.order = word == "caller" ? TreeView::Order::caller_first : TreeView::Order::callee_first;
  } else if (word == "flat" || word == "folded") {
    view.layout = word == "flat" ? TreeView::Layout::flat : TreeView::Layout::folded;
  } else if (word == "fractal") {
    view.value = TreeView::Value::percent_of_parent;
  } else if (word == "period" || word == "count") {
    view.value = word == "period" ? TreeView::Value::period : TreeView::Value::samples;
  } else {
    return word == "graph" || word == "function" || word == "percent";
  }
  return true;
}

/// For -F: turns on the columns of weights that it names, and notes the order of all. Returns its other words.
Result<std::string> apply_fields(const std::string& fields, report::ReportView& view, ReadingOptions& reading) {
  std::string keys;
  view.children = false;
  for (const std::string_view word : split_words(fields)) {
    const std::string name = lower_case(word);
    if (name == "overhead") {
      view.headings.insert(view.headings.end(), {"Overhead", "Self"});
    } else if (name == "overhead_children") {
      view.children = true;
      view.headings.emplace_back("Children");
    } else if (name == "sample" || name == "samples") {
      view.show_samples = true;
      view.headings.emplace_back("Samples");
    } else if (name == "period") {
      view.show_period = true;
      view.headings.emplace_back("Period");
    } else {
      SCORCH_ASSIGN(const analysis::Keys more, parse_sort_keys(std::string(word), reading.source.file.path, reading));
      std::ranges::transform(more, std::back_inserter(view.headings), &analysis::Key::heading);
      keys.append(word).append(",");
    }
  }
  return keys;
}

}  // namespace

Result<> parse_tree_view(std::string_view text, TreeView& view) {
  view.shown = true;
  view.asked_for = true;
  bool has_threshold = false;
  const std::string words = lower_case(text);
  for (const std::string_view word : split_list(words)) {
    if (apply_tree_word(word, view)) continue;
    if (word == "address" || word == "srcline") return fail("trees go by function. For lines, use --sort srcline");
    const std::optional<double> percent = parse_percentage(word);
    const std::optional<uint32_t> lines = parse_integer<uint32_t>(word);
    if (!has_threshold && percent && *percent >= 0 && *percent <= 100) {
      view.least_percent = percent;
      has_threshold = true;
    } else if (has_threshold && lines) {
      view.most_lines = *lines;
    } else {
      return fail(
          "'{}' is not one of none, graph, flat, folded, fractal, caller, callee, percent, period, count, or a "
          "percentage",
          word);
    }
  }
  return {};
}

std::vector<Option> table_options(TableChoices& choices) {
  report::ReportView& view = choices.view;
  Option trees = parsed("-g,--call-graph", "STYLE",
                        "Call trees: none, caller or callee first, and the least percentage shown, as in caller,2",
                        [&view](const std::string& value) { return parse_tree_view(value, view.trees); });
  trees.value_optional = true;
  Option basis = parsed("--percentage", "relative|absolute",
                        "Whether shares are of the samples that pass the filters, or of all (the default)",
                        [&view](const std::string& value) {
                          view.relative = value == "relative";
                          return Result<>();
                        });
  basis.choices = {"relative", "absolute"};

  return {
      parsed(
          "-s,--sort", "KEYS",
          fmt::format("Group by any of {}, or a tracepoint's field (default: comm,dso,symbol)", analysis::key_names()),
          [&choices](const std::string& value) {
            choices.sort = value;
            return Result<>();
          }),
      newer(seconds("--time-quantum", "SECONDS", "The step of the key time (default: 100ms)",
                    choices.time_quantum_seconds, 1e-9)),
      newer(text("-F,--fields", "FIELDS",
                 "Only these columns, in this order: overhead, overhead_children, sample, period, or keys",
                 choices.fields)),
      newer(flag("--hierarchy", "Put the rows of each key under those of the key before it", view.is_hierarchy)),
      action("--children", "Add the cost of what each row calls (the default for text, except with --mem or -b)",
             [&choices] { choices.children = true; }),
      action("--no-children", "Show and order by each row's own cost only", [&choices] { choices.children = false; }),
      trees,
      action("-G,--inverted", "The same as -g caller",
             [&view] {
               view.trees.order = TreeView::Order::caller_first;
               view.trees.asked_for = true;
             }),
      count("--max-stack", "FRAMES", "Keep only the innermost FRAMES of each stack", choices.max_stack, 1),
      newer(flag("--group", "Show all events side by side, in one table", view.side_by_side)),
      flag("-n,--show-nr-samples", "Add a column of sample counts", view.show_samples),
      flag("--show-total-period", "Add a column of event counts", view.show_period),
      newer(flag("-v,--verbose", "Add a column of the functions' addresses", view.show_addresses)),
      percentage("--percent-limit", "Leave out rows and branches below this share", view.least_percent),
      basis,
      newer(flag("--no-fold",
                 "In trees and the summary, keep templates' arguments and all of the standard library's frames",
                 view.folds, false)),
      newer(flag("-q,--quiet", "Leave out the summary and the headings", view.is_quiet)),
      newer(text("-t,--field-separator", "SEPARATOR", "Put this between the columns, without padding or trees",
                 view.separator)),
  };
}

Result<report::ReportView> settle_view(const TableChoices& choices, bool as_text, ReadingOptions& reading) {
  report::ReportView view = choices.view;
  const bool is_plain = reading.selection.subject == profile::Subject::samples;
  const bool has_other_layout = view.is_hierarchy || !view.separator.empty();
  if ((has_other_layout || !choices.fields.empty()) && !(is_plain && as_text)) {
    return fail_usage("-F, -t and --hierarchy shape text, and do not go with --mem, -b, JSON or CSV. Use --sort");
  }
  view.children = as_text && is_plain;
  std::string keys;
  if (!choices.fields.empty()) {
    SCORCH_ASSIGN(keys, apply_fields(choices.fields, view, reading));
  }
  keys += choices.sort.value_or(keys.empty() ? "comm,dso,symbol" : "");
  SCORCH_ASSIGN(view.keys, parse_sort_keys(keys, reading.source.file.path, reading));
  view.children = choices.children.value_or(view.children) && !view.is_hierarchy;
  view.trees.shown = view.trees.shown && as_text && (is_plain || view.trees.asked_for) && !has_other_layout;
  if (view.separator == "\\t") view.separator = "\t";
  if (as_text && view.separator.empty() && !view.is_quiet) {
    view.summary = {input_arguments(reading), reading.selection.is_partial()};
  }
  return view;
}

profile::Detail detail_for(const TableChoices& choices, const report::ReportView& view, bool has_stacks) {
  profile::Detail detail = analysis::detail_for(view.keys, view.children && has_stacks);
  detail.whole_functions = true;
  if (view.trees.shown && has_stacks) {
    detail.stacks = true;
    detail.inlines = true;
  }
  // Whoever turns the trees off wants a quick table, and gets a summary of what that needs anyway.
  if (view.summary && view.trees.shown) detail.include(report::summary_detail);
  if (detail.time_step != 0 && choices.time_quantum_seconds > 0) {
    detail.time_step = static_cast<Nanoseconds>(std::llround(choices.time_quantum_seconds * 1e9));
  }
  return detail;
}

}  // namespace scorch::cli
