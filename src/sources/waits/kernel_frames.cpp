#include "sources/waits/kernel_frames.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "code/unwind/call_chain.h"

namespace scorch::waits {
namespace {

using records::WaitKind;

struct KindRow {
  WaitKind kind;
  /// How the names of its functions start, separated by spaces. Leading underscores do not count.
  std::string_view prefixes;
};

/// An earlier row wins: a page fault that reads from a disk is a page fault.
constexpr auto wait_rows = std::to_array<KindRow>({
    {WaitKind::stopped, "do_signal_stop ptrace_stop do_jobctl_trap do_freezer_trap"},
    {WaitKind::page_fault, "handle_mm_fault do_user_addr_fault exc_page_fault do_page_fault handle_userfault"},
    {WaitKind::disk,
     "io_schedule folio_wait_ wait_on_page_ lock_page folio_lock wait_on_buffer submit_bio_wait blk_ rq_qos_wait "
     "vfs_fsync do_fsync jbd2_ xlog_ wait_log_commit balance_dirty_pages wb_wait_for_completion read_events "
     "iomap_dio_rw"},
    {WaitKind::pipe, "pipe_ anon_pipe_ fifo_ wait_for_partner"},
    {WaitKind::network, "sk_wait_ sk_stream_wait skb_wait_for skb_recv inet_ inet6_ tcp_ udp_ unix_ sock_ netlink_"},
    {WaitKind::terminal, "n_tty_ tty_"},
    {WaitKind::child, "do_wait kernel_wait wait_for_vfork_done kernel_clone"},
    {WaitKind::lock,
     "futex_ do_futex do_semtimedop locks_lock_inode_wait flock_lock_inode_wait fcntl_setlk do_lock_file_wait "
     "rwsem_down_ mutex_lock rt_mutex_"},
    {WaitKind::sleep, "do_nanosleep hrtimer_nanosleep timerfd_read"},
    {WaitKind::poll, "ep_poll do_epoll_ do_sys_poll do_poll do_select poll_schedule_timeout io_cqring_wait eventfd_"},
    {WaitKind::signal, "sigsuspend do_sigtimedwait signalfd_ do_sys_pause x64_sys_pause ia32_sys_pause"},
});

constexpr auto waker_rows = std::to_array<KindRow>({
    {WaitKind::sleep, "hrtimer_wakeup process_timeout timerfd_tmrproc it_real_fn posix_timer_fn"},
    {WaitKind::child, "do_notify_parent do_notify_pidfd"},
    {WaitKind::pipe, "pipe_ anon_pipe_"},
    {WaitKind::network, "sock_def_ sk_stream_write_space tcp_ udp_ unix_"},
    {WaitKind::terminal, "n_tty_ tty_"},
    {WaitKind::disk, "blk_ bio_endio folio_unlock folio_end_ unlock_page"},
    {WaitKind::lock, "futex_ do_futex do_semtimedop"},
    {WaitKind::signal, "send_signal complete_signal signalfd_notify"},
});

constexpr std::string_view tracer_prefixes = "bpf_trace_ traceiter_ perf_trace_";
constexpr std::string_view interrupt_prefixes =
    "asm_sysvec_ asm_common_interrupt sysvec_ common_interrupt el1_interrupt el0_interrupt el1_irq el0_irq "
    "gic_handle_irq irq_exit hrtimer_interrupt handle_irq_event";

constexpr std::string_view softirq_prefixes = "do_softirq handle_softirqs";

bool has_prefix_among(std::string_view function, std::string_view prefixes) {
  function.remove_prefix(std::min(function.size(), function.find_first_not_of('_')));
  return std::ranges::any_of(split(prefixes, ' '),
                             [&](std::string_view prefix) { return function.starts_with(prefix); });
}

uint8_t row_of(std::span<const KindRow> rows, std::string_view function) {
  const auto row =
      std::ranges::find_if(rows, [&](const KindRow& it) { return has_prefix_among(function, it.prefixes); });
  return row == rows.end() ? UINT8_MAX : static_cast<uint8_t>(row - rows.begin());
}

}  // namespace

std::optional<WaitKind> kind_of_wait_in(std::string_view function) {
  const uint8_t row = row_of(wait_rows, function);
  return row == UINT8_MAX ? std::nullopt : std::optional(wait_rows[row].kind);
}

KernelFrames::Facts KernelFrames::facts_of(uint64_t address) {
  const auto [entry, is_new] = facts_.try_emplace(address);
  if (!is_new) return entry->second;
  const std::string_view function = names_(address);
  return entry->second = {.wait_row = row_of(wait_rows, function),
                          .waker_row = row_of(waker_rows, function),
                          .is_tracer = has_prefix_among(function, tracer_prefixes),
                          .enters_interrupt = has_prefix_among(function, interrupt_prefixes),
                          .runs_softirqs = has_prefix_among(function, softirq_prefixes),
                          .takes_local_packets = function == "process_backlog"};
}

void KernelFrames::for_each_frame(Words chain, const auto& visit) {
  unwind::ChainCursor cursor;
  for (size_t index = 0; index < chain.size() && cursor.level != CpuLevel::user; ++index) {
    if (cursor.level == CpuLevel::kernel && !unwind::is_marker(chain[index])) {
      visit(index, facts_of(raw(cursor.frame(chain[index]).instruction())));
    }
    cursor.pass(chain[index]);
  }
}

void KernelFrames::copy_without_tracer(Words chain, std::vector<uint64_t>& copy) {
  // Further out, or beyond an interrupt, such a function is a part of what the thread was doing.
  constexpr size_t most_tracer_frames = 10;
  size_t first = 0;
  bool is_interrupted = false;
  for_each_frame(chain, [&](size_t index, Facts facts) {
    is_interrupted |= facts.enters_interrupt;
    if (facts.is_tracer && index <= most_tracer_frames && !is_interrupted) first = index + 1;
  });
  copy.clear();
  if (first != 0 && first < chain.size() && !unwind::is_marker(chain[first])) {
    // The first frame is taken for the instruction itself, so this return address is moved back into its call.
    copy = {PERF_CONTEXT_KERNEL, chain[first++] - 1};
  }
  for (size_t index = first; index < chain.size(); ++index) {
    copy.push_back(chain[index]);
  }
}

WaitKind KernelFrames::kind_of_wait(Words chain) {
  uint8_t row = UINT8_MAX;
  bool has_frames = false;
  for_each_frame(chain, [&](size_t /*index*/, Facts facts) {
    row = std::min(row, facts.wait_row);
    has_frames = true;
  });
  if (row != UINT8_MAX) return wait_rows[row].kind;
  return has_frames ? WaitKind::other : WaitKind::unknown;
}

WaitKind KernelFrames::refine(WaitKind kind, Words waker_chain) {
  const bool is_open =
      kind == WaitKind::unknown || kind == WaitKind::other || kind == WaitKind::poll || kind == WaitKind::signal;
  if (!is_open) return kind;
  uint8_t row = UINT8_MAX;
  for_each_frame(waker_chain, [&](size_t /*index*/, Facts facts) { row = std::min(row, facts.waker_row); });
  return row == UINT8_MAX ? kind : waker_rows[row].kind;
}

std::optional<KernelFrames::Interrupt> KernelFrames::interrupt_in(Words chain) {
  Interrupt interrupt;
  bool has_timer = false;
  bool is_local_packet = false;
  for_each_frame(chain, [&](size_t index, Facts facts) {
    has_timer |= facts.waker_row != UINT8_MAX && waker_rows[facts.waker_row].kind == WaitKind::sleep;
    // A thread also runs whatever softirqs are pending when it allows them again. Only a packet that it has just sent
    // to this machine is its own doing.
    is_local_packet |= facts.takes_local_packets;
    if (facts.enters_interrupt || (facts.runs_softirqs && !is_local_packet))
      interrupt = {.is_timer = has_timer, .words = index + 1};
  });
  return interrupt.words != 0 ? std::optional(interrupt) : std::nullopt;
}

}  // namespace scorch::waits
