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

/// Sends the thread's memory at `address`. For address 0, it sends the bytes that are in the workspace.
CHECKED_ONCE int send_piece(CONTEXT* event, __u64 kind, __u64 address, __u64 size) {
  struct workspace* space = only_value(&workspaces);
  if (!space || space->ring_is_full || size > SCORCH_PIECE_SIZE) return 0;
  // A page that was never written cannot be read from here, and holds no frame's return address.
  if (address != 0 && bpf_probe_read_user(space->bytes, size, (const void*)address) != 0) return 0;
  space->header.address = address;
  space->header.size = size;
  space->header.kind = kind;
  space->ring_is_full =
      bpf_perf_event_output(event, &rings, BPF_F_CURRENT_CPU, &space->header, sizeof space->header + size) != 0;
  space->header.is_first = false;
  return 0;
}

struct page_walk {
  CONTEXT* event;
  __u64 kind;
  struct range rest;
};

static long send_next_page(__u32 index, struct page_walk* walk) {
  const __u64 start = walk->rest.start;
  if (start == 0 || start >= walk->rest.end) return 1;
  const __u64 page_end = (start | (SCORCH_PIECE_SIZE - 1)) + 1;
  walk->rest.start = page_end < walk->rest.end ? page_end : walk->rest.end;
  send_piece(walk->event, walk->kind, start, walk->rest.start - start);
  return 0;
}

CHECKED_ONCE int send_range(CONTEXT* event, __u64 kind, __u64 start, __u64 end) {
  struct page_walk walk = {event, kind, {start, end}};
  bpf_loop((end - start) / SCORCH_PIECE_SIZE + 2, send_next_page, &walk, 0);
  return 0;
}
