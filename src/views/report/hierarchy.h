#pragma once

#include "views/report/report.h"

namespace scorch::report {

/// The rows of the view's first key, each followed by its own rows of the second key, and so on. Shares are of the
/// rows' own samples.
void write_hierarchy(Output& output, const profile::Profile& profile, EventId event, const ReportView& view,
                     const TextStyle& style);

}  // namespace scorch::report
