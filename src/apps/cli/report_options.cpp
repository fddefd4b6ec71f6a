#include "apps/cli/report_options.h"

#include "apps/cli/reading.h"
#include "base/lists.h"
#include "base/text.h"

namespace scorch::cli {
namespace {

using report::TreeView;

bool apply_tree_word(std::string_view word, TreeView& view) {
  if (word == "none") {
    view.shown = false;
  } else if (word == "caller" || word == "callee") {
    view.order = word == "caller" ? TreeView::Order::caller_first : TreeView::Order::callee_first;
  } else if (word == "fractal") {
    view.value = TreeView::Value::percent_of_parent;
  } else if (word == "period" || word == "count") {
    view.value = word == "period" ? TreeView::Value::period : TreeView::Value::samples;
  } else {
    return word == "graph" || word == "function" || word == "percent";
  }
  return true;
}

}  // namespace

Result<> parse_tree_view(std::string_view text, TreeView& view) {
  view.shown = true;
  view.asked_for = true;
  bool has_threshold = false;
  for (const std::string_view word : split_list(text)) {
    if (apply_tree_word(word, view)) continue;
    if (word == "flat" || word == "folded") {
      return fail("for one line per stack, use 'scorch export --format folded'");
    }
    const std::optional<double> percent = parse_decimal(word);
    const std::optional<uint32_t> lines = parse_integer<uint32_t>(word);
    if (!has_threshold && percent && *percent >= 0 && *percent <= 100) {
      view.least_percent = percent;
      has_threshold = true;
    } else if (has_threshold && lines) {
      view.most_lines = *lines;
    } else {
      return fail("'{}' is not one of none, graph, fractal, caller, callee, percent, period, count, or a percentage",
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
  Option percentage = parsed("--percentage", "relative|absolute",
                             "Whether shares are of the samples that pass the filters, or of all (the default)",
                             [&view](const std::string& value) {
                               view.relative = value == "relative";
                               return Result<>();
                             });
  percentage.choices = {"relative", "absolute"};
  const auto action = [](std::string names, std::string help, Option::OnFlag on_flag) {
    return Option{.names = std::move(names), .help = std::move(help), .action = std::move(on_flag)};
  };

  return {
      text("-s,--sort", "KEYS",
           fmt::format("Group by any of {}, or a tracepoint's field (default: comm,dso,symbol)", analysis::key_names()),
           choices.sort),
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
      decimal("--percent-limit", "PERCENT", "Leave out rows and branches below this share", view.least_percent),
      percentage,
  };
}

Result<report::ReportView> settle_view(const TableChoices& choices, bool as_text, ReadingOptions& reading) {
  report::ReportView view = choices.view;
  SCORCH_ASSIGN(view.keys, parse_sort_keys(choices.sort, reading.source.file.path, reading));
  const bool is_plain = reading.selection.subject == profile::Subject::samples;
  view.children = choices.children.value_or(as_text && is_plain);
  view.trees.shown = view.trees.shown && as_text && (is_plain || view.trees.asked_for);
  return view;
}

profile::Detail detail_for(const report::ReportView& view, bool has_stacks) {
  profile::Detail detail = analysis::detail_for(view.keys, view.children && has_stacks);
  detail.whole_functions = true;
  if (view.trees.shown && has_stacks) {
    detail.stacks = true;
    detail.inlines = true;
  }
  return detail;
}

}  // namespace scorch::cli
