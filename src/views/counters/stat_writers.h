// The ways in which `stat` prints.
#pragma once

#include <memory>
#include <string>

#include "base/output.h"
#include "sources/counting/stat_writer.h"

namespace scorch::counters {

/// `subject` completes "Performance counter stats for".
std::unique_ptr<counting::StatWriter> text_stat_writer(Output& output, std::string subject);
/// One document on a line for each table.
std::unique_ptr<counting::StatWriter> json_stat_writer(Output& output);
/// With a header, and always the same columns.
std::unique_ptr<counting::StatWriter> csv_stat_writer(Output& output);
/// The fields of `perf stat -x`.
std::unique_ptr<counting::StatWriter> separated_stat_writer(Output& output, std::string separator);

}  // namespace scorch::counters
