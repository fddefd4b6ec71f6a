// Tells the target's threads from all others, when the events are on whole CPUs.
//
// scorch gives the target an event that only marks it. The kernel hands that on to new threads and children, starts it
// at the command's exec, and takes it from a program that gains privileges. So the marked threads are exactly those
// that events of their own would sample, in whatever namespace they are.
#pragma once

#include "sources/bpf/program/kernel.h"

struct mark_search {
  const struct list_head* head;
  const struct list_head* entry;
  __u64 mark;
  int least_state;
  bool found;
};

/// Goes from the oldest event to the newest, since the mark is opened and inherited before scorch's other events.
static long try_event(__u32 index, struct mark_search* search) {
  const struct list_head* newer = search->entry;
  search->entry = BPF_CORE_READ(newer, prev);
  if (!search->entry || search->entry == search->head) return 1;
  const struct perf_event* event = (const void*)search->entry - FIELD_OFFSET(struct perf_event, event_entry);
  search->found =
      BPF_CORE_READ(event, attr.sig_data) == search->mark && (int)BPF_CORE_READ(event, state) >= search->least_state;
  return search->found;
}

static const struct perf_event_context* software_events_of(const struct task_struct* task) {
  if (bpf_core_field_exists(task->perf_event_ctxp)) return BPF_CORE_READ(task, perf_event_ctxp);
  return BPF_CORE_READ((const struct task_struct___two_contexts*)task, perf_event_ctxp[1]);
}

/// `task` is the address of a `task_struct`.
CHECKED_ONCE bool has_mark(__u64 task, __u64 mark, int least_state) {
  enum { MOST_EVENTS = 1 << 16 };
  const struct perf_event_context* events = software_events_of((const struct task_struct*)task);
  if (!events) return false;
  struct mark_search search = {
      .head = &events->event_list, .entry = &events->event_list, .mark = mark, .least_state = least_state};
  bpf_loop(MOST_EVENTS, try_event, &search, 0);
  return search.found;
}
