// What a text report opens with: the answer, in at most 24 lines of comments.
#pragma once

#include "views/report/report.h"

namespace scorch::report {

/// What it can use of a profile. It leaves out whatever that lacks.
constexpr profile::Detail summary_detail = {.threads = true, .inlines = true};

/// The view has a `summary`, and `samples` holds all those of one event, which has some.
void write_summary(Output& output, const profile::Profile& profile, const analysis::Breakdown& samples,
                   const ReportView& view, std::span<const analysis::Finding> findings, const TextStyle& style);

}  // namespace scorch::report
