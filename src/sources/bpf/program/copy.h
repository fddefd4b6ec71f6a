// Copies the running thread's stacks into the CPU's ring, in pieces. A program defines CONTEXT as the type of its
// argument before it includes this.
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

CHECKED_ONCE int send_piece(CONTEXT* event, __u64 kind, __u64 address, __u64 size) {
  struct workspace* space = only_value(&workspaces);
  if (!space || space->ring_is_full || size > SCORCH_PIECE_SIZE) return 0;
  // A page that was never written cannot be read from here, and holds no frame's return address.
  if (bpf_probe_read_user(space->bytes, size, (const void*)address) != 0) return 0;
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
  struct range rest;
};

static long send_next_page(__u32 index, struct page_walk* walk) {
  const __u64 start = walk->rest.start;
  if (start >= walk->rest.end) return 1;
  const __u64 page_end = (start | (SCORCH_PIECE_SIZE - 1)) + 1;
  walk->rest.start = page_end < walk->rest.end ? page_end : walk->rest.end;
  send_piece(walk->event, SCORCH_PIECE_MEMORY, start, walk->rest.start - start);
  return 0;
}

CHECKED_ONCE int send_range(CONTEXT* event, __u64 start, __u64 end) {
  struct page_walk walk = {event, {start, end}};
  bpf_loop((end - start) / SCORCH_PIECE_SIZE + 2, send_next_page, &walk, 0);
  return 0;
}

static __u64 size_of(struct range range) {
  return range.end - range.start;
}

/// One of the user registers that the kernel saved when the thread entered it.
static __u64 saved_register(struct task_struct* task, __u32 position) {
  __u64 value = 0;
  bpf_probe_read_kernel(&value, sizeof value, (const __u64*)bpf_task_pt_regs(task) + position);
  return value;
}

static __always_inline struct position saved_position(struct task_struct* task) {
  return (struct position){saved_register(task, REGS_SP), saved_register(task, REGS_GOROUTINE)};
}

/// Plans the copy, and gives its size.
static __always_inline __u64 start_copy(struct workspace* space, struct position at, __u64 largest) {
  const struct task_struct* task = bpf_get_current_task_btf();
  space->plan = (struct plan){};
  if (largest != 0 && task->mm && !(task->flags & PF_KTHREAD)) {
    plan_copy(at.sp, at.goroutine_register, largest, &space->plan);
  }
  space->header.periods = 1;
  space->header.is_first = true;
  space->ring_is_full = false;
  const struct plan* plan = &space->plan;
  return size_of(plan->signal_stack) + size_of(plan->stack) + size_of(plan->goroutine_stack);
}

/// False if the ring had no room for all of it.
static __always_inline bool send_copy(CONTEXT* event, const struct workspace* space) {
  const struct plan* plan = &space->plan;
  send_range(event, plan->signal_stack.start, plan->signal_stack.end);
  send_range(event, plan->stack.start, plan->stack.end);
  send_range(event, plan->goroutine_stack.start, plan->goroutine_stack.end);
  if (plan->goroutine_registers) {
    send_piece(event, SCORCH_PIECE_GOROUTINE, plan->goroutine_registers, SCORCH_GOBUF_SIZE);
  }
  // An empty piece still keeps the pieces of a lost sample from being taken for this one's.
  if (space->header.is_first && plan->stack.end) send_piece(event, SCORCH_PIECE_MEMORY, 0, 0);
  return !space->ring_is_full;
}
