#pragma once

#include "sources/counting/counter_table.h"

namespace scorch::counting {

/// Gives each line the figure that perf derives for it: CPUs used, GHz, instructions per cycle, a miss rate or else a
/// rate per second of CPU time. A ratio only pairs counts of the same scope, privilege levels and kind of core.
void add_ratios(CounterTable& table);

}  // namespace scorch::counting
