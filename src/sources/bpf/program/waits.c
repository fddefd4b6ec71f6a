// Keeps a clock for each of the target's threads, and tells scorch of the waits that the clock keeps. Most switches of
// a thread that switches very often so cost a few sums and no record. See docs/internals/waits.md.
#define CONTEXT struct bpf_raw_tracepoint_args
#include "sources/bpf/program/copy.h"
#include "sources/bpf/program/targets.h"

enum { TASK_DEAD = 0x80, MOST_THREADS = 1 << 17, MOST_PID_LEVELS = 33 };

enum {
  /// A thread has its stack taken at every switch, until it has had this many more than one in each such time.
  SPARE_STACKS = 200,
  TIME_PER_STACK = 2000000,
  /// A CPU that takes more stacks than this within one window has fewer and fewer short waits kept.
  STACKS_PER_WINDOW = 96,
  WINDOW_BITS = 24,
  MOST_PRESSURE = 4,
  /// Copying this much costs about as much as the rest of a sample.
  BYTES_PER_STACK = 32 << 10,
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct scorch_wait_control);
} controls SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, MOST_THREADS);
  __type(key, __u64);
  __type(value, struct scorch_thread);
} threads SEC(".maps");

EVENT_OF_EACH_CPU(whole_stacks);
EVENT_OF_EACH_CPU(kernel_stacks);
EVENT_OF_EACH_CPU(bare_messages);

struct cpu_load {
  __u64 window;
  __u32 stacks;
  /// A late stack is copied with interrupts on, and one of those may wake a thread meanwhile.
  __u32 is_copying;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct cpu_load);
} loads SEC(".maps");

/// Each program has its own message, since the stack has no room for one. The kernel runs no program twice at a time
/// on one CPU.
enum { SWITCHING, WAKING, RESUMING, PROGRAM_COUNT };

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, PROGRAM_COUNT);
  __type(key, __u32);
  __type(value, struct scorch_wait_message);
} messages SEC(".maps");

static __always_inline struct scorch_wait_message* empty_message(__u32 program) {
  struct scorch_wait_message* message = bpf_map_lookup_elem(&messages, &program);
  if (message) *message = (struct scorch_wait_message){};
  return message;
}

/// By how many halvings the CPU is over its budget of stacks.
static __always_inline __u32 pressure_on(struct cpu_load* load, __u64 now) {
  if (load->window != now >> WINDOW_BITS) {
    // Half of the last window's count stays, so that the pressure does not come and go with the windows.
    load->stacks = load->window + 1 == now >> WINDOW_BITS ? load->stacks / 2 : 0;
    load->window = now >> WINDOW_BITS;
  }
  const __u32 pressure = load->stacks / (2 * STACKS_PER_WINDOW);
  return pressure < MOST_PRESSURE ? pressure : MOST_PRESSURE;
}

struct id_search {
  const struct pid* pid;
  __u32 namespace;
  __u32 id;
};

static long try_pid_level(__u32 level, struct id_search* search) {
  const struct upid* number =
      (const void*)search->pid + FIELD_OFFSET(struct pid, numbers) + (__u64)level * bpf_core_type_size(struct upid);
  if (BPF_CORE_READ(number, ns, ns.inum) != search->namespace) return 0;
  search->id = BPF_CORE_READ(number, nr);
  return 1;
}

/// The thread's id as scorch sees it. 0 if it is outside scorch's namespace, or has been reaped.
CHECKED_ONCE __u32 id_of(__u64 task, __u32 namespace) {
  struct id_search search = {.pid = BPF_CORE_READ((const struct task_struct*)task, thread_pid), .namespace = namespace};
  if (!search.pid) return 0;
  const struct pid* pid = search.pid;
  const __u32 levels = BPF_CORE_READ(pid, level) + 1;
  bpf_loop(levels < MOST_PID_LEVELS ? levels : MOST_PID_LEVELS, try_pid_level, &search, 0);
  return search.id;
}

/// Gives a thread of the target a clock, which has been in `state` since the thread or the recording began.
CHECKED_ONCE bool begin_following(__u64 task, __u32 state) {
  const struct scorch_wait_control* control = only_value(&controls);
  if (!control || (control->mark != 0 && !has_mark(task, control->mark, EVENT_IS_OFF))) return false;
  const struct task_struct* kernel_task = (const struct task_struct*)task;
  const __u64 born_at = BPF_CORE_READ(kernel_task, start_time);
  const __u64 since = born_at > control->starts_at ? born_at : control->starts_at;
  const struct scorch_thread thread = {
      .clock = {.since = since, .left_at = since, .state = state, .keep = SCORCH_KEEP},
      .pid = id_of((__u64)BPF_CORE_READ(kernel_task, group_leader), control->pid_namespace),
      .tid = id_of(task, control->pid_namespace)};
  return thread.tid != 0 && bpf_map_update_elem(&threads, &task, &thread, BPF_NOEXIST) == 0;
}

