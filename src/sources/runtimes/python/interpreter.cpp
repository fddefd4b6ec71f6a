#include "sources/runtimes/python/interpreter.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "sources/runtimes/python/binary.h"
#include "sources/runtimes/python/code_cache.h"

#define SCORCH_STEP static inline
#include "sources/runtimes/python/frame_walk.h"

namespace scorch::runtimes::python {
namespace {

/// A walk from outside.
struct LiveWalk : scorch_python_walk {
  LiveWalk(const scorch_python_process& of, Pid tid) : scorch_python_walk{.process = of}, memory(tid) {}

  /// The C library tells the kernel of a list inside its record of each thread, which names the thread in every
  /// version and namespace. musl does so only once the list is needed, and then the kernel's id has to serve.
  void look_for(Pid tid) {
    size_t list_size = 0;
    id_range = SCORCH_PYTHON_THREAD_RECORD_SIZE;
    if (syscall(SYS_get_robust_list, tid, &highest_id, &list_size) == 0 && highest_id != 0) return;
    process.layout.thread_id = process.layout.thread_native_id;
    highest_id = static_cast<uint64_t>(tid);
    id_range = 1;
  }

  std::vector<scorch_python_frame> frames_of(Pid tid) {
    look_for(tid);
    scorch_python_start_search(this);
    for (int steps = 0; steps < SCORCH_PYTHON_MOST_THREADS; ++steps) {
      if (!scorch_python_search(this)) break;
    }
    std::vector<scorch_python_frame> frames;
    while (frames.size() < SCORCH_PYTHON_MOST_FRAMES && scorch_python_next_frame(this)) {
      frames.push_back(found);
    }
    return frames;
  }

  LiveMemory memory;
};

class Interpreter final : public Runtime {
 public:
  Interpreter(Binary binary, CodeTable& codes)
      : binary_(std::move(binary)), codes_(binary_.layout.minor_version, codes) {}

  std::string_view name() const override { return "Python"; }

  bool is_evaluator(LinkAddress address) const override {
    return std::ranges::any_of(binary_.evaluator,
                               [address](const cfi::FunctionBounds& part) { return part.contains(address); });
  }

  ByteBuffer describe_for_bpf(uint64_t load_bias) const override {
    ByteBuffer description;
    ByteWriter(description).write(process_at(load_bias));
    return description;
  }

  Result<Stack> decode(const Thread& thread, const SampledFrames& sampled) override {
    CopiedMemory copied(sampled.memory);
    for (const Bytes code : sampled.codes) {
      codes_.add(ByteCursor(code).read<scorch_python_code>(), copied);
    }
    std::vector<scorch_python_frame> frames;
    for (const Bytes piece : sampled.frames) {
      for (ByteCursor cursor(piece); cursor.remaining() >= sizeof(scorch_python_frame);) {
        frames.push_back(cursor.read<scorch_python_frame>());
      }
    }
    LiveWalk walk(process_at(thread.load_bias), thread.tid);
    return stack_of(frames, walk);
  }

  Result<Stack> read(const Thread& thread) override {
    LiveWalk walk(process_at(thread.load_bias), thread.tid);
    // The frames change much faster than their code, so they are all read first.
    const std::vector<scorch_python_frame> frames = walk.frames_of(thread.tid);
    if (walk.memory.was_refused()) return fail_system(EPERM, "cannot read the memory of thread {}", thread.tid);
    return stack_of(frames, walk);
  }

 private:
  scorch_python_process process_at(uint64_t load_bias) const {
    return {raw(binary_.runtime) + load_bias, binary_.layout};
  }

  /// Code is also read from outside if BPF's description was lost with its sample, or if a page of it was not in
  /// memory. The signature then tells whether it is still the code that ran.
  std::shared_ptr<const Code> code_of(const scorch_python_frame& frame, LiveWalk& walk) {
    if (std::shared_ptr<const Code> known = codes_.find(frame.signature)) return known;
    if (!scorch_python_describe(&walk, frame.code)) return nullptr;
    if (frame.signature != 0 && frame.signature != walk.code.signature) return nullptr;
    return codes_.add(walk.code, walk.memory);
  }

  Result<Stack> stack_of(std::span<const scorch_python_frame> frames, LiveWalk& walk) {
    if (frames.empty() || frames.back().is_root == 0 || frames.back().is_entry == 0) {
      return fail("the frames do not lead to the thread's root");
    }
    Stack stack;
    stack.frames.reserve(frames.size());
    for (const scorch_python_frame& frame : frames) {
      if (frame.code != 0) {
        const std::shared_ptr<const Code> code = code_of(frame, walk);
        if (!code) return fail("the code of a frame cannot be read");
        if (!code->is_hidden) stack.frames.push_back({code->function, code->lines.line_at(frame.position)});
      }
      if (frame.is_entry != 0) stack.calls.push_back({stack.frames.size(), frame.stack_address});
    }
    return stack;
  }

  Binary binary_;
  CodeCache codes_;
};

}  // namespace

FoundRuntime find_interpreter(const elf::ElfFile& file, CodeTable& codes) {
  SCORCH_ASSIGN(std::optional<Binary> binary, examine_binary(file));
  if (!binary) return nullptr;
  return std::make_shared<Interpreter>(std::move(*binary), codes);
}

}  // namespace scorch::runtimes::python

static bool scorch_python_read(scorch_python_walk* walk, void* to, __u64 size, __u64 address) {
  auto& live = static_cast<scorch::runtimes::python::LiveWalk&>(*walk);
  return live.memory.read(address, {static_cast<uint8_t*>(to), size});
}
