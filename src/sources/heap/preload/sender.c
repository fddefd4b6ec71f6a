#include "sources/heap/preload/sender.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "sources/heap/preload/sampler.h"

// The linker defines the first two. Only a program that has Python in it defines the third.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));
void Py_Initialize(void) __attribute__((weak));
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

enum { PAGE = 4096, FOREIGN_STACK_BYTES = 64 << 10, LONGEST_WAIT_FOR_ROOM_NS = 1000000000 };

static struct scorch_heap_area* area;
static bool has_looked_for_area;

static uint64_t time_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t exact_time(void) {
  return time_on(CLOCK_MONOTONIC);
}

uint64_t coarse_time(void) {
  return time_on(CLOCK_MONOTONIC_COARSE);
}

/// Shells define a getenv of their own, which may allocate.
static const char* find_variable(void) {
  static const char start[] = SCORCH_HEAP_VARIABLE "=";
  for (char** entry = environ; *entry != NULL; ++entry) {
    if (strncmp(*entry, start, sizeof start - 1) == 0) return *entry + sizeof start - 1;
  }
  return "";
}

static bool stat_path(const char* path, struct stat* facts) {
  return syscall(SYS_newfstatat, AT_FDCWD, path, facts, 0) == 0;
}

static struct scorch_heap_area* map_area(const char* setting) {
  char path[64] = {0};
  const char* colon = strchr(setting, ':');
  if (colon == NULL || (size_t)(colon - setting) >= sizeof path) return NULL;
  memcpy(path, setting, (size_t)(colon - setting));
  uint64_t key = 0;
  for (const char* digit = colon + 1; *digit != 0; ++digit) {
    key = key * 16 + (uint64_t)(*digit >= 'a' ? *digit - 'a' + 10 : *digit - '0');
  }

  struct stat facts;
  if (!stat_path(path, &facts) || !S_ISREG(facts.st_mode) || facts.st_size != sizeof *area) return NULL;
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
  if (file < 0) return NULL;
  struct scorch_heap_area* found = mmap(NULL, sizeof *area, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, 0);
  syscall(SYS_close, file);
  if (found == MAP_FAILED) return NULL;
  if (found->key == key && stat_path("/proc/self/ns/pid", &facts) && facts.st_ino == found->pid_namespace) {
    // It holds the stacks of other processes.
    madvise(found, sizeof *area, MADV_DONTDUMP);
    return found;
  }
  munmap(found, sizeof *area);
  return NULL;
}

uint64_t sampling_interval(void) {
  if (!has_looked_for_area && environ != NULL) {
    has_looked_for_area = true;
    const int caller_errno = errno;
    area = map_area(find_variable());
    errno = caller_errno;
  }
  return area != NULL && !__atomic_load_n(&area->is_closed, __ATOMIC_RELAXED) ? area->interval : 0;
}

static void ring_doorbell(void) {
  if (__atomic_exchange_n(&area->doorbell, 1, __ATOMIC_SEQ_CST) == 0)
    syscall(SYS_futex, &area->doorbell, FUTEX_WAKE, 1);
}

/// Sleeps for a moment, or until scorch has read from the channel. False once it is time to give up.
static bool wait_for_scorch(struct scorch_heap_channel* channel, uint32_t tail, uint64_t deadline) {
  if (exact_time() > deadline) __atomic_store_n(&area->is_stalled, 1, __ATOMIC_RELAXED);
  if (__atomic_load_n(&area->is_stalled, __ATOMIC_RELAXED) || sampling_interval() == 0) return false;
  ring_doorbell();
  const struct timespec moment = {.tv_nsec = 1000000};
  syscall(SYS_futex, &channel->tail, FUTEX_WAIT, tail, &moment);
  return true;
}

