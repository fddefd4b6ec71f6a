// Writes pieces into the CPU's ring. A program defines CONTEXT as the type of its argument before it includes this.
#pragma once

#include "sources/bpf/program/plan.h"
#include "sources/bpf/shared.h"

#define EVENT_OF_EACH_CPU(name)                  \
  struct {                                       \
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); \
    __uint(max_entries, 1);                      \
    __type(key, __u32);                          \
    __type(value, __u32);                        \
  } name SEC(".maps") /* NOLINT(bugprone-macro-parentheses): it is declared here. */

EVENT_OF_EACH_CPU(rings);

struct workspace {
  struct plan plan;
  bool ring_is_full;
  struct scorch_piece_header header;
  __u8 bytes[SCORCH_PIECE_SIZE];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct workspace);
} workspaces SEC(".maps");

enum { WAS_READ, IS_UNREADABLE };

/// Sends the thread's memory at `address`. For address 0, it sends the bytes that are in the workspace.
CHECKED_ONCE int send_piece(CONTEXT* event, __u64 kind, __u64 address, __u64 size) {
  struct workspace* space = only_value(&workspaces);
  if (!space || space->ring_is_full || size > SCORCH_PIECE_SIZE) return WAS_READ;
  if (address != 0 && bpf_probe_read_user(space->bytes, size, (const void*)address) != 0) return IS_UNREADABLE;
  space->header.address = address;
  space->header.size = size;
  space->header.kind = kind;
  space->ring_is_full =
      bpf_perf_event_output(event, &rings, BPF_F_CURRENT_CPU, &space->header, sizeof space->header + size) != 0;
  space->header.is_first = false;
  return WAS_READ;
}

struct range_walk {
  CONTEXT* event;
  __u64 kind;
  struct range rest;
  /// The most that the next piece may take.
  __u64 step;
};

/// Writing a record costs several times as much as copying a page, so pieces are as large as they can be. But a page
/// that was never written cannot be read from here, and fails the whole piece. From then on the pages go one by one,
/// without those that fail, which hold no frame's return address.
static long send_next_piece(__u32 index, struct range_walk* walk) {
  const __u64 start = walk->rest.start;
  if (start == 0 || start >= walk->rest.end) return 1;
  const __u64 limit = (start & -(__u64)SCORCH_LEAST_PAGE_SIZE) + walk->step;
  const __u64 end = limit < walk->rest.end ? limit : walk->rest.end;
  if (send_piece(walk->event, walk->kind, start, end - start) == WAS_READ || walk->step == SCORCH_LEAST_PAGE_SIZE) {
    walk->rest.start = end;
  } else {
    walk->step = SCORCH_LEAST_PAGE_SIZE;
  }
  return 0;
}

CHECKED_ONCE int send_range(CONTEXT* event, __u64 kind, __u64 start, __u64 end) {
  if (start >= end) return 0;
  struct range_walk walk = {event, kind, {start, end}, SCORCH_PIECE_SIZE};
  // Both ends may lie inside a page, and one step may fail.
  bpf_loop((end - start) / SCORCH_LEAST_PAGE_SIZE + 3, send_next_piece, &walk, 0);
  return 0;
}
