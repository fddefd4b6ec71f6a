#include "sources/capture/sleeper_kind.h"

#include <fmt/format.h>
#include <sys/syscall.h>

#include <filesystem>

#include "sources/waits/kernel_frames.h"

namespace scorch::capture {
namespace {

using records::WaitKind;

WaitKind kind_of_descriptor(Pid pid, uint64_t descriptor) {
  using std::filesystem::file_type;
  std::error_code gone;
  switch (std::filesystem::status(fmt::format("/proc/{}/fd/{}", pid, descriptor), gone).type()) {
    case file_type::socket:
      return WaitKind::network;
    case file_type::fifo:
      return WaitKind::pipe;
    case file_type::character:
      return WaitKind::terminal;
    case file_type::regular:
    case file_type::block:
      return WaitKind::disk;
    default:
      return WaitKind::other;
  }
}

WaitKind kind_of_system_call(Pid pid, const kernel::BlockedThread& blocked) {
  // A 32-bit process numbers its calls in another way.
  if (blocked.stack_pointer <= UINT32_MAX) return WaitKind::unknown;
  switch (blocked.system_call) {
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_sendto:
    case SYS_sendmsg:
      return kind_of_descriptor(pid, blocked.arguments[0]);
    case SYS_futex:
    case SYS_flock:
      return WaitKind::lock;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return WaitKind::sleep;
    case SYS_wait4:
    case SYS_waitid:
      return WaitKind::child;
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
      return WaitKind::poll;
    default:
      return WaitKind::unknown;
  }
}

}  // namespace

WaitKind kind_of_sleeper(Pid pid, const kernel::BlockedThread& blocked) {
  const std::optional<WaitKind> kind = waits::kind_of_wait_in(blocked.kernel_function);
  const bool is_outside_calls = blocked.system_call < 0 && blocked.instruction != 0;
  if (is_outside_calls && kind != WaitKind::stopped) return WaitKind::page_fault;
  if (kind) return *kind;
  // Sockets and terminals share this function. The call's first argument is then a descriptor.
  if (blocked.kernel_function == "wait_woken") return kind_of_descriptor(pid, blocked.arguments[0]);
  // Some kernels, such as 5.10 on x86-64, never name the function.
  return blocked.kernel_function.empty() ? kind_of_system_call(pid, blocked) : WaitKind::other;
}

}  // namespace scorch::capture
