#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>

#include "apps/cli/export_input.h"
#include "apps/cli/messages.h"
#include "apps/cli/output_format.h"
#include "apps/cli/reading.h"
#include "base/text.h"
#include "code/store/binary_store.h"
#include "views/export/callgrind.h"
#include "views/export/firefox.h"
#include "views/export/folded.h"
#include "views/export/gmon.h"
#include "views/export/pprof.h"
#include "views/page/page.h"
#include "views/page/svg.h"

namespace scorch::cli {
namespace {

struct ExportOptions {
  ReadingOptions reading;
  std::string format;
  std::string output;
  std::string weight;
  bool plain_types = false;
  PageOptions page;
};

struct ExportJob {
  Output& output;
  ExportInput& input;
  const ExportOptions& options;
};

struct ExportFormat {
  std::string_view name;
  /// How the name of such a file ends, comma-separated.
  std::string_view endings;
  /// What to call the file, if the format is not for a terminal.
  std::string_view file_name;
  profile::Detail detail;
  Result<> (*write)(const ExportJob& job);
};

Result<> export_folded(const ExportJob& job) {
  const EventId event = choose_event(job.input.profile);
  const profile::EventKind kind = job.input.profile.events[event].kind;
  const std::string& weight = job.options.weight;
  // Scripts from the first release rely on `off-cpu` counting samples, but none of those could ask for wakers or the
  // path.
  const profile::WaitDetail& waits = job.input.profile.detail.waits;
  const bool has_released_default = kind == profile::EventKind::blocked_time && !waits.by_waker && !waits.path_end;
  if (weight.empty() && has_released_default)
    warn("these stacks count switches, and not time. For nanoseconds, add --weight period.");
  const bool by_period = weight.empty() ? is_made_of_calls(kind) && !has_released_default : weight == "period";
  exports::write_folded(job.output, job.input.profile, {event},
                        by_period ? exports::FoldedCount::period : exports::FoldedCount::samples);
  return {};
}

Result<> export_html(const ExportJob& job) {
  page::write_flame_page(job.output, job.input.profile, job.input.notes, job.input.listings);
  return {};
}

Result<> export_svg(const ExportJob& job) {
  page::write_flame_svg(job.output, job.input.profile, {choose_event(job.input.profile)}, job.input.notes.filters);
  return {};
}

Result<> export_pprof(const ExportJob& job) {
  profile::canonicalize(job.input.profile);
  return exports::write_pprof(
      job.output, job.input.profile,
      job.options.plain_types ? exports::PprofTypeNames::plain : exports::PprofTypeNames::as_events);
}

Result<> export_callgrind(const ExportJob& job) {
  exports::write_callgrind(job.output, job.input.profile, exports::default_callgrind_layout(job.input.profile));
  return {};
}

Result<> export_gmon(const ExportJob& job) {
  const EventId event = choose_event(job.input.profile);
  const std::optional<ModuleId> hottest = exports::hottest_binary(job.input.profile, event);
  if (!hottest)
    return fail("no sample is in a binary that gprof could read. 'scorch report --sort dso' shows where they are");
  const Module& module = job.input.profile.modules[*hottest];
  store::BinaryStore store({.symfs = job.options.reading.source.file.symfs});
  const Result<const elf::ElfFile*> file = store.code_file(module);
  const size_t address_bytes = file ? (*file)->headers().encoding.word_size() : 8;
  SCORCH_TRY(exports::write_gmon(job.output, job.input.profile, event, *hottest, address_bytes));
  say(fmt::format("exporting the samples in {}. Give gprof that file, or choose another with --dso.",
                  file ? (*file)->path() : module.path));
  if (!file) {
    warn(fmt::format("gprof needs the build that was recorded, which is taken to be 64-bit: {}", file.error().message));
  } else if (const uint64_t samples = exports::samples_in_clones(job.input.profile, event, *hottest, **file);
             samples > 0) {
    warn(
        fmt::format("gprof may misname {} samples in clones such as f.isra.0. To name them: "
                    "nm --defined-only BINARY | sed 's/ W / T /' > names; gprof -S names BINARY",
                    with_separators(samples)));
  }
  return {};
}

Result<> export_firefox(const ExportJob& job) {
  profile::canonicalize(job.input.profile);
  exports::write_firefox(job.output, job.input.profile, choose_event(job.input.profile));
  return {};
}

constexpr std::array export_formats = {
    ExportFormat{"folded", ".folded,.collapsed", "", exports::folded_detail, export_folded},
    ExportFormat{"html", ".html,.htm", "flame.html", page::page_detail, export_html},
    ExportFormat{"svg", ".svg", "flame.svg", page::svg_detail, export_svg},
    ExportFormat{"pprof", ".pprof,.pb.gz", "profile.pb.gz", exports::pprof_detail, export_pprof},
    ExportFormat{"callgrind", ".callgrind,callgrind.out", "", exports::callgrind_detail, export_callgrind},
    ExportFormat{"gmon", ".gmon,gmon.out", "gmon.out", exports::gmon_detail, export_gmon},
    ExportFormat{"firefox", ".json", "profile.json", exports::firefox_detail, export_firefox},
};

Result<const ExportFormat*> choose_export_format(const ExportOptions& options) {
  // Callgrind's own files are called callgrind.out.PID.
  std::string_view name = options.output;
  if (const size_t dot = name.find_last_not_of("0123456789"); dot < name.size() && name[dot] == '.')
    name = name.substr(0, dot);
  const auto ends_name = [&](std::string_view ending) { return has_ending(name, ending); };
  for (const ExportFormat& format : export_formats) {
    if (options.format.empty() ? std::ranges::any_of(split(format.endings, ','), ends_name)
                               : options.format == format.name)
      return &format;
  }
  return fail_usage("say what to write with --format, or with a file's ending as in -o flame.html");
}

Result<ExitStatus> run_export(const ExportOptions& options) {
  SCORCH_ASSIGN(const ExportFormat* format, choose_export_format(options));
  if (!options.weight.empty() && format->name != "folded") {
    return fail_usage("--weight is for the folded format. The {} format weighs samples by their periods", format->name);
  }
  if (options.plain_types && format->name != "pprof") return fail_usage("--plain-types is for the pprof format");
  if (format->name != "html" && (options.page.with_source || !options.reading.selection.metrics.empty())) {
    return fail_usage("--source and --metric are for the html format");
  }
  if (format->name == "gmon") SCORCH_TRY(require_file(options.reading));
  if (std::error_code ignored; std::filesystem::equivalent(options.reading.source.file.path, options.output, ignored)) {
    return fail_usage("-o names the recording itself. Choose another file");
  }
  const bool to_terminal = (options.output.empty() || options.output == "-") && isatty(STDOUT_FILENO) == 1;
  if (to_terminal && !format->file_name.empty()) {
    return fail_usage("the {} format is not for a terminal. Name a file, as in -o {}", format->name, format->file_name);
  }
  SCORCH_ASSIGN(ExportInput input, read_for_export(options.reading, format->detail, options.page));
  SCORCH_ASSIGN(Output output, Output::create(options.output));
  SCORCH_TRY(format->write({output, input, options}));
  SCORCH_TRY(output.finish());
  return ExitStatus::done;
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  options->reading.source.query.merges_threads_of_hosts = true;
  std::vector<std::string> names(export_formats.size());
  std::ranges::transform(export_formats, names.begin(), &ExportFormat::name);

  Command command{
      .name = "export",
      .summary = "Make a flame graph, or convert a recording for other tools",
      .synopsis = "[-i FILE] [--format FORMAT] [-o OUT] [OPTIONS]",
      .description = "Writes a recording in another format. A file appears whole or not at all.",
      .options = {input_option(options->reading),
                  choice("--format", names, "What to write (default: by the ending of OUT)", options->format),
                  text("-o,--output", "FILE", "Write to FILE instead of standard output", options->output),
                  choice("--weight", {"samples", "period"},
                         "What folded stacks count (default: samples; period for wall and runnable)", options->weight),
                  newer(flag("--plain-types",
                             "Name pprof's sample types as Pyroscope needs: cpu_clock_u for cpu-clock:u",
                             options->plain_types)),
                  binaries_option("--dso", "NAME", "Only this binary (default for gmon: the hottest)",
                                  options->reading)},
      .examples = {{"scorch export -o flame.html", "An interactive flame graph in one file"},
                   {"scorch export --source -o flame.html", "Also with the hottest functions' source and instructions"},
                   {"scorch export -o profile.pb.gz", "For go tool pprof"},
                   {"scorch export --plain-types -o profile.pb.gz", "For Pyroscope"},
                   {"scorch export --dso libc.so.6 -o gmon.out", "One library, for gprof"},
                   {"scorch export --format folded", "One line per distinct stack, as flame graph tools read it"}},
      .run = [options](const auto&) { return run_export(*options); }};
  command.add(page_options(options->page, options->reading));
  command.add(subject_options(options->reading));
  command.add(server_options(options->reading));
  command.add(filter_options(options->reading));
  command.add(reading_options(options->reading));
  return command;
}

}  // namespace scorch::cli
