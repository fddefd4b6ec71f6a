#include "sources/bpf/support.h"

#include <unistd.h>

#include <cerrno>

#include "code/store/running_system.h"
#include "perf/kernel/capabilities.h"

namespace scorch::bpf {
namespace {

/// From 5.19 on, reading user memory in an interrupt took a lock that the interrupted code might hold. That is mended
/// in 6.1.36 and 6.3.10: see issue 1675 of parca-dev/parca-agent.
bool can_hang(uint32_t version) {
  const auto is_between = [version](uint32_t first, uint32_t mended) { return version >= first && version < mended; };
  return version == 0 || is_between(linux_version(5, 19, 0), linux_version(6, 1, 36)) ||
         is_between(linux_version(6, 2, 0), linux_version(6, 3, 10));
}

}  // namespace

Host Host::current() {
  using kernel::has_capability;
  return {.kernel_version = store::running_kernel_version(),
          .is_privileged = has_capability(CAP_SYS_ADMIN) || (has_capability(CAP_BPF) && has_capability(CAP_PERFMON)),
          .is_root = geteuid() == 0};
}

Result<> check_support(const Host& host, bool is_forced) {
  if (can_hang(host.kernel_version)) return fail("it can hang this kernel, so it takes Linux 6.1.36 or 6.3.10");
  if (host.kernel_version < linux_version(5, 19, 0) && !is_forced) return fail("it takes Linux 6.1.36");
  if (!host.is_privileged) return fail("{}", host.is_root ? "it takes CAP_BPF and CAP_PERFMON" : lack_of_privilege);
  return {};
}

Failure loading_failure(int code) {
  if (code == ENOSYS) return fail("this kernel or this build of scorch has none");
  if (access("/sys/kernel", F_OK) == 0 && access("/sys/kernel/btf/vmlinux", F_OK) != 0) {
    return fail("it takes a kernel with CONFIG_DEBUG_INFO_BTF");
  }
  return fail_system(code, "the kernel refuses it");
}

}  // namespace scorch::bpf
