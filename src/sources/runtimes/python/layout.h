// Where CPython keeps its frames, and what a walk over them finds. This is C: the BPF program includes it too.
#pragma once

#include <linux/types.h>

enum {
  /// The bounds on one walk. The frames have room for the default limit on recursion, with an entry frame for each.
  SCORCH_PYTHON_MOST_FRAMES = 2048,
  SCORCH_PYTHON_MOST_THREADS = 2048,
  /// In characters and in bytes. The rest of a longer one is left out.
  SCORCH_PYTHON_LONGEST_TEXT = 1024,
  SCORCH_PYTHON_LONGEST_TABLE = 1 << 20,
  /// All fields of a frame or a code object that are read lie within this many bytes.
  SCORCH_PYTHON_BLOCK_SIZE = 256,
  /// The C library's record of a thread is smaller than this, and no two are as close.
  SCORCH_PYTHON_THREAD_RECORD_SIZE = 4096,
};

/// Offsets in bytes, named by the structure that they are in.
struct scorch_python_layout {
  /// The 11 of 3.11.
  __u16 minor_version;

  __u16 runtime_interpreters;
  __u16 interpreter_next;
  __u16 interpreter_threads;
  __u16 thread_next;
  /// Its `pthread_t`, and the kernel's id in its own namespace. The second is 0 before 3.11.
  __u16 thread_id;
  __u16 thread_native_id;
  /// In 3.11 and 3.12 this leads to a `_PyCFrame`, which is on the C stack and points to the frame.
  __u16 thread_frame;
  __u16 cframe_frame;
  __u16 cframe_previous;

  __u16 frame_previous;
  __u16 frame_code;
  __u16 frame_position;
  /// A frame is the outermost of its evaluator call if the byte here is at least `least_entry_mark`.
  __u16 frame_mark;
  __u16 least_entry_mark;
  /// Which copy of the bytecode the thread runs. It is 0 except in free-threaded builds from 3.14 on.
  __u16 frame_copy_index;
  __u16 frame_size;

  __u16 code_name;
  __u16 code_file;
  __u16 code_first_line;
  __u16 code_lines;
  __u16 code_size;
  __u16 code_bytecode;
  __u16 code_copies;

  /// Of `bytes` and `str` alike. The state of a `str` is two words further on, and has its kind at `text_kind_bit`.
  __u16 object_length;
  __u16 bytes_data;
  __u16 text_kind_bit;
  __u16 ascii_data;
  __u16 unicode_data;
};

struct scorch_python_process {
  /// The address of `_PyRuntime`.
  __u64 runtime;
  struct scorch_python_layout layout;
};

/// The contents of a `bytes` or a `str`.
struct scorch_python_data {
  __u64 address;
  __u32 size;
  /// The bytes of each character. It is 0 if the object is not of the kind that it should be.
  __u32 width;
};

struct scorch_python_code {
  /// Covers the fields below and the last bytes of what they point to. So it changes when another function takes the
  /// place of a freed one, even if all its objects get the same addresses. It is 0 if something could not be read.
  __u64 signature;
  __u64 first_line;
  struct scorch_python_data name;
  struct scorch_python_data file;
  struct scorch_python_data lines;
};

struct scorch_python_frame {
  /// The address of its code object. It is 0 for the entry frames of 3.12 and later, which run no code.
  __u64 code;
  __u64 signature;
  /// With `is_entry`: see `EvaluatorCall`.
  __u64 stack_address;
  /// The offset of its instruction in bytes. It is negative before the first.
  __s32 position;
  /// Whether it is the outermost frame of its evaluator call, and of its thread.
  __u16 is_entry;
  __u16 is_root;
};
