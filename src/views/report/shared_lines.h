#pragma once

#include "model/profile/profile.h"
#include "views/table/table.h"

namespace scorch::report {

/// The cache lines that several threads write, the most written first.
struct SharedLines {
  size_t line_count = 0;
  /// A row for each offset, thread, variable and function that read or wrote such a line.
  table::Table table;
};

/// It looks across events, since Intel samples loads and stores apart. `profile` has threads and the addresses of loads
/// and stores, and must outlive the result.
SharedLines find_shared_lines(const profile::Profile& profile);

}  // namespace scorch::report
