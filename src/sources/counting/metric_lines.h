#pragma once

#include "perf/metrics/plan.h"
#include "sources/counting/counter_table.h"

namespace scorch::counting {

/// Works out the plan's metrics in each scope of the table, whose lines came from the plan's events.
void add_metrics(const metrics::Plan& plan, CounterTable& table);

/// For --metric-only. If no metric was asked for, the ratios of the lines take their place.
void keep_only_metrics(CounterTable& table);

}  // namespace scorch::counting
