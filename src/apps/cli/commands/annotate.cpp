#include "views/annotate/annotate.h"

#include <memory>

#include "apps/cli/browsing.h"
#include "apps/cli/event_options.h"
#include "apps/cli/messages.h"
#include "apps/cli/output_format.h"
#include "apps/cli/reading.h"
#include "apps/cli/text_destination.h"
#include "sources/ingest/inlined_frames.h"
#include "views/annotate/writers.h"
#include "views/tui/annotation_screen.h"
#include "views/tui/terminal.h"

namespace scorch::cli {
namespace {

struct AnnotateOptions {
  ReadingOptions reading;
  annotate::Options annotation;
  annotate::View view;
  std::string symbol;
  std::string format;
  std::string output;
  bool stdio = false;
  bool pager = true;
};

bool has_function(const profile::Profile& profile, std::string_view name) {
  for (const EventId event : profile.events.ids()) {
    if (annotate::find_functions(profile, {event}, name)) return true;
  }
  return false;
}

/// Inlined functions take the DWARF of every sampled binary. So those are read only for a name that no symbol has, or
/// at once where the recording cannot be read twice.
Result<annotate::Annotation> annotation_for(const AnnotateOptions& options, bool with_inlined = false) {
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(options.reading));
  const bool may_be_inlined = !options.symbol.empty() && options.reading.selection.inlines;
  const profile::Detail detail{.inlines = may_be_inlined && (with_inlined || !recording.reader().can_reopen()),
                               .subject = load::subject_for_instructions(recording)};
  SCORCH_ASSIGN(profile::Profile profile, read_profile(recording, options.reading, detail));
  if (may_be_inlined && !profile.detail.inlines && !has_function(profile, options.symbol)) {
    // These two options act on the names while the profile is loaded.
    const bool must_load_again = !options.reading.selection.conditions.empty() || !recording.options().demangles;
    if (must_load_again) return annotation_for(options, true);
    ingest::add_inlined_frames(profile, recording);
  }
  announce_health(profile, options.reading, FindingsShown::nowhere_else);

  const analysis::Selection selection{.event = choose_event(profile)};
  SCORCH_ASSIGN(const auto functions, annotate::find_functions(profile, selection, options.symbol));
  if (!options.symbol.empty() && functions.size() > 1) {
    const profile::Function& other = profile.functions[functions[1]];
    say(fmt::format(
        "showing the hottest of {} functions of that name. The next is {} in {}: give its whole name, or -d.",
        functions.size(), other.name, profile.modules[other.module].name));
  }
  annotate::Options how = options.annotation;
  how.inlines = options.reading.selection.inlines;
  return annotate::annotate_function(profile, functions.front(), selection, recording.binaries(),
                                     recording.symbolizer(), how);
}

Result<ExitStatus> run_annotate(const AnnotateOptions& options) {
  SCORCH_ASSIGN(annotate::Annotation annotation, annotation_for(options));
  if (!options.stdio && options.format.empty() && options.output.empty() && tui::Terminal::available()) {
    tui::AnnotationScreen screen(std::move(annotation), options.view);
    SCORCH_ASSIGN(const auto terminal, tui::Terminal::open());
    terminal->run(screen);
    return ExitStatus::done;
  }
  const bool as_json = settle_format(options.format, options.output, {"json"}) == "json";
  SCORCH_ASSIGN(TextDestination destination, TextDestination::open(options.output, options.pager && !as_json));
  if (as_json) {
    annotate::write_json(destination.output(), annotation);
  } else {
    annotate::write_text(destination.output(), annotation, options.view, destination.style());
  }
  SCORCH_TRY(destination.finish());
  return ExitStatus::done;
}

std::vector<Option> listing_options(AnnotateOptions& options) {
  const auto layout = [&options](std::string names, std::string help, annotate::Layout chosen) {
    return Option{.names = std::move(names), .help = std::move(help), .action = Option::OnFlag([&options, chosen] {
                                                                        options.view.layout = chosen;
                                                                      })};
  };
  Option syntax = parsed("-M,--disassembler-style", "STYLE", "The syntax of x86-64 code (default: att)",
                         [&options](const std::string& value) {
                           options.annotation.intel_syntax = value == "intel";
                           return Result<>();
                         });
  syntax.choices = {"att", "intel"};
  return {
      layout("--source", "Show source with the assembly (the default)", annotate::Layout::mixed),
      layout("--no-source", "Show assembly alone", annotate::Layout::assembly),
      layout("--source-only", "Show source alone", annotate::Layout::source),
      percentage("--percent-limit", "Fold code that is far from any row with this share (default: 0.5)",
                 options.view.threshold_percent),
      flag("--no-fold", "Show cold code too", options.view.fold, false),
      std::move(syntax),
      browsing_source_option(options.annotation),
  };
}

}  // namespace

Command annotate_command() {
  const auto options = std::make_shared<AnnotateOptions>();
  Command command{
      .name = "annotate",
      .summary = "Show a function's cost by source line and instruction",
      .synopsis = "[-i FILE] [OPTIONS] [SYMBOL]",
      .description =
          "Shows a function's source and assembly with the share of its samples that each line and "
          "instruction took. On a terminal it opens a screen, where ? lists the keys.",
      .options = {text("SYMBOL", "SYMBOL", "The function, inlined or not (default: the hottest)", options->symbol),
                  input_option(options->reading), text("-s,--symbol", "SYMBOL", "The same as SYMBOL", options->symbol)},
      .examples = {{"scorch annotate", "The hottest function"},
                   {"scorch annotate --source-only --stdio parse", "The cost of each line of parse"},
                   {"scorch annotate --source-prefix /build=$HOME/src parse", "With source that was built elsewhere"}},
      .run = [options](const auto&) { return run_annotate(*options); }};
  command.add(listing_options(*options));
  command.add({
      own_metric_option(options->reading.selection.metrics),
      choice("--format", {"text", "json"}, "Print in this form, also on a terminal", options->format),
      text("-o,--output", "FILE", "Write to FILE instead of standard output", options->output),
      flag("--stdio", "Print text, also on a terminal", options->stdio),
      flag("--no-pager", "Do not page the text on a terminal", options->pager, false),
  });
  command.add_alias("--stdio2", "--stdio");
  command.add(filter_options(options->reading));
  command.add(reading_options(options->reading));
  return command;
}

}  // namespace scorch::cli
