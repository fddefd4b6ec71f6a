// The few things that the programs need of the kernel. Fields are found by name at loading, so an object runs on
// other kernels than the one it was built on.
#pragma once

// libbpf's headers need the kernel's types first.
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
// clang-format off
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
// clang-format on
#include <stdbool.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
  struct list_head* prev;
};

struct perf_event_attr {
  __u64 sig_data;
};

enum perf_event_state { EVENT_IS_OFF = -1, EVENT_IS_ACTIVE = 1 };

struct perf_event {
  struct list_head event_entry;
  enum perf_event_state state;
  struct perf_event_attr attr;
};

struct perf_event_context {
  struct list_head event_list;
};

struct mm_struct {
  unsigned long start_code;
  unsigned long end_code;
  unsigned long start_stack;
};

struct vm_area_struct {
  unsigned long vm_end;
};

struct thread_struct {
#ifdef __x86_64__
  unsigned long fsbase;
#else
  struct {
    unsigned long tp_value;
  } uw;
#endif
};

struct ns_common {
  unsigned inum;
};

struct pid_namespace {
  struct ns_common ns;
};

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned level;
  struct upid numbers[1];
};

struct task_struct {
  unsigned __state; /* NOLINT(bugprone-reserved-identifier): it is the kernel's name. */
  unsigned flags;
  __u64 start_time;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  struct mm_struct* mm;
  unsigned long sas_ss_sp;
  unsigned long sas_ss_size;
  struct perf_event_context* perf_event_ctxp;
  struct thread_struct thread;
};

/// Before Linux 6.2 there was one context for hardware events and one for software events.
struct task_struct___two_contexts {
  struct perf_event_context* perf_event_ctxp[2];
};

#pragma clang attribute pop

#define FIELD_OFFSET(type, field) __builtin_preserve_field_info(((type*)0)->field, BPF_FIELD_BYTE_OFFSET)

/// Bits of `task_struct.flags`.
enum { PF_EXITING = 0x4, PF_FORKNOEXEC = 0x40, PF_KTHREAD = 0x200000 };

// Positions are in words: in `pt_regs`, and from `uc_stack` on in the `ucontext_t` of a signal. Go keeps the running
// goroutine in r14 or x28.
#ifdef __x86_64__
enum { REGS_IP = 16, REGS_SP = 19, REGS_GOROUTINE = 1, SIGNAL_SP = 18, SIGNAL_GOROUTINE = 9 };
/// A function may keep data this far below the stack pointer.
enum { RED_ZONE = 128 };
/// Thread-local variables lie below the thread pointer.
enum { TLS_START = -8, TLS_STEP = -8 };
#define THREAD_POINTER(task) ((task)->thread.fsbase)
#define IS_USER_MODE(regs) (((regs).cs & 3) != 0)
#define STACK_POINTER(regs) ((regs).rsp)
#else
enum { REGS_IP = 32, REGS_SP = 31, REGS_GOROUTINE = 28, SIGNAL_SP = 52, SIGNAL_GOROUTINE = 49 };
/// The ABI has none, but Go keeps the caller's frame pointer just below the stack pointer.
enum { RED_ZONE = 16 };
enum { TLS_START = 16, TLS_STEP = 8 };
#define THREAD_POINTER(task) ((task)->thread.uw.tp_value)
#define IS_USER_MODE(regs) (((regs).pstate & 0xf) == 0)
#define STACK_POINTER(regs) ((regs).sp)
#endif

/// The verifier checks such a function once, and a static one again for every way that leads to it. That check is most
/// of the time that scorch takes to start. Its arguments are numbers, or pointers that it must test for null.
///
/// An object may have 32 functions that are not inlined, and waits.c has that many. With more, the loader that bpftool
/// 7.1 generates is itself refused, with EACCES.
#define CHECKED_ONCE __attribute__((noinline))

/// Zero where it cannot be read. A failed read costs a page fault, so what cannot be a pointer is not tried.
CHECKED_ONCE __u64 user_word(__u64 address) {
  __u64 word = 0;
  if (address % 8 == 0 && address >= 1 << 16 && address >> 56 == 0) {
    bpf_probe_read_user(&word, sizeof word, (const void*)address);
  }
  return word;
}

static void* only_value(void* map) {
  const __u32 key = 0;
  return bpf_map_lookup_elem(map, &key);
}

// The kernel lends its helpers for reading memory only to programs whose licence is compatible with the GPL.
char licence[] SEC("license") = "Dual MIT/GPL";
