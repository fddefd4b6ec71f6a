#include "sources/bpf/sampler.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>

#include "perf/kernel/bpf_programs.h"
#include "sources/bpf/loader.h"

namespace scorch::bpf {

Result<Sampler> Sampler::load(int highest_cpu) {
  scorch_bpf_files files{};
  const int code = scorch_bpf_load(static_cast<unsigned>(highest_cpu) + 1, &files);
  if (code == ENOSYS) return fail("this kernel or this build of scorch has none");
  if (code != 0 && access("/sys/kernel", F_OK) == 0 && access("/sys/kernel/btf/vmlinux", F_OK) != 0) {
    return fail("it takes a kernel with CONFIG_DEBUG_INFO_BTF");
  }
  if (code != 0) return fail_system(code, "the kernel refuses it");

  Sampler sampler;
  sampler.program_ = FileDescriptor(files.program);
  sampler.controls_ = FileDescriptor(files.controls);
  sampler.rings_ = FileDescriptor(files.rings);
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
