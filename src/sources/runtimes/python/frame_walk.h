// The steps of a walk over a CPython thread's frames. This is C: the BPF program runs it at a sample, and
// `Interpreter` runs it from outside. Each step reads a bounded amount, and the caller bounds their number.
//
// Whoever includes this defines `scorch_python_read`, and SCORCH_STEP as the linkage of the functions that are not
// inlined. The verifier demands that those test their pointers.
#pragma once

#include <stdbool.h>  // NOLINT(modernize-deprecated-headers)

#include "sources/runtimes/python/layout.h"

#define SCORCH_INLINE static inline __attribute__((always_inline))

enum { SCORCH_PYTHON_TAIL_WORDS = 8 };

// NOLINTBEGIN(modernize-avoid-c-arrays,modernize-loop-convert,readability-implicit-bool-conversion)
struct scorch_python_walk {
  struct scorch_python_process process;
  /// The thread that is looked for has an id of at most this, and less than `id_range` below it. A `pthread_t` is the
  /// address of the C library's record of the thread, and others know only some address in or just behind that.
  __u64 highest_id;
  __u64 id_range;

  /// What is looked at next.
  __u64 interpreter;
  __u64 thread;
  __u64 cframe;
  __u64 frame;

  /// What the latest steps found.
  struct scorch_python_frame found;
  struct scorch_python_code code;

  __u64 block[SCORCH_PYTHON_BLOCK_SIZE / 8];
  __u64 tail[SCORCH_PYTHON_TAIL_WORDS];
};

/// False unless all of it could be read.
static bool scorch_python_read(struct scorch_python_walk* walk, void* to, __u64 size, __u64 address);

/// Zero where it cannot be read.
SCORCH_INLINE __u64 scorch_python_word(struct scorch_python_walk* walk, __u64 address) {
  __u64 word = 0;
  scorch_python_read(walk, &word, sizeof word, address);
  return word;
}

SCORCH_INLINE bool scorch_python_read_block(struct scorch_python_walk* walk, __u64 size, __u64 address) {
  return scorch_python_read(walk, walk->block, size % SCORCH_PYTHON_BLOCK_SIZE, address);
}

/// The field of the block that starts at `offset`, in the lowest bits.
SCORCH_INLINE __u64 scorch_python_field(const struct scorch_python_walk* walk, __u64 offset) {
  return walk->block[offset % SCORCH_PYTHON_BLOCK_SIZE / 8] >> (offset % 8 * 8);
}

SCORCH_INLINE __u64 scorch_python_mix(__u64 hash, __u64 word) {
  const __u64 product = (hash ^ word) * 0x9e3779b97f4a7c15;
  return product ^ (product >> 32);
}

/// Moves to the innermost frame of `walk->thread`. False if that is the state of another thread, or has no frames: a
/// thread has a state in each interpreter that it has run in.
SCORCH_INLINE bool scorch_python_enter_thread(struct scorch_python_walk* walk) {
  const struct scorch_python_layout* layout = &walk->process.layout;
  if (walk->highest_id - scorch_python_word(walk, walk->thread + layout->thread_id) >= walk->id_range) return false;
  walk->frame = walk->cframe = scorch_python_word(walk, walk->thread + layout->thread_frame);
  if (layout->cframe_previous != 0) walk->frame = scorch_python_word(walk, walk->cframe + layout->cframe_frame);
  return walk->frame != 0;
}

SCORCH_INLINE void scorch_python_start_search(struct scorch_python_walk* walk) {
  walk->interpreter = scorch_python_word(walk, walk->process.runtime + walk->process.layout.runtime_interpreters);
  walk->thread = 0;
  walk->frame = 0;
}

/// One step through the threads of all interpreters. These lists also have the threads that have released the global
/// lock. False when the search is over, and `walk->frame` is then 0 unless the thread was found.
SCORCH_INLINE bool scorch_python_search(struct scorch_python_walk* walk) {
  const struct scorch_python_layout* layout = &walk->process.layout;
  if (walk->thread != 0) {
    if (scorch_python_enter_thread(walk)) return false;
    walk->thread = scorch_python_word(walk, walk->thread + layout->thread_next);
    return true;
  }
  if (walk->interpreter == 0) return false;
  walk->thread = scorch_python_word(walk, walk->interpreter + layout->interpreter_threads);
  walk->interpreter = scorch_python_word(walk, walk->interpreter + layout->interpreter_next);
  return true;
}

/// Of the frame in the block, whose code is in `walk->found`.
SCORCH_INLINE int scorch_python_position(struct scorch_python_walk* walk) {
  const struct scorch_python_layout* layout = &walk->process.layout;
  const __u64 position = scorch_python_field(walk, layout->frame_position);
  if (layout->minor_version <= 10) return (__s32)(layout->minor_version == 10 ? position * 2 : position);
  __u64 bytecode = walk->found.code + layout->code_bytecode;
  const __u64 copy = layout->frame_copy_index != 0 ? (__u32)scorch_python_field(walk, layout->frame_copy_index) : 0;
  if (copy != 0) {
    // The array of copies starts with its length.
    bytecode =
        scorch_python_word(walk, scorch_python_word(walk, walk->found.code + layout->code_copies) + 8 + copy * 8);
  }
  return (__s32)(position - bytecode);
}

