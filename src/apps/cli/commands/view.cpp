#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <memory>

#include "apps/cli/export_input.h"
#include "apps/cli/messages.h"
#include "apps/cli/output_format.h"
#include "apps/cli/user_programs.h"
#include "base/text.h"

namespace scorch::cli {
namespace {

struct ViewOptions {
  ReadingOptions reading;
  PageOptions page;
  std::string operand;
  std::string output;
  bool opens = true;
};

/// The page lies in the current folder, under a name that the next recording gets too. A reload then shows the new
/// recording in the old view, and a browser in a sandbox, which may not see /tmp, can read it.
Result<std::string> default_page_path(const load::Source& source) {
  const bool has_name = !source.is_server() && source.file.path != "-";
  std::filesystem::path recording = has_name ? source.file.path : "scorch";
  if (!recording.has_filename()) recording = recording.parent_path();
  const std::string path = recording.filename().string() + ".html";
  if (access(".", W_OK) != 0) return fail("cannot write {} in this folder. Name another place with -o.", path);

  std::string start(1024, '\0');
  std::ifstream existing(path);
  existing.read(start.data(), std::ssize(start));
  if (existing.gcount() > 0 && !page::is_page(start)) {
    return fail("{} is not a page of scorch's, so it stays. Name another file with -o.", path);
  }
  return path;
}

Result<ExitStatus> run_view(ViewOptions options) {
  std::string& recording = options.reading.source.file.path;
  if (!options.operand.empty() && recording != ingest::ReadOptions().path) {
    return fail_usage("name one recording. To compare two, use 'scorch diff -o diff.html'");
  }
  if (!options.operand.empty()) recording = options.operand;
  if (has_ending(options.output, ".svg")) return fail_usage("for a still picture, use 'scorch export'");
  if (options.output == "-") return fail_usage("a browser needs a file. For standard output, use 'scorch export'");
  SCORCH_ASSIGN(const std::string path,
                options.output.empty() ? default_page_path(options.reading.source) : options.output);
  SCORCH_ASSIGN(const ExportInput input, read_for_export(options.reading, page::page_detail, options.page));
  // The page is as private as its recording, since the user may not have meant to share it.
  SCORCH_ASSIGN(Output output, Output::create(path, 0600));
  page::write_flame_page(output, input.profile, input.notes, input.listings);
  SCORCH_TRY(output.finish());

  std::error_code ignored;
  const std::string whole_path = std::filesystem::absolute(path, ignored).lexically_normal();
  SCORCH_ASSIGN(Output answer, Output::create("-"));
  answer.print("{}\n", printable(whole_path));
  SCORCH_TRY(answer.finish());
  if (options.opens && !open_in_browser(whole_path)) {
    say("found no browser to start. Open that file in one, here or on any other machine, or set BROWSER.");
  }
  return ExitStatus::done;
}

}  // namespace

Command view_command() {
  const auto options = std::make_shared<ViewOptions>();
  Command command{
      .name = "view",
      .summary = "Open a recording in your web browser",
      .synopsis = "[OPTIONS] [FILE]",
      .description =
          "Writes the page of a recording, with its flame graph, threads and table, to FILE.html in the current "
          "folder. "
          "It prints where that is, and opens it with $BROWSER or xdg-open.",
      .options = {text("FILE", "FILE", "The recording, as with -i", options->operand), input_option(options->reading),
                  text("-o,--output", "FILE", "Write the page to FILE", options->output),
                  flag("--no-open", "Only write the page, and print where it is", options->opens, false)},
      .examples = {{"scorch view", "The page of perf.data"},
                   {"scorch view --source slow.data", "Also with the hottest functions' source and instructions"}},
      .run = [options](const auto&) { return run_view(*options); }};
  command.add(page_options(options->page, options->reading));
  command.add(subject_options(options->reading));
  command.add(server_options(options->reading));
  command.add(filter_options(options->reading));
  command.add(reading_options(options->reading));
  options->reading.source.query.merges_threads_of_hosts = true;
  return command;
}

}  // namespace scorch::cli
