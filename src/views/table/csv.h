#pragma once

#include <span>

#include "base/output.h"
#include "views/table/table.h"

namespace scorch::table {

/// One header for all the tables, and then their rows. A row leaves empty the columns that only other tables have.
void write_csv(Output& output, std::span<const Table> tables);

}  // namespace scorch::table
