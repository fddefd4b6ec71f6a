// How a command that has read a recording opens the browser.
#pragma once

#include <span>

#include "apps/cli/command.h"
#include "model/analysis/health.h"
#include "sources/ingest/recording.h"
#include "views/annotate/annotate.h"
#include "views/report/report.h"
#include "views/tui/ranking.h"

namespace scorch::cli {

/// Whether standard output is a terminal that the browser can use, and the browser can group as `view` asks.
bool can_browse(const report::ReportView& view);

/// What the browser needs of a profile.
profile::Detail browsing_detail(const ingest::Recording& recording);

/// --source-prefix
Option browsing_source_option(annotate::Options& options);

/// Returns once the user has quit. The view and the profile decide the grouping and the event of `ranking`.
Result<> browse(profile::Profile profile, ingest::Recording& recording, const report::ReportView& view,
                const tui::RankingOptions& ranking, std::span<const analysis::Finding> findings,
                const annotate::Options& annotating);

}  // namespace scorch::cli
