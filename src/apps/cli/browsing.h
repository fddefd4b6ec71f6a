// How a command that has read a recording opens the browser.
#pragma once

#include <span>

#include "apps/cli/command.h"
#include "model/analysis/health.h"
#include "sources/ingest/recording.h"
#include "views/annotate/annotate.h"
#include "views/report/report.h"

namespace scorch::cli {

/// Whether standard output is a terminal that the browser can use, and the browser can group as `view` asks.
bool can_browse(const report::ReportView& view);

/// What the browser needs of a profile.
profile::Detail browsing_detail(const ingest::Recording& recording);

/// --source-prefix
Option browsing_source_option(annotate::Options& options);

/// Returns once the user has quit. Rows start out ranked by their total only if `total` is set.
Result<> browse(profile::Profile profile, ingest::Recording& recording, const report::ReportView& view, bool total,
                std::span<const analysis::Finding> findings, const annotate::Options& annotating);

}  // namespace scorch::cli
