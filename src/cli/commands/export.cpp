#include <algorithm>
#include <array>
#include <memory>

#include "cli/reading.h"
#include "formats/folded.h"

namespace scorch::cli {
namespace {

struct ExportOptions {
  ReadingOptions reading;
  std::string format;
  std::string output;
  std::string weight = "samples";
};

struct ExportFormat {
  std::string_view name;
  /// How the name of such a file ends.
  std::string_view ending;
  profile::Detail detail;
  Result<> (*write)(Output& output, const profile::Profile& profile, const ExportOptions& options);
};

Result<> export_folded(Output& output, const profile::Profile& profile, const ExportOptions& options) {
  const auto counted = options.weight == "period" ? formats::FoldedCount::period : formats::FoldedCount::samples;
  formats::write_folded(output, profile, {choose_event(profile)}, counted);
  return {};
}

constexpr std::array export_formats = {
    ExportFormat{"folded", ".folded", {.stacks = true, .inlines = true}, export_folded},
};

Result<const ExportFormat*> choose_export_format(const ExportOptions& options) {
  for (const ExportFormat& format : export_formats) {
    if (options.format.empty() ? options.output.ends_with(format.ending) : options.format == format.name) return &format;
  }
  return fail_usage("say what to write, such as --format {}", export_formats[0].name);
}

Result<ExitStatus> run_export(const ExportOptions& options) {
  SCORCH_ASSIGN(const ExportFormat* format, choose_export_format(options));
  SCORCH_ASSIGN(const profile::Profile profile, read_profile(options.reading, format->detail));
  announce_health(profile, options.reading, FindingsShown::nowhere_else);
  SCORCH_ASSIGN(Output output, Output::create(options.output));
  SCORCH_TRY(format->write(output, profile, options));
  SCORCH_TRY(output.finish());
  return ExitStatus::done;
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  std::vector<std::string> names(export_formats.size());
  std::ranges::transform(export_formats, names.begin(), &ExportFormat::name);

  Command command{
      .name = "export",
      .summary = "Convert a recording for other tools",
      .synopsis = "[-i FILE] --format FORMAT [-o OUT] [OPTIONS]",
      .description = "Writes a recording in another format. A file appears whole or not at all.",
      .options = {input_option(options->reading),
                  choice("--format", names, "What to write (default: by the ending of OUT)", options->format),
                  text("-o,--output", "FILE", "Write to FILE instead of standard output", options->output),
                  choice("--weight", {"samples", "period"}, "What folded stacks count (default: samples)",
                         options->weight)},
      .examples = {{"scorch export --format folded", "One line per distinct stack, as flame graph tools read it"}},
      .run = [options](const auto&) { return run_export(*options); }};
  command.add(filter_options(options->reading));
  command.add(reading_options(options->reading));
  return command;
}

}  // namespace scorch::cli