/// Fills in `walk->found`, but for its signature, and moves to the caller. False if there is no frame to read.
SCORCH_STEP bool scorch_python_next_frame(struct scorch_python_walk* walk) {
  if (!walk) return false;
  const struct scorch_python_layout* layout = &walk->process.layout;
  struct scorch_python_frame* found = &walk->found;
  if (walk->frame == 0 || !scorch_python_read_block(walk, layout->frame_size, walk->frame)) return false;
  // From 3.14 on, the lowest bits of a reference say how it is counted.
  found->code = scorch_python_field(walk, layout->frame_code) & ~7ULL;
  found->position = scorch_python_position(walk);
  found->stack_address = 0;
  found->is_entry = 0;
  if ((__u8)scorch_python_field(walk, layout->frame_mark) >= layout->least_entry_mark) {
    found->is_entry = 1;
    if (layout->minor_version >= 12) {
      found->code = 0;
      found->stack_address = walk->frame;
    } else if (layout->minor_version == 11) {
      found->stack_address = walk->cframe;
      walk->cframe = scorch_python_word(walk, walk->cframe + layout->cframe_previous);
    }
  }
  walk->frame = scorch_python_field(walk, layout->frame_previous);
  found->is_root = walk->frame == 0;
  return true;
}

/// Adds the data to the code's signature. Paths differ at their ends, so it is the last bytes that count.
SCORCH_STEP bool scorch_python_sign(struct scorch_python_walk* walk, __u64 address, __u64 size) {
  if (!walk) return false;
  for (int word = 0; word < SCORCH_PYTHON_TAIL_WORDS; ++word) {
    walk->tail[word] = 0;
  }
  const __u64 tail_size = size < sizeof walk->tail ? size : sizeof walk->tail;
  if (!scorch_python_read(walk, walk->tail, tail_size, address + size - tail_size)) return false;
  __u64 signature = scorch_python_mix(scorch_python_mix(walk->code.signature, address), size);
  for (int word = 0; word < SCORCH_PYTHON_TAIL_WORDS; ++word) {
    signature = scorch_python_mix(signature, walk->tail[word]);
  }
  walk->code.signature = signature;
  return true;
}

/// Finds and signs the characters of a `str`. One of a subclass keeps them elsewhere, and counts as empty.
SCORCH_INLINE bool scorch_python_find_text(struct scorch_python_walk* walk, __u64 object,
                                           struct scorch_python_data* text) {
  enum { LENGTH, HASH, STATE, WORDS, KIND = 7, IS_COMPACT = 8, IS_ASCII = 16 };
  const struct scorch_python_layout* layout = &walk->process.layout;
  if (!scorch_python_read(walk, walk->tail, WORDS * 8ULL, object + layout->object_length)) return false;
  const __u64 state = walk->tail[STATE] >> (layout->text_kind_bit % 32);
  const __u64 length = walk->tail[LENGTH];
  text->address = object + (state & IS_ASCII ? layout->ascii_data : layout->unicode_data);
  text->width = state & IS_COMPACT ? state & KIND : 0;
  text->size = text->width * (length < SCORCH_PYTHON_LONGEST_TEXT ? (__u32)length : (__u32)SCORCH_PYTHON_LONGEST_TEXT);
  return scorch_python_sign(walk, text->address, text->size);
}

/// Fills in `walk->code`.
SCORCH_STEP bool scorch_python_describe(struct scorch_python_walk* walk, __u64 address) {
  if (!walk) return false;
  const struct scorch_python_layout* layout = &walk->process.layout;
  struct scorch_python_code* code = &walk->code;
  code->signature = 0;
  if (!scorch_python_read_block(walk, layout->code_size, address)) return false;
  code->first_line = (__u32)scorch_python_field(walk, layout->code_first_line);
  code->signature = scorch_python_mix(address, code->first_line);

  const __u64 lines = scorch_python_field(walk, layout->code_lines);
  const __u64 size = scorch_python_word(walk, lines + layout->object_length);
  code->lines.address = lines + layout->bytes_data;
  code->lines.size = size < SCORCH_PYTHON_LONGEST_TABLE ? (__u32)size : (__u32)SCORCH_PYTHON_LONGEST_TABLE;
  code->lines.width = 1;
  const bool is_read = scorch_python_sign(walk, code->lines.address, code->lines.size) &&
                       scorch_python_find_text(walk, scorch_python_field(walk, layout->code_name), &code->name) &&
                       scorch_python_find_text(walk, scorch_python_field(walk, layout->code_file), &code->file);
  code->signature = is_read ? code->signature | 1 : 0;
  return is_read;
}
// NOLINTEND(modernize-avoid-c-arrays,modernize-loop-convert,readability-implicit-bool-conversion)