/// Null for a thread that is not the target's.
static __always_inline struct scorch_thread* followed(__u64 task, __u32 state) {
  struct scorch_thread* thread = bpf_map_lookup_elem(&threads, &task);
  return thread || !begin_following(task, state) ? thread : bpf_map_lookup_elem(&threads, &task);
}

/// Sends the message with the running thread's stack. If that is not to be had, the message goes without it.
CHECKED_ONCE int send_with_stack(CONTEXT* event, struct scorch_wait_message* message) {
  const struct scorch_wait_control* control = only_value(&controls);
  struct workspace* space = only_value(&workspaces);
  struct cpu_load* load = only_value(&loads);
  if (!control || !space || !load || !message) return 0;
  if (!load->is_copying) {
    load->is_copying = true;
    const __u64 size = start_copy(space, saved_position(bpf_get_current_task_btf()), control->largest_copy);
    load->stacks += 1 + size / BYTES_PER_STACK;
    const bool is_sent = send_copy(event, space) &&
                         bpf_perf_event_output(event, &whole_stacks, BPF_F_CURRENT_CPU, message, sizeof *message) == 0;
    load->is_copying = false;
    if (is_sent) return 0;
  }
  // Without the kernel's frames, an interrupt's wake-up would pass for one by the thread that it interrupted.
  if (message->type == SCORCH_MESSAGE_ENDED) {
    if (bpf_perf_event_output(event, &kernel_stacks, BPF_F_CURRENT_CPU, message, sizeof *message) == 0) return 0;
    message->detail = SCORCH_WAKER_UNKNOWN;
  }
  bpf_perf_event_output(event, &bare_messages, BPF_F_CURRENT_CPU, message, sizeof *message);
  return 0;
}

/// A thread that execs takes over the id of the main thread, so the id is looked up again for each message.
CHECKED_ONCE int fill_message(struct scorch_wait_message* message, __u32 type, __u64 task) {
  const struct scorch_wait_control* control = only_value(&controls);
  struct scorch_thread* thread = bpf_map_lookup_elem(&threads, &task);
  if (!control || !thread || !message) return 0;
  const __u32 tid = id_of(task, control->pid_namespace);
  if (tid != 0) thread->tid = tid;
  message->type = type;
  message->pid = thread->pid;
  message->tid = thread->tid;
  message->clock = thread->clock;
  return 0;
}

/// `state` is the kernel's for the running thread, and is 0 if it could go on running.
CHECKED_ONCE int leave_cpu(CONTEXT* event, __u64 task, __u32 state, __u64 now) {
  struct scorch_thread* thread = followed(task, SCORCH_RUNNING);
  struct cpu_load* load = only_value(&loads);
  if (!thread || !load) return 0;
  struct scorch_wait_message* message = empty_message(SWITCHING);
  if (!message) return 0;
  if (state & TASK_DEAD) {
    fill_message(message, SCORCH_MESSAGE_CLOSED, task);
    message->wait.end = now;
    bpf_perf_event_output(event, &bare_messages, BPF_F_CURRENT_CPU, message, sizeof *message);
    bpf_map_delete_elem(&threads, &task);
    return 0;
  }

  // A pending signal keeps a thread from sleeping, without a wake-up. Not every kernel corrects `state` for that.
  struct task_struct* current = bpf_get_current_task_btf();
  const __u32 next_state = state == 0 || current->__state == 0 ? SCORCH_RUNNABLE : SCORCH_BLOCKED;
  const bool takes_stack = thread->next_stack_at <= now && pressure_on(load, now) == 0;
  if (takes_stack) {
    const __u64 earliest = now - (__u64)SPARE_STACKS * TIME_PER_STACK;
    thread->next_stack_at = (thread->next_stack_at > earliest ? thread->next_stack_at : earliest) + TIME_PER_STACK;
    // The clock changes only afterwards, so that a wake-up on another CPU cannot be reported before this.
    fill_message(message, SCORCH_MESSAGE_LEFT, task);
    message->clock.state = SCORCH_RUNNING;
    scorch_change_state(&message->clock, next_state, now, SCORCH_WAIT_INTERVAL, &message->wait);
    send_with_stack(event, message);
  }
  thread->sp = saved_register(current, REGS_SP);
  thread->ip = saved_register(current, REGS_IP);
  thread->has_stack = takes_stack;
  thread->needs_stack = false;
  thread->clock.keep = takes_stack ? SCORCH_KEEP : SCORCH_KEEP_IF_DUE;
  thread->clock.state = SCORCH_RUNNING;
  scorch_change_state(&thread->clock, next_state, now, SCORCH_WAIT_INTERVAL, &message->wait);
  return 0;
}

