#include "apps/cli/event_options.h"

#include "base/text.h"
#include "code/symbols/function_offsets.h"

namespace scorch::cli {

std::vector<Option> event_options(std::string help, std::vector<std::string>& lists,
                                  std::vector<std::string>& filters) {
  const auto add_list = [&lists](const std::string& value) {
    lists.push_back(value);
    return Result<>();
  };
  const auto add_filter = [&lists, &filters](const std::string& value) -> Result<> {
    if (lists.empty()) return fail("it goes after the -e of a tracepoint");
    if (trimmed(value).empty()) return fail("the condition is empty");
    filters.resize(lists.size());
    std::string& filter = filters.back();
    filter = filter.empty() ? std::string(trimmed(value)) : fmt::format("({}) && ({})", filter, value);
    return {};
  };
  return {parsed("-e,--event", "EVENTS", std::move(help), add_list),
          newer(parsed("--filter", "CONDITION",
                       "Only where the fields of the last -e's tracepoints meet this, as in 'fd == 1'", add_filter))};
}

std::vector<Option> level_options(CpuLevel& level) {
  return {newer(action("--all-user", "Only in user code, for each event that has no :u or :k",
                       [&level] { level = CpuLevel::user; })),
          newer(action("--all-kernel", "Only in the kernel, likewise", [&level] { level = CpuLevel::kernel; }))};
}

Option own_metric_option(std::vector<metrics::OwnMetric>& own) {
  return newer(parsed("--metric", "NAME=FORMULA", "Add a metric of your own, such as 'ipc={instructions}/{cycles}'",
                      [&own](const std::string& value) {
                        return metrics::parse_own_metric(value).map(
                            [&](metrics::OwnMetric metric) { own.push_back(std::move(metric)); });
                      }));
}

std::vector<Option> metric_options(metrics::Request& request) {
  const auto ask_for_topdown = [&request] {
    if (request.topdown_level == 0) request.topdown_level = 2;
  };
  return {
      newer(list("-M,--metrics", "METRICS",
                 "Metrics such as ipc, or sets: branch, cache, tlb, memory. See 'scorch list metrics'", request.names)),
      own_metric_option(request.own),
      newer({.names = "--topdown",
             .help = "Show where the core's slots go: to fetching, bad guesses, waiting or useful work",
             .action = Option::OnFlag(ask_for_topdown)}),
      newer(count("--td-level", "LEVEL", "The same, to this level: 1 needs fewer counters (default: 2)",
                  request.topdown_level, 1, 2)),
  };
}

kernel::EventRoots event_roots() {
  kernel::EventRoots roots = kernel::system_event_roots();
  roots.find_function = symbols::function_offsets;
  return roots;
}

}  // namespace scorch::cli
