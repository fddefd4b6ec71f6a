// What `export` and `view` read before they write.
#pragma once

#include <vector>

#include "apps/cli/reading_options.h"
#include "views/page/page.h"

namespace scorch::cli {

struct PageOptions {
  bool with_source = false;
  bool with_command_lines = true;
  annotate::Options annotation;
};

/// --source, --source-prefix, --no-cmdline and --metric
std::vector<Option> page_options(PageOptions& page, ReadingOptions& reading);

struct ExportInput {
  profile::Profile profile;
  page::PageNotes notes;
  std::vector<page::Listing> listings;
};

/// Also shows the warnings, and fails if the profile has no events.
Result<ExportInput> read_for_export(const ReadingOptions& reading, profile::Detail detail, const PageOptions& page);

}  // namespace scorch::cli
