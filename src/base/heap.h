#pragma once

#include <cstddef>

namespace scorch {

/// Transparent huge pages have this size on x86-64, and on AArch64 with pages of 4 KB.
inline constexpr size_t huge_page_size = 2 << 20;

/// For a command that builds large tables and then ends: keeps freed memory for reuse, and asks for huge pages. Page
/// faults and TLB misses otherwise take a quarter of a report's time. Not for a process that runs for hours.
void tune_heap_for_one_job();

/// Between two steps of such a job: gives back the pages of freed blocks. What tables leave behind as they double is
/// too small for the larger tables of the next step, and would only add to the peak.
void return_heap_gaps();
/// Those pages must be cleared when they are next used, which pays only beside tables of more items than this.
inline constexpr size_t items_worth_returning_gaps = 1 << 20;

/// For a process that runs for hours, after a job that took much memory: gives what is free back to the system.
void return_free_memory();

}  // namespace scorch
