// The library's side of the memory that it shares with scorch. Nothing here allocates or keeps a descriptor open, and
// no wait is without a limit.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sources/heap/shared.h"

/// The mean distance between samples, in bytes. 0 while there is no scorch to send them to.
uint64_t sampling_interval(void);

uint64_t exact_time(void);
/// Cheaper, and good to a few milliseconds.
uint64_t coarse_time(void);

/// Returns its cost, as the bytes of stack that take as long to copy.
size_t send_allocation(const void* block, size_t size, struct scorch_heap_odds odds, bool is_followed);
/// Leaves errno as it is.
void send_release(const void* block, uint64_t time);
