#include "apps/cli/browsing.h"

#include <algorithm>
#include <array>

#include "model/profile/derived_events.h"
#include "sources/load/load.h"
#include "views/report/hottest_lines.h"
#include "views/tui/annotation_screen.h"
#include "views/tui/browser.h"
#include "views/tui/terminal.h"

namespace scorch::cli {
namespace {

/// Nothing for keys that only the text report has.
std::optional<tui::Grouping> grouping_for(const analysis::Keys& keys) {
  constexpr std::array<std::string_view, 6> browsable = {"comm", "tid", "dso", "symbol", "function", "srcline"};
  const auto is_browsable = [&](const analysis::Key& key) { return std::ranges::count(browsable, key.name()) > 0; };
  if (!std::ranges::all_of(keys, is_browsable)) return std::nullopt;

  const auto has = [&](std::string_view name) { return std::ranges::count(keys, name, &analysis::Key::name) > 0; };
  if (has("srcline")) return tui::Grouping::line;
  if (has("symbol") || has("function")) return tui::Grouping::function;
  if (has("dso")) return tui::Grouping::binary;
  return has("tid") ? std::optional(tui::Grouping::thread) : std::nullopt;
}

}  // namespace

bool can_browse(const report::ReportView& view) {
  return grouping_for(view.keys) && tui::Terminal::available();
}

profile::Detail browsing_detail(const ingest::Recording& recording) {
  const bool has_stacks = load::has_stacks(recording);
  return {.stacks = has_stacks,
          .threads = true,
          .command_lines = true,
          .inlines = true,
          .lines = true,
          .subject = load::subject_for_instructions(recording),
          .waits = {.with_wall = true}};
}

Option browsing_source_option(annotate::Options& options) {
  return parsed("--source-prefix", "OLD=NEW", "When annotating, look under NEW for source that was built under OLD",
                [&options](const std::string& value) {
                  return annotate::parse_source_prefix(value).map(
                      [&](annotate::SourcePrefix prefix) { options.source_prefixes.push_back(std::move(prefix)); });
                });
}

Result<> browse(profile::Profile profile, ingest::Recording& recording, const report::ReportView& view,
                const tui::RankingOptions& ranking, std::span<const analysis::Finding> findings,
                const annotate::Options& annotating) {
  profile::weigh_by_latency(profile);
  tui::Browser::Setup setup{.options = ranking, .how_to_get_stacks = "record without --call-graph none"};
  setup.options.grouping = grouping_for(view.keys).value_or(tui::Grouping::function);
  setup.options.times = true;
  const auto sampled = std::find_if(profile.events.begin(), profile.events.end(),
                                    [](const profile::Event& event) { return event.total.samples > 0; });
  if (sampled != profile.events.end()) setup.options.event = static_cast<EventId>(sampled - profile.events.begin());
  setup.options.prefer_calls(profile);
  if (view.folds && setup.options.grouping == tui::Grouping::function && !profile.entries.empty()) {
    setup.hottest = report::hottest_function_lines(profile, setup.options.event);
  }
  annotate::Options how = annotating;
  how.with_inlined_copies = ranking.inlined;
  setup.annotate = [&](const profile::Profile& shown, profile::FunctionId function,
                       const analysis::Selection& selection) -> Result<std::unique_ptr<tui::Screen>> {
    return std::make_unique<tui::AnnotationScreen>(
        annotate::annotate_function(shown, function, selection, recording.binaries(), recording.symbolizer(), how));
  };

  tui::Browser browser(std::make_shared<const profile::Profile>(std::move(profile)), std::move(setup));
  browser.set_warnings(findings);
  SCORCH_ASSIGN(const std::unique_ptr<tui::Terminal> terminal, tui::Terminal::open());
  terminal->run(browser);
  return {};
}

}  // namespace scorch::cli
