#include <algorithm>
#include <memory>

#include "apps/cli/messages.h"
#include "apps/cli/reading.h"
#include "base/text.h"
#include "code/store/running_system.h"
#include "views/script/code_names.h"

namespace scorch::cli {
namespace {

struct BuildIdOptions {
  ReadingOptions reading;
  bool only_with_samples = false;
  bool of_running_kernel = false;
};

/// perf lists the binaries in a file's header. scorch's own files have them in the records of their mappings.
Result<std::vector<std::string>> recorded_build_ids(const BuildIdOptions& options) {
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(options.reading));
  SCORCH_ASSIGN(const profile::Profile profile, read_profile(recording, options.reading, {.stacks = true}));
  warn_all(profile.health.warnings);
  std::vector<std::string> lines;
  const auto add = [&](const BuildId& id, const std::string& path) {
    const std::string line = fmt::format("{} {}", id.hex(), printable(path));
    if (!id.empty() && std::ranges::count(lines, line) == 0) lines.push_back(line);
  };
  for (const perfdata::BuildIdEntry& entry : recording.header().features.build_ids) {
    if (!options.only_with_samples) add(entry.build_id, entry.path);
  }
  for (const Module& module : profile.modules) {
    add(module.build_id, script::script_path_of(module));
  }
  return lines;
}

Result<std::vector<std::string>> build_id_lines(const BuildIdOptions& options) {
  const auto alone = [](const BuildId& id, std::string_view owner) -> Result<std::vector<std::string>> {
    if (id.empty()) return fail("{} has no build id.", owner);
    return std::vector{id.hex()};
  };
  if (options.of_running_kernel) return alone(store::running_kernel_build_id(), "the running kernel");
  const std::string& path = options.reading.source.file.path;
  if (auto descriptor = open_regular_file(path)) {
    if (const auto binary = elf::ElfFile::open(std::move(*descriptor), path)) return alone((*binary)->build_id(), path);
  }
  return recorded_build_ids(options);
}

Result<ExitStatus> run_buildid_list(const BuildIdOptions& options) {
  SCORCH_ASSIGN(const std::vector<std::string> lines, build_id_lines(options));
  SCORCH_ASSIGN(Output output, Output::create("-"));
  for (const std::string& line : lines) {
    output.print("{}\n", line);
  }
  SCORCH_TRY(output.finish());
  return ExitStatus::done;
}

}  // namespace

Command buildid_list_command() {
  const auto options = std::make_shared<BuildIdOptions>();
  return {
      .name = "buildid-list",
      .summary = "List the build ids of a recording's binaries",
      .synopsis = "[-i FILE] [OPTIONS]",
      .description =
          "Prints the build id and the path of each binary. If FILE is itself a binary, it prints that one's id.",
      .options = {input_option(options->reading),
                  flag("-H,--with-hits", "Only binaries that a sample or its stack is in", options->only_with_samples),
                  flag("-k,--kernel", "Print the running kernel's id instead", options->of_running_kernel)},
      .examples = {{"scorch buildid-list", "Which builds perf.data was recorded with"},
                   {"scorch buildid-list -i ./app", "The id of this build, to compare"}},
      .run = [options](const auto&) { return run_buildid_list(*options); }};
}

}  // namespace scorch::cli
