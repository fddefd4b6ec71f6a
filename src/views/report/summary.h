// What a text report opens with: the answer, in at most 24 lines of comments.
#pragma once

#include "views/report/report.h"

namespace scorch::report {

/// What it can use of a profile. It leaves out whatever that lacks.
constexpr profile::Detail summary_detail = {.threads = true, .inlines = true};

/// The view has a `summary`, and the event has samples.
void write_summary(Output& output, const profile::Profile& profile, EventId event, const ReportView& view,
                   std::span<const analysis::Finding> findings, const TextStyle& style);

}  // namespace scorch::report