/// Ends a thread's wait. If that is kept, it fills in the message and gives true.
static __always_inline bool end_wait(struct scorch_thread* thread, __u64 task, __u32 next_state, __u64 now,
                                     struct scorch_wait_message* message) {
  struct cpu_load* load = only_value(&loads);
  if (!load) return false;
  const __u64 interval = (__u64)SCORCH_WAIT_INTERVAL << pressure_on(load, now);
  if (!scorch_change_state(&thread->clock, next_state, now, interval, &message->wait)) return false;
  thread->needs_stack = !thread->has_stack;
  fill_message(message, SCORCH_MESSAGE_ENDED, task);
  return true;
}

CHECKED_ONCE int enter_cpu(CONTEXT* event, __u64 task, __u64 now) {
  struct scorch_thread* thread = followed(task, SCORCH_RUNNABLE);
  if (!thread) return 0;
  scorch_note_arrival(&thread->clock);
  struct scorch_wait_message message = {};
  if (end_wait(thread, task, SCORCH_RUNNING, now, &message)) {
    bpf_perf_event_output(event, &bare_messages, BPF_F_CURRENT_CPU, &message, sizeof message);
  }
  return 0;
}

/// The time, or 0 if it is outside the recording.
static __always_inline __u64 time_if_recording(void) {
  const struct scorch_wait_control* control = only_value(&controls);
  const __u64 now = bpf_ktime_get_ns();
  return control && now >= control->starts_at && now < control->ends_at ? now : 0;
}

SEC("raw_tp/sched_switch")
int scorch_switch(CONTEXT* event) {
  enum { IS_PREEMPTED, PREVIOUS, NEXT, PREVIOUS_STATE };
  const __u64 now = time_if_recording();
  if (now == 0) return 0;
  leave_cpu(event, event->args[PREVIOUS], (__u8)event->args[IS_PREEMPTED] ? 0 : event->args[PREVIOUS_STATE], now);
  enter_cpu(event, event->args[NEXT], now);
  return 0;
}

SEC("raw_tp/sched_waking")
int scorch_waking(CONTEXT* event) {
  const __u64 task = event->args[0];
  const __u64 now = time_if_recording();
  if (now == 0) return 0;
  struct scorch_thread* thread = followed(task, SCORCH_BLOCKED);
  if (!thread || !scorch_note_wake_up(&thread->clock, task == bpf_get_current_task())) return 0;
  struct scorch_wait_message* message = empty_message(WAKING);
  if (!message || !end_wait(thread, task, SCORCH_RUNNABLE, now, message)) return 0;
  if (followed(bpf_get_current_task(), SCORCH_RUNNING)) {
    message->detail = SCORCH_WAKER_FOLLOWED;
    send_with_stack(event, message);
    return 0;
  }
  // Of anyone else, only the kernel's frames are taken. They tell whether it was an interrupt, and which.
  const bool is_kernel_thread = bpf_get_current_task_btf()->flags & PF_KTHREAD;
  message->detail = is_kernel_thread ? SCORCH_WAKER_KERNEL_THREAD : SCORCH_WAKER_OTHER_PROCESS;
  bpf_perf_event_output(event, &kernel_stacks, BPF_F_CURRENT_CPU, message, sizeof *message);
  return 0;
}

/// Runs in a thread that has been switched to: at once, or before Linux 6.16 at the end of its system call. Only now is
/// it known whether its wait is kept, and its user stack is still what it was.
SEC("raw_tp/sched_exit_tp")
int scorch_resuming(CONTEXT* event) {
  const __u64 task = bpf_get_current_task();
  struct scorch_thread* thread = bpf_map_lookup_elem(&threads, &task);
  // `sched_exit_tp` says whether there was a switch, which may have been the thread's first. `sys_exit` has a pointer.
  if (!thread && event->args[0] == true && time_if_recording() != 0) thread = followed(task, SCORCH_RUNNABLE);
  if (!thread) return 0;
  // A wake-up that came so early that the thread stayed on its CPU says nothing of its next wait.
  if (thread->clock.state == SCORCH_RUNNING) thread->clock.was_woken_early = false;
  if (thread->clock.state == SCORCH_RUNNING && !thread->needs_stack) return 0;
  struct task_struct* current = bpf_get_current_task_btf();
  const bool has_moved =
      saved_register(current, REGS_SP) != thread->sp || saved_register(current, REGS_IP) != thread->ip;
  const __u64 now = time_if_recording();
  // The registers of a thread's first wait were never seen.
  const bool is_in_time = (!has_moved || thread->sp == 0) && now != 0;
  // A kernel can leave out the switch to a thread. The whole wait would then count as running.
  if (is_in_time && thread->clock.state != SCORCH_RUNNING) enter_cpu(event, task, now);
  const bool takes_stack = is_in_time && thread->needs_stack;
  thread->needs_stack = false;
  if (!takes_stack) return 0;

  struct scorch_wait_message* message = empty_message(RESUMING);
  if (!message) return 0;
  fill_message(message, SCORCH_MESSAGE_LATE_STACK, task);
  send_with_stack(event, message);
  return 0;
}
