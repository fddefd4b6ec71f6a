// Decides which memory holds a thread's frames. It only has to be generous: scorch unwinds, and checks every step.
#pragma once

#include "sources/bpf/program/go.h"

/// What is copied of a stack whose end is not known, such as a coroutine's. The kernel's own copy is as large.
enum { UNKNOWN_STACK_SIZE = 64 << 10 };

struct range {
  __u64 start;
  __u64 end;
};

struct plan {
  struct range signal_stack;
  struct range stack;
  /// The stack of a goroutine whose thread has left it for a moment, and the address of its saved registers.
  struct range goroutine_stack;
  __u64 goroutine_registers;
};

struct position {
  __u64 sp;
  __u64 goroutine_register;
};

struct signal_search {
  __u64 base;
  __u64 size;
  struct position interrupted;
};

static long try_signal_frame(__u32 index, struct signal_search* search) {
  const __u64 uc_stack = ((search->base + search->size) & ~7ULL) - (index + SIGNAL_SP) * 8ULL;
  if (user_word(uc_stack) != search->base || user_word(uc_stack + 16) != search->size) return 0;
  search->interrupted.sp = user_word(uc_stack + SIGNAL_SP * 8ULL);
  search->interrupted.goroutine_register = user_word(uc_stack + SIGNAL_GOROUTINE * 8ULL);
  return 1;
}

/// Where the thread was when it moved to its signal stack. The kernel saved that near the top, below vector registers
/// of varying size, and beside the bounds of the signal stack itself.
static struct position before_signal(const struct task_struct* task, __u64 sp) {
  enum { MOST_WORDS = 2048 };
  struct signal_search search = {.base = task->sas_ss_sp, .size = task->sas_ss_size};
  const __u64 words = (search.base + search.size - sp) / 8;
  bpf_loop(words < MOST_WORDS ? words : MOST_WORDS, try_signal_frame, &search, 0);
  return search.interrupted;
}

static long note_mapping_end(struct task_struct* task, struct vm_area_struct* mapping, __u64* end) {
  *end = mapping->vm_end;
  return 0;
}

static bool is_within(__u64 sp, __u64 end, __u64 size) {
  return end - sp <= size;
}

/// The end of the stack that the kernel or the C library gave this thread. Zero if `sp` is not in it.
CHECKED_ONCE __u64 thread_stack_end(__u64 sp, __u64 thread_pointer, __u64 largest) {
  struct task_struct* task = bpf_get_current_task_btf();
  const __u64 first_stack = task->mm->start_stack;
  if (is_within(sp, first_stack, largest)) return first_stack;
  // glibc and musl keep the descriptor of each later thread right above its stack.
  if (!(task->flags & PF_FORKNOEXEC) || !is_within(sp, thread_pointer, largest)) return 0;
  if (is_within(sp, thread_pointer, UNKNOWN_STACK_SIZE)) return thread_pointer;
  // A coroutine's stack can lie as near. This fails while the mappings are being changed, and then costs only time.
  __u64 mapping_end = thread_pointer;
  bpf_find_vma(task, sp, note_mapping_end, &mapping_end, 0);
  return mapping_end >= thread_pointer ? thread_pointer : 0;
}

/// Of a stack that is too large or has no known end, only the inner part.
CHECKED_ONCE int set_range(struct range* range, __u64 sp, __u64 end, __u64 largest) {
  if (range && sp >= RED_ZONE) {
    *range = (struct range){sp - RED_ZONE, is_within(sp, end, largest) ? end : sp + UNKNOWN_STACK_SIZE};
  }
  return 0;
}

static void plan_go_thread(__u64 m, struct position at, __u64 thread_pointer, __u64 largest, struct plan* plan) {
  const __u64 g = running_goroutine(m, at.goroutine_register, at.sp);
  const __u64 goroutine_end = user_word(g + G_STACK_HIGH);
  if (is_on_stack_of(g, at.sp)) {
    set_range(&plan->stack, at.sp, goroutine_end, largest);
    return;
  }

  // Without cgo, the thread pointer leads into the runtime's record and says nothing about a stack.
  const __u64 end = thread_stack_end(at.sp, is_within(m, thread_pointer, M_WORDS * 8ULL) ? 0 : thread_pointer, largest);
  set_range(&plan->stack, at.sp, end ? end : user_word(user_word(m + M_G0) + G_STACK_HIGH), largest);
  if (!g) return;

  // A call into the vDSO leaves the goroutine's stack and saves nothing where it can be found.
  const __u64 saved_sp = user_word(g + G_SCHED);
  const bool has_stopped = g != at.goroutine_register && is_on_stack_of(g, saved_sp);
  set_range(&plan->goroutine_stack, has_stopped ? saved_sp : user_word(g + G_STACK_LOW) + RED_ZONE, goroutine_end,
            largest);
  plan->goroutine_registers = g + G_SCHED;
}

CHECKED_ONCE int plan_copy(__u64 sp, __u64 goroutine_register, __u64 largest, struct plan* plan) {
  const struct task_struct* task = bpf_get_current_task_btf();
  if (!plan) return 0;
  struct position at = {sp, goroutine_register};
  if (sp - task->sas_ss_sp < task->sas_ss_size) {
    set_range(&plan->signal_stack, sp, task->sas_ss_sp + task->sas_ss_size, largest);
    at = before_signal(task, sp);
  }
  const __u64 m = go_thread(at.goroutine_register);
  if (m) {
    plan_go_thread(m, at, THREAD_POINTER(task), largest, plan);
  } else {
    set_range(&plan->stack, at.sp, thread_stack_end(at.sp, THREAD_POINTER(task), largest), largest);
  }
  return 0;
}
