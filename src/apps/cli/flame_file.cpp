#include "apps/cli/flame_file.h"

#include <filesystem>

#include "apps/cli/messages.h"
#include "apps/cli/output_format.h"
#include "apps/cli/reading.h"
#include "views/page/page.h"
#include "views/page/svg.h"

namespace scorch::cli {

Option flame_file_option(std::string& path) {
  return text("--flamegraph", "FILE", "Also write a flame graph: a page, or a picture if FILE ends in .svg", path);
}

Result<> check_flame_file(const std::string& path, const std::string& recording) {
  if (path.empty()) return {};
  if (recording == "-") return fail_usage("--flamegraph reads the recording back, so -o must name a file");
  const auto resolved = [](const std::string& name) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name, ignored), ignored);
  };
  if (!resolved(path).empty() && resolved(path) == resolved(recording)) {
    return fail_usage("--flamegraph would replace the recording {}. Give it another name.", recording);
  }
  // An output that is not finished leaves nothing behind.
  return Output::create(path).map([](const Output&) {});
}

Result<> write_flame_file(const std::string& path, const ingest::ReadOptions& recording, bool quiet) {
  if (path.empty()) return {};
  const bool still = has_ending(path, ".svg");
  ReadingOptions reading;
  reading.source.file = recording;
  reading.progress = !quiet;
  SCORCH_ASSIGN(const profile::Profile profile, read_profile(reading, still ? page::svg_detail : page::page_detail));
  SCORCH_ASSIGN(Output output, Output::create(path));
  if (still) {
    page::write_flame_svg(output, profile, {choose_event(profile)});
  } else {
    page::write_flame_page(output, profile, {analysis::texts_of(analysis::check_health(profile))});
  }
  SCORCH_TRY(output.finish());
  if (!quiet) say("wrote the flame graph " + path);
  return {};
}

}  // namespace scorch::cli
