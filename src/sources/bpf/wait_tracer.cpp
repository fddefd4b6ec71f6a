#include "sources/bpf/wait_tracer.h"

#include "perf/kernel/bpf_programs.h"
#include "sources/bpf/loader.h"
#include "sources/bpf/support.h"

namespace scorch::bpf {

Result<WaitTracer> WaitTracer::load(int highest_cpu) {
  scorch_bpf_wait_files files{};
  const int code = scorch_bpf_load_waits(static_cast<unsigned>(highest_cpu) + 1, &files);
  if (code != 0) return loading_failure(code);

  WaitTracer tracer;
  tracer.on_switch_ = FileDescriptor(files.on_switch);
  tracer.on_waking_ = FileDescriptor(files.on_waking);
  tracer.on_resuming_ = FileDescriptor(files.on_resuming);
  tracer.controls_ = FileDescriptor(files.controls);
  tracer.threads_ = FileDescriptor(files.threads);
  tracer.runtimes_ = RuntimeMap(FileDescriptor(files.pythons));
  for (size_t output = 0; output < tracer.outputs_.size(); ++output) {
    tracer.outputs_[output] = FileDescriptor(files.outputs[output]);
  }
  return tracer;
}

Result<> WaitTracer::configure(const scorch_wait_control& control) const {
  return kernel::write_bpf_array(controls_, 0, &control);
}

Result<> WaitTracer::send_to(size_t output, int cpu, int descriptor) const {
  return kernel::write_bpf_array(outputs_[output], static_cast<uint32_t>(cpu), &descriptor);
}

Result<> WaitTracer::attach() {
  SCORCH_ASSIGN(attachments_.emplace_back(), kernel::attach_to_tracepoint(on_switch_, "sched_switch"));
  SCORCH_ASSIGN(attachments_.emplace_back(), kernel::attach_to_tracepoint(on_waking_, "sched_waking"));
  Result<FileDescriptor> resuming = kernel::attach_to_tracepoint(on_resuming_, "sched_exit_tp");
  if (!resuming) resuming = kernel::attach_to_tracepoint(on_resuming_, "sys_exit");
  SCORCH_ASSIGN(attachments_.emplace_back(), std::move(resuming));
  return {};
}

std::vector<scorch_thread> WaitTracer::threads() const {
  const ByteBuffer values = kernel::read_bpf_hash(threads_, sizeof(uint64_t), sizeof(scorch_thread));
  std::vector<scorch_thread> threads(values.size() / sizeof(scorch_thread));
  for (size_t index = 0; index < threads.size(); ++index) {
    threads[index] = load_unaligned<scorch_thread>(values.data() + index * sizeof(scorch_thread));
  }
  return threads;
}

}  // namespace scorch::bpf
