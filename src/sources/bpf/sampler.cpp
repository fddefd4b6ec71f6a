#include "sources/bpf/sampler.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include <cerrno>

#include "perf/kernel/bpf_programs.h"
#include "sources/bpf/loader.h"
#include "sources/bpf/support.h"

namespace scorch::bpf {

Result<Sampler> Sampler::load(int highest_cpu) {
  scorch_bpf_files files{};
  const int code = scorch_bpf_load(static_cast<unsigned>(highest_cpu) + 1, &files);
  if (code != 0) return loading_failure(code);

  Sampler sampler;
  sampler.program_ = FileDescriptor(files.program);
  sampler.controls_ = FileDescriptor(files.controls);
  sampler.rings_ = FileDescriptor(files.rings);
  sampler.runtimes_ = RuntimeMap(FileDescriptor(files.pythons));
  return sampler;
}

Result<> Sampler::configure(const scorch_control& control) const {
  return kernel::write_bpf_array(controls_, 0, &control);
}

Result<> Sampler::send_pieces_to(int cpu, int descriptor) const {
  return kernel::write_bpf_array(rings_, static_cast<uint32_t>(cpu), &descriptor);
}

Result<> Sampler::attach(int descriptor) const {
  if (ioctl(descriptor, PERF_EVENT_IOC_SET_BPF, program_.get()) == 0) return {};
  return fail_system(errno, "cannot attach the BPF program");
}

uint64_t Sampler::samples_taken() const {
  scorch_control control{};
  return kernel::read_bpf_array(controls_, 0, &control) ? control.samples_taken : 0;
}

}  // namespace scorch::bpf
