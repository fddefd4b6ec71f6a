// Runs at each sample, before the kernel writes it. It drops the samples of other processes, and copies the thread's
// stacks into the ring. Nothing is unwound here: see docs/internals/bpf.md.
#include "sources/bpf/program/plan.h"
#include "sources/bpf/program/targets.h"
#include "sources/bpf/shared.h"

// The kernel lends its helpers for reading memory only to programs whose licence is compatible with the GPL.
char licence[] SEC("license") = "Dual MIT/GPL";

/// What the kernel does with the sample.
enum { DROP = 0, WRITE = 1 };

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct scorch_control);
} controls SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u32);
} rings SEC(".maps");

/// Of a run of samples, one is taken.
struct run {
  __u32 position;
  __u32 chosen;
};

enum { LONGEST_RUN_BITS = 12 };

struct workspace {
  /// By the logarithm of their length.
  struct run runs[LONGEST_RUN_BITS + 1];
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

static void* only_value(void* map) {
  const __u32 key = 0;
  return bpf_map_lookup_elem(map, &key);
}

CHECKED_ONCE int send_piece(struct bpf_perf_event_data* event, __u64 kind, __u64 address, __u64 size) {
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
  struct bpf_perf_event_data* event;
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

CHECKED_ONCE int send_range(struct bpf_perf_event_data* event, __u64 start, __u64 end) {
  struct page_walk walk = {event, {start, end}};
  bpf_loop((end - start) / SCORCH_PIECE_SIZE + 2, send_next_page, &walk, 0);
  return 0;
}

static __u64 size_of(struct range range) {
  return range.end - range.start;
}

/// How many periods this sample stands for, or 0 if another one stands for it.
///
/// Only samples of about the same size share a run, so shallow stacks neither gain nor lose by the deep ones. The
/// choice within a run is random, so that it cannot fall in step with the program.
CHECKED_ONCE int choose_periods(__u64 size, __u64 bytes_per_period) {
  struct workspace* space = only_value(&workspaces);
  __u64 bits = 0;
  for (__u32 step = 0; step < LONGEST_RUN_BITS; ++step) {
    // This adds 1 for each halving that still leaves too much. It has no branch for the verifier to explore.
    bits += (bytes_per_period - (size >> step)) >> 63;
  }
  if (!space || bits == 0 || bits > LONGEST_RUN_BITS) return 1;
  struct run* run = &space->runs[bits];
  const __u32 length = 1U << bits;
  if (run->position == 0) run->chosen = bpf_get_prandom_u32() % length;
  const bool is_chosen = run->position == run->chosen;
  run->position = (run->position + 1) % length;
  return is_chosen ? (int)length : 0;
}

static struct position user_position(const struct bpf_perf_event_data* event, struct task_struct* task) {
  const __u64* saved = (const __u64*)bpf_task_pt_regs(task);
  struct position at = {};
  bpf_probe_read_kernel(&at.sp, sizeof at.sp, saved + REGS_SP);
  bpf_probe_read_kernel(&at.goroutine_register, sizeof at.goroutine_register, saved + REGS_GOROUTINE);
  // A precise event reports the registers of a moment before the interrupt.
  if (IS_USER_MODE(event->regs)) at.sp = STACK_POINTER(event->regs);
  return at;
}

/// Leaves the plan and the first piece's header in the workspace. False if this sample is left out.
CHECKED_ONCE bool prepare_copy(struct bpf_perf_event_data* event, __u64 largest, __u64 bytes_per_period) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct workspace* space = only_value(&workspaces);
  if (!space) return false;
  space->plan = (struct plan){};
  if (largest != 0 && task->mm && !(task->flags & PF_KTHREAD)) {
    const struct position at = user_position(event, task);
    plan_copy(at.sp, at.goroutine_register, largest, &space->plan);
  }
  const struct plan* plan = &space->plan;
  const __u64 size = size_of(plan->signal_stack) + size_of(plan->stack) + size_of(plan->goroutine_stack);
  // Whoever asks for every event gets every event.
  space->header.periods = event->sample_period == 1 ? 1 : choose_periods(size, bytes_per_period);
  space->header.is_first = true;
  space->ring_is_full = false;
  return space->header.periods != 0;
}

SEC("perf_event")
int scorch_sample(struct bpf_perf_event_data* event) {
  struct scorch_control* control = only_value(&controls);
  const struct workspace* space = only_value(&workspaces);
  if (!control || !space || (control->mark != 0 && !has_mark(control->mark))) return DROP;
  if (!prepare_copy(event, control->largest_copy, control->bytes_per_period)) return DROP;

  __sync_fetch_and_add(&control->samples_taken, 1);
  const struct plan* plan = &space->plan;
  send_range(event, plan->signal_stack.start, plan->signal_stack.end);
  send_range(event, plan->stack.start, plan->stack.end);
  send_range(event, plan->goroutine_stack.start, plan->goroutine_stack.end);
  if (plan->goroutine_registers)
    send_piece(event, SCORCH_PIECE_GOROUTINE, plan->goroutine_registers, SCORCH_GOBUF_SIZE);
  // An empty piece still keeps the pieces of a lost sample from being taken for this one's.
  if (space->header.is_first && plan->stack.end) send_piece(event, SCORCH_PIECE_MEMORY, 0, 0);
  return space->ring_is_full ? DROP : WRITE;
}
