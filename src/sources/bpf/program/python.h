// Sends the running thread's Python frames as further pieces, and the names and lines of each code object the first
// time that it is seen. See docs/internals/runtimes.md.
#pragma once

#include "sources/bpf/program/pieces.h"

#define SCORCH_STEP CHECKED_ONCE
#include "sources/runtimes/python/frame_walk.h"

enum {
  MOST_PYTHON_PROCESSES = 1024,
  THREAD_SLOTS = 1024,
  CODE_SLOTS = 16384,
  /// The bytes of names and lines for one sample. The code that is left over waits for a later one.
  DESCRIPTION_BUDGET = 128 << 10,
  FRAMES_PER_PIECE = SCORCH_LEAST_PAGE_SIZE / sizeof(struct scorch_python_frame),
};

/// scorch fills this in. The key is `scorch_image_key`.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, MOST_PYTHON_PROCESSES);
  __type(key, __u32);
  __type(value, struct scorch_python_process);
} pythons SEC(".maps");

/// Both are caches in which a newcomer takes the slot, so they need no lock and are never full.
struct python_caches {
  /// Where a thread's state was last found.
  __u64 thread_states[THREAD_SLOTS];
  /// The signatures of the code that has been described.
  __u64 described[CODE_SLOTS];
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct python_caches);
} python_caches SEC(".maps");

struct python_space {
  struct scorch_python_walk walk;
  /// The address of the code that `walk.code` describes.
  __u64 described_code;
  __u64 budget;
  /// They gather in the bytes of the next piece.
  __u64 unsent_frames;
  __u64 is_searching;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct python_space);
} python_spaces SEC(".maps");

static __always_inline bool scorch_python_read(struct scorch_python_walk* walk, void* to, __u64 size, __u64 address) {
  return bpf_probe_read_user(to, size, (const void*)address) == 0;
}

static __always_inline void send_gathered_frames(CONTEXT* event, struct python_space* python) {
  if (python->unsent_frames == 0) return;
  send_piece(event, SCORCH_PIECE_RUNTIME_FRAMES, 0, python->unsent_frames * sizeof(struct scorch_python_frame));
  python->unsent_frames = 0;
}

/// Sends the code in the walk, unless scorch has it.
static __always_inline void send_python_code(CONTEXT* event, struct workspace* space, struct python_space* python) {
  struct python_caches* caches = only_value(&python_caches);
  if (!caches) return;
  const struct scorch_python_code* code = &python->walk.code;
  __u64* described = &caches->described[(code->signature >> 1) % CODE_SLOTS];
  const __u64 size = sizeof *code + code->name.size + code->file.size + code->lines.size;
  if (*described == code->signature || size > python->budget) return;
  python->budget -= size;

  send_gathered_frames(event, python);
  bpf_probe_read_kernel(space->bytes, sizeof *code, code);
  send_piece(event, SCORCH_PIECE_RUNTIME_CODE, 0, sizeof *code);
  send_range(event, SCORCH_PIECE_RUNTIME_MEMORY, code->name.address, code->name.address + code->name.size);
  send_range(event, SCORCH_PIECE_RUNTIME_MEMORY, code->file.address, code->file.address + code->file.size);
  send_range(event, SCORCH_PIECE_RUNTIME_MEMORY, code->lines.address, code->lines.address + code->lines.size);
  if (!space->ring_is_full) *described = code->signature;
}

/// One step of the search for the thread, or of the walk over its frames. Gives 0 when there are no more. The verifier
/// would not know that a `bool` is 0 or 1, which the result of a callback must be.
CHECKED_ONCE __u64 take_python_step(CONTEXT* event) {
  struct workspace* space = only_value(&workspaces);
  struct python_space* python = only_value(&python_spaces);
  if (!space || !python) return false;
  struct scorch_python_walk* walk = &python->walk;
  if (python->is_searching) {
    python->is_searching = scorch_python_search(walk);
    return python->is_searching;
  }
  if (!scorch_python_next_frame(walk)) return false;
  if (walk->found.code != 0 && walk->found.code != python->described_code) {
    python->described_code = walk->found.code;
    if (scorch_python_describe(walk, walk->found.code)) send_python_code(event, space, python);
  }
  walk->found.signature = walk->code.signature;
  ((struct scorch_python_frame*)space->bytes)[python->unsent_frames++ % FRAMES_PER_PIECE] = walk->found;
  if (python->unsent_frames == FRAMES_PER_PIECE) send_gathered_frames(event, python);
  return true;
}

static long try_python_step(__u32 index, CONTEXT** event) {
  return take_python_step(*event) == 0;
}

static __always_inline void send_python_frames(CONTEXT* event) {
  const struct task_struct* task = bpf_get_current_task_btf();
  const __u32 key = scorch_image_key(task->mm->start_code, task->mm->end_code, task->mm->start_stack);
  const struct scorch_python_process* process = bpf_map_lookup_elem(&pythons, &key);
  if (!process) return;
  struct python_space* python = only_value(&python_spaces);
  struct python_caches* caches = only_value(&python_caches);
  if (!python || !caches) return;

  struct scorch_python_walk* walk = &python->walk;
  // The helper copies it with less code for the verifier, and less stack, than an assignment.
  bpf_probe_read_kernel(&walk->process, sizeof *process, process);
  walk->highest_id = THREAD_POINTER(task);
  walk->id_range = SCORCH_PYTHON_THREAD_RECORD_SIZE;
  __u64* last_state = &caches->thread_states[scorch_python_mix(key, walk->highest_id) % THREAD_SLOTS];
  walk->thread = *last_state;
  if (walk->thread == 0 || !scorch_python_enter_thread(walk)) {
    scorch_python_start_search(walk);
    python->is_searching = true;
    bpf_loop(SCORCH_PYTHON_MOST_THREADS, try_python_step, &event, 0);
  }

  python->is_searching = false;
  python->described_code = 0;
  python->budget = DESCRIPTION_BUDGET;
  python->unsent_frames = 0;
  python->walk.found.is_root = false;
  bpf_loop(SCORCH_PYTHON_MOST_FRAMES, try_python_step, &event, 0);
  send_gathered_frames(event, python);
  // A state that leads nowhere may have been freed.
  *last_state = python->walk.found.is_root ? python->walk.thread : 0;
}
