// What the text and the -x output share: values and labels as perf spells them.
#pragma once

#include <string>
#include <string_view>

#include "sources/counting/counter_table.h"

namespace scorch::counters {

/// Clocks are in milliseconds. "<not supported>" or "<not counted>" stands in for a missing value.
std::string shown_value(const counting::CounterLine& line, bool with_commas);
std::string shown_unit(const counting::CounterLine& line);

/// "CPU3", "S0-D0-C2", "name-812", or nothing.
std::string scope_label(const counting::Scope& scope);
/// The same, and after a group of CPUs how many it has.
std::string label_and_cpus(const counting::Scope& scope, size_t cpu_count);
/// "ipc" or "cpu_atom/ipc". Not yet printable.
std::string metric_name(const counting::MetricLine& line);
/// "% retiring"
std::string metric_unit_and_name(const counting::MetricLine& line);
/// "exit" or "switch".
std::string_view occasion_name(const counting::TaskCount& task);
/// Seconds with nine decimals.
std::string exact_seconds(Nanoseconds time);

}  // namespace scorch::counters
