// Copies the running thread's stacks into the CPU's ring, in pieces. See pieces.h for CONTEXT.
#pragma once

#include "sources/bpf/program/pieces.h"
#include "sources/bpf/program/python.h"

/// clang 14 would copy a range that is passed by value byte by byte, through more stack than waits.c has to spare.
static __u64 size_of(const struct range* range) {
  return range->end - range->start;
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
  return size_of(&plan->signal_stack) + size_of(&plan->stack) + size_of(&plan->goroutine_stack);
}

/// False if the ring had no room for all of it.
static __always_inline bool send_copy(CONTEXT* event, const struct workspace* space) {
  const struct plan* plan = &space->plan;
  send_range(event, SCORCH_PIECE_MEMORY, plan->signal_stack.start, plan->signal_stack.end);
  send_range(event, SCORCH_PIECE_MEMORY, plan->stack.start, plan->stack.end);
  send_range(event, SCORCH_PIECE_MEMORY, plan->goroutine_stack.start, plan->goroutine_stack.end);
  if (plan->goroutine_registers) {
    send_piece(event, SCORCH_PIECE_GOROUTINE, plan->goroutine_registers, SCORCH_GOBUF_SIZE);
  }
  // An empty piece still keeps the pieces of a lost sample from being taken for this one's.
  if (space->header.is_first && plan->stack.end) send_piece(event, SCORCH_PIECE_MEMORY, 0, 0);
  if (plan->stack.end) send_python_frames(event);
  return !space->ring_is_full;
}
