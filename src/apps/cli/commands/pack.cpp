#include "sources/recorder/pack.h"

#include <memory>

#include "apps/cli/command.h"
#include "apps/cli/messages.h"
#include "apps/cli/reading.h"
#include "base/text.h"

namespace scorch::cli {
namespace {

struct PackOptions {
  ReadingOptions reading;
  recorder::Destination destination{.path = ""};
};

Result<ExitStatus> run_pack(const PackOptions& options) {
  if (options.destination.path.empty()) return fail_usage("say where to write, with -o FILE");
  if (!options.reading.selection.filter.events.empty() || !options.reading.selection.inlines) {
    return fail_usage(
        "a packed file keeps every event and inlined frame: give --event and --no-inline when reading it");
  }
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(options.reading));
  SCORCH_ASSIGN(const recorder::PackOutcome outcome, recorder::pack(recording, options.destination));
  warn_all(outcome.warnings);
  say(fmt::format("packed {} samples, {} of them unwound; wrote {} to {}", with_separators(outcome.samples),
                  with_separators(outcome.unwound), human_size(outcome.bytes), options.destination.path));
  return ExitStatus::done;
}

}  // namespace

Command pack_command() {
  const auto options = std::make_shared<PackOptions>();
  options->destination.compression_level = perfdata::thorough_compression_level;
  Command command{
      .name = "pack",
      .summary = "Make a recording small and self-contained",
      .synopsis = "[-i FILE] -o OUT",
      .description =
          "Copies a recording that perf made, with its raw stacks unwound, its records compressed and the names and "
          "source lines of its addresses added. Run it where the binaries are; the result opens anywhere.",
      .options = {input_option(options->reading),
                  text("-o,--output", "FILE", "Where to write", options->destination.path),
                  count("-z,--compression-level", "LEVEL",
                        fmt::format("zstd's level, or 0 for none (default: {})", perfdata::thorough_compression_level),
                        options->destination.compression_level, 0, 22)},
      .examples = {{"scorch pack -o small.data", "Pack perf.data"},
                   {"scorch pack -i board.data --symfs rootfs -o small.data", "Pack another machine's recording"}},
      .run = [options](const std::vector<std::string>&) { return run_pack(*options); }};
  command.add(reading_options(options->reading));
  return command;
}

}  // namespace scorch::cli
