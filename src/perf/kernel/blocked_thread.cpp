#include "perf/kernel/blocked_thread.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "base/file.h"
#include "base/text.h"
#include "perf/kernel/proc.h"

namespace scorch::kernel {
namespace {

Failure unreadable_thread(int code, Pid tid) {
  // The files of a thread that has exited belong to root, so others are refused until it is reaped.
  const bool is_refused = code == EPERM || code == EACCES;
  if (code == ENOENT || code == ESRCH || (is_refused && !Proc().thread_is_alive(tid))) {
    return Failure(Error{.message = fmt::format("thread {} has ended", tid), .system_code = ESRCH});
  }
  if (code == EBUSY)
    return Failure(Error{.message = fmt::format("thread {} is not blocked", tid), .system_code = code});
  if (!is_refused) return fail_system(code, "cannot read the stack of thread {}", tid);
  return Failure(Error{.message = fmt::format("cannot read the stack of thread {}: it belongs to another user, or "
                                              "kernel.yama.ptrace_scope forbids it. Run with sudo.",
                                              tid),
                       .system_code = code});
}

/// The kernel makes the line anew for every read from the start of the file.
Result<std::string> read_system_call_line(int file, Pid tid) {
  std::array<char, 256> line{};
  const ssize_t size = pread(file, line.data(), line.size(), 0);
  if (size < 0) return unreadable_thread(errno, tid);
  const std::string_view text = trimmed(std::string_view(line.data(), static_cast<size_t>(size)));
  if (text == "running") return unreadable_thread(EBUSY, tid);
  return std::string(text);
}

/// The line has the call's number, its six arguments unless the number is negative, and then the two registers.
std::optional<BlockedThread> parse_system_call_line(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ' ');
  BlockedThread thread;
  if (fields.size() != 3 && fields.size() != 3 + thread.arguments.size()) return std::nullopt;
  std::vector<uint64_t> words;
  for (const std::string_view field : std::span(fields).subspan(1)) {
    const auto word = field.starts_with("0x") ? parse_integer<uint64_t>(field.substr(2), 16) : std::nullopt;
    if (!word) return std::nullopt;
    words.push_back(*word);
  }
  const std::optional<int64_t> number = parse_integer<int64_t>(fields[0]);
  if (!number) return std::nullopt;
  thread.system_call = std::max<int64_t>(*number, -1);
  std::copy(words.begin(), words.end() - 2, thread.arguments.begin());
  thread.stack_pointer = words[words.size() - 2];
  thread.instruction = words.back();
  return thread;
}

/// The C library keeps a thread's descriptor right above its stack, and tells the kernel of a list in there. That
/// bounds the stack for one system call, where /proc/PID/maps would cost a line for each mapping of the process.
size_t room_below_thread_descriptor(Pid tid, uint64_t stack_pointer) {
  uint64_t list = 0;
  size_t list_size = 0;
  const bool is_above = syscall(SYS_get_robust_list, tid, &list, &list_size) == 0 && list > stack_pointer;
  return is_above ? list - stack_pointer : SIZE_MAX;
}

/// Stops at the first page that cannot be read. Most stacks are small, so the buffer grows in steps.
Result<ByteBuffer> copy_remote_stack(Pid tid, uint64_t start, size_t most_bytes) {
  constexpr size_t first_step = 16 << 10;
  ByteBuffer stack;
  while (stack.size() < most_bytes) {
    const size_t copied = stack.size();
    const size_t wanted = std::min(std::max(first_step, copied), most_bytes - copied);
    stack.resize(copied + wanted);
    const iovec local = {stack.data() + copied, wanted};
    const iovec remote = {reinterpret_cast<void*>(start + copied), wanted};  // NOLINT(performance-no-int-to-ptr)
    const ssize_t size = process_vm_readv(tid, &local, 1, &remote, 1, 0);
    if (size < 0 && errno != EFAULT) return unreadable_thread(errno, tid);
    stack.resize(copied + static_cast<size_t>(std::max<ssize_t>(size, 0)));
    if (stack.size() < copied + wanted) break;
  }
  return stack;
}

}  // namespace

Result<BlockedThread> read_blocked_thread(Pid pid, Pid tid, size_t largest_stack) {
  const std::string folder = fmt::format("/proc/{}/task/{}/", pid, tid);
  const FileDescriptor file(open((folder + "syscall").c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return unreadable_thread(errno, tid);
  SCORCH_ASSIGN(const std::string line, read_system_call_line(file.get(), tid));
  std::optional<BlockedThread> thread = parse_system_call_line(line);
  if (!thread) return fail("cannot read the stack of thread {}: {}syscall has an unknown layout", tid, folder);

  if (thread->stack_pointer == 0) {
    // A thread that has exited shows no registers either.
    if (!Proc().thread_is_alive(tid)) return unreadable_thread(ESRCH, tid);
    *thread = {};
  } else {
    const size_t most_bytes = std::min(largest_stack, room_below_thread_descriptor(tid, thread->stack_pointer));
    SCORCH_ASSIGN(thread->stack, copy_remote_stack(tid, thread->stack_pointer, most_bytes));
  }
  thread->kernel_function = read_file(folder + "wchan").value_or("");
  if (thread->kernel_function == "0") thread->kernel_function.clear();

  // A thread that woke meanwhile may have changed its stack under the copy.
  SCORCH_ASSIGN(const std::string line_after, read_system_call_line(file.get(), tid));
  if (line_after != line) return unreadable_thread(EBUSY, tid);
  return std::move(*thread);
}

}  // namespace scorch::kernel
