// Runs at each sample, before the kernel writes it. It drops the samples of other processes, and copies the thread's
// stacks into the ring. Nothing is unwound here: see docs/internals/bpf.md.
#define CONTEXT struct bpf_perf_event_data
#include "sources/bpf/program/copy.h"
#include "sources/bpf/program/targets.h"

/// What the kernel does with the sample.
enum { DROP = 0, WRITE = 1 };

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct scorch_control);
} controls SEC(".maps");

/// Of a run of samples, one is taken.
struct run {
  __u32 position;
  __u32 chosen;
};

enum { LONGEST_RUN_BITS = 12 };

struct runs {
  /// By the logarithm of their length.
  struct run of_length[LONGEST_RUN_BITS + 1];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct runs);
} all_runs SEC(".maps");

/// How many periods this sample stands for, or 0 if another one stands for it.
///
/// Only samples of about the same size share a run, so shallow stacks neither gain nor lose by the deep ones. The
/// choice within a run is random, so that it cannot fall in step with the program.
CHECKED_ONCE int choose_periods(__u64 size, __u64 bytes_per_period) {
  struct runs* runs = only_value(&all_runs);
  __u64 bits = 0;
  for (__u32 step = 0; step < LONGEST_RUN_BITS; ++step) {
    // This adds 1 for each halving that still leaves too much. It has no branch for the verifier to explore.
    bits += (bytes_per_period - (size >> step)) >> 63;
  }
  if (!runs || bits == 0 || bits > LONGEST_RUN_BITS) return 1;
  struct run* run = &runs->of_length[bits];
  const __u32 length = 1U << bits;
  if (run->position == 0) run->chosen = bpf_get_prandom_u32() % length;
  const bool is_chosen = run->position == run->chosen;
  run->position = (run->position + 1) % length;
  return is_chosen ? (int)length : 0;
}

/// Leaves the plan and the first piece's header in the workspace. False if this sample is left out.
CHECKED_ONCE bool prepare_copy(struct bpf_perf_event_data* event, __u64 largest, __u64 bytes_per_period) {
  struct workspace* space = only_value(&workspaces);
  if (!space) return false;
  struct position at = saved_position(bpf_get_current_task_btf());
  // A precise event reports the registers of a moment before the interrupt.
  if (IS_USER_MODE(event->regs)) at.sp = STACK_POINTER(event->regs);
  const __u64 size = start_copy(space, at, largest);
  // Whoever asks for every event gets every event.
  space->header.periods = event->sample_period == 1 ? 1 : choose_periods(size, bytes_per_period);
  return space->header.periods != 0;
}

SEC("perf_event")
int scorch_sample(struct bpf_perf_event_data* event) {
  struct scorch_control* control = only_value(&controls);
  const struct workspace* space = only_value(&workspaces);
  if (!control || !space ||
      (control->mark != 0 && !has_mark((__u64)bpf_get_current_task(), control->mark, EVENT_IS_ACTIVE)))
    return DROP;
  if (!prepare_copy(event, control->largest_copy, control->bytes_per_period)) return DROP;

  __sync_fetch_and_add(&control->samples_taken, 1);
  return send_copy(event, space) ? WRITE : DROP;
}
