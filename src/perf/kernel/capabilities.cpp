#include "perf/kernel/capabilities.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace scorch::kernel {
namespace {

bool in_initial_user_namespace() {
  // The kernel's PROC_USER_INIT_INO. A kernel without user namespaces has no such file.
  constexpr ino_t initial_inode = 0xEFFFFFFD;
  struct stat status {};
  return stat("/proc/self/ns/user", &status) != 0 || status.st_ino == initial_inode;
}

}  // namespace

bool has_capability(unsigned capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  return (sets[capability / 32].effective >> (capability % 32) & 1) != 0 && in_initial_user_namespace();
}

}  // namespace scorch::kernel
