#pragma once

namespace scorch {

/// For a command that builds large tables and then ends: keeps freed memory for reuse, and asks for huge pages. Page
/// faults and TLB misses otherwise take a quarter of a report's time. Not for a process that runs for hours.
void tune_heap_for_one_job();

/// For a process that runs for hours, after a job that took much memory: gives what is free back to the system.
void return_free_memory();

}  // namespace scorch