/// A channel that has room for `size` bytes, locked for this thread. Null if none got free in time.
static struct scorch_heap_channel* lock_channel(int32_t tid, size_t size) {
  struct scorch_heap_channel* first = &area->channels[tid % SCORCH_HEAP_CHANNELS];
  const uint64_t deadline = exact_time() + LONGEST_WAIT_FOR_ROOM_NS;
  do {
    for (int32_t tried = 0; tried < SCORCH_HEAP_CHANNELS; ++tried) {
      struct scorch_heap_channel* channel = &area->channels[(tid + tried) % SCORCH_HEAP_CHANNELS];
      int32_t nobody = 0;
      if (!__atomic_compare_exchange_n(&channel->writer, &nobody, tid, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        continue;
      const uint32_t used = channel->head - __atomic_load_n(&channel->tail, __ATOMIC_ACQUIRE);
      if (used + size <= SCORCH_HEAP_CHANNEL_BYTES) return channel;
      __atomic_store_n(&channel->writer, 0, __ATOMIC_RELEASE);
    }
  } while (wait_for_scorch(first, __atomic_load_n(&first->tail, __ATOMIC_RELAXED), deadline));
  __atomic_fetch_add(&area->lost, 1, __ATOMIC_RELAXED);
  return NULL;
}

/// The place for `size` bytes, from `offset` behind the channel's head. The second part is what wraps around.
static void find_place(struct scorch_heap_channel* channel, size_t offset, size_t size, struct iovec parts[2]) {
  uint8_t* data = area->data[channel - area->channels];
  const size_t start = (channel->head + offset) % SCORCH_HEAP_CHANNEL_BYTES;
  const size_t before_end = size < SCORCH_HEAP_CHANNEL_BYTES - start ? size : SCORCH_HEAP_CHANNEL_BYTES - start;
  parts[0] = (struct iovec){data + start, before_end};
  parts[1] = (struct iovec){data, size - before_end};
}

static void put_bytes(struct scorch_heap_channel* channel, size_t offset, const void* bytes, size_t size) {
  struct iovec parts[2];
  find_place(channel, offset, size, parts);
  memcpy(parts[0].iov_base, bytes, parts[0].iov_len);
  memcpy(parts[1].iov_base, (const uint8_t*)bytes + parts[0].iov_len, parts[1].iov_len);
}

/// Writes the message's first `size` bytes, makes all of it count, and unlocks the channel. Returns the new head.
static uint32_t publish(struct scorch_heap_channel* channel, struct scorch_heap_message* message, size_t size) {
  message->cpu = sched_getcpu();
  put_bytes(channel, 0, message, size);
  const uint32_t head = channel->head + message->size;
  __atomic_store_n(&channel->head, head, __ATOMIC_RELEASE);
  __atomic_store_n(&channel->writer, 0, __ATOMIC_RELEASE);
  if (head - __atomic_load_n(&channel->tail, __ATOMIC_RELAXED) > SCORCH_HEAP_CHANNEL_BYTES / 2) ring_doorbell();
  return head;
}

static struct scorch_heap_message message_about(const void* block, size_t size) {
  return (struct scorch_heap_message){.size = (uint32_t)size,
                                      .pid = (int32_t)syscall(SYS_getpid),
                                      .tid = (int32_t)syscall(SYS_gettid),
                                      .address = (uintptr_t)block};
}

void send_release(const void* block, uint64_t time) {
  if (sampling_interval() == 0) return;
  const int caller_errno = errno;
  struct scorch_heap_message message = message_about(block, sizeof message);
  struct scorch_heap_channel* channel = lock_channel(message.tid, sizeof message);
  message.time = time;
  if (channel != NULL) publish(channel, &message, sizeof message);
  errno = caller_errno;
}

/// The kernel reads the mask before it rejects the first argument. Sandboxes allow this call, unlike those made for
/// the purpose.
static bool is_readable(uintptr_t address) {
  return syscall(SYS_rt_sigprocmask, -1, address, NULL, 8) != 0 && errno == EINVAL;
}

/// How many bytes lie above `pointer` on the thread's own stack. 0 if it is on another, such as a coroutine's, or too
/// deep to copy. A thread's local storage is at the top of its stack, and the main thread has AT_RANDOM there.
static size_t own_stack_above(uintptr_t pointer) {
  const uintptr_t tops[] = {(uintptr_t)&this_thread, getauxval(AT_RANDOM)};
  for (size_t index = 0; index < sizeof tops / sizeof *tops; ++index) {
    if (tops[index] - pointer > SCORCH_HEAP_LARGEST_STACK) continue;
    // Another stack may lie just below, but then there is a guard page between them.
    uintptr_t page = (pointer | (PAGE - 1)) + 1;
    while (page < tops[index] && is_readable(page)) {
      page += PAGE;
    }
    if (page >= tops[index]) return (tops[index] - pointer) / 8 * 8;
  }
  return 0;
}

/// Where the stack's end is not known, only the kernel can copy it safely. It stops at the first page that is missing.
static size_t put_foreign_stack(struct scorch_heap_channel* channel, const struct scorch_heap_allocation* allocation) {
  struct iovec parts[2];
  find_place(channel, sizeof *allocation, FOREIGN_STACK_BYTES, parts);
  const struct iovec stack = {(void*)allocation->stack_pointer, FOREIGN_STACK_BYTES};
  const long size = syscall(SYS_process_vm_readv, allocation->message.pid, parts, 2, &stack, 1, 0);
  return size > 0 ? (size_t)size / 8 * 8 : 0;
}

/// Only the registers that a call preserves, which are all that the unwinder can need here. Returns the stack pointer.
__attribute__((always_inline)) static inline uint64_t save_registers(struct scorch_heap_allocation* allocation) {
#if defined(__x86_64__)
  __asm__ volatile(
      "mov %%rbx, 8(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0); lea 0(%%rip), %%rax; mov %%rax, 64(%0);"
      "mov %%r12, 104(%0); mov %%r13, 112(%0); mov %%r14, 120(%0); mov %%r15, 128(%0)"
      :
      : "D"(allocation->registers)
      : "rax", "memory");
  return allocation->registers[7];
#elif defined(__aarch64__)
  __asm__ volatile(
      "stp x19, x20, [%0, 152]; stp x21, x22, [%0, 168]; stp x23, x24, [%0, 184]; stp x25, x26, [%0, 200];"
      "stp x27, x28, [%0, 216]; stp x29, x30, [%0, 232]; mov x9, sp; adr x10, .; stp x9, x10, [%0, 248]"
      :
      : "r"(allocation->registers)
      : "x9", "x10", "memory");
  return allocation->registers[31];
#else
  return (uintptr_t)allocation;
#endif
}

/// The registers describe this function's frame, so the stack must be copied before it returns.
__attribute__((noinline)) size_t send_allocation(const void* block, size_t size, struct scorch_heap_odds odds,
                                                 bool is_followed) {
  struct scorch_heap_allocation allocation = {.message = message_about(block, sizeof allocation),
                                              .block_size = size,
                                              .odds = odds,
                                              .code_start = (uintptr_t)__ehdr_start,
                                              .code_end = (uintptr_t)__etext,
                                              .is_followed = is_followed,
                                              .is_waiting = area->reads_runtimes && Py_Initialize != NULL};
  allocation.stack_pointer = save_registers(&allocation);
  size_t stack_size = own_stack_above(allocation.stack_pointer);
  struct scorch_heap_channel* channel =
      lock_channel(allocation.message.tid, sizeof allocation + (stack_size != 0 ? stack_size : FOREIGN_STACK_BYTES));
  if (channel == NULL) return 0;
  put_bytes(channel, sizeof allocation, (const void*)allocation.stack_pointer, stack_size);
  if (stack_size == 0) stack_size = put_foreign_stack(channel, &allocation);
  allocation.message.size += (uint32_t)stack_size;
  allocation.message.time = exact_time();
  const uint32_t end = publish(channel, &allocation.message, sizeof allocation);

  while (allocation.is_waiting) {
    const uint32_t tail = __atomic_load_n(&channel->tail, __ATOMIC_ACQUIRE);
    const uint64_t deadline = allocation.message.time + SCORCH_HEAP_PATIENCE_NS;
    if ((int32_t)(tail - end) >= 0 || !wait_for_scorch(channel, tail, deadline)) break;
  }
  enum { BYTES_AS_SLOW_AS_WAITING = 64 << 10 };
  return stack_size + (allocation.is_waiting ? BYTES_AS_SLOW_AS_WAITING : 0);
}
