#include "perf/kernel/blocked_thread.h"

#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

#include "base/file.h"
#include "support/programs.h"
#include "support/results.h"
#include "support/waiting.h"

namespace scorch::kernel {
namespace {

constexpr std::string_view stack_mark = "this text is on the stack";

/// A thread that reads from a pipe. Its stack is the lower half of a mapping, so readable memory follows it.
class PipeReader {
 public:
  static constexpr size_t stack_size = 4 << 20;

  PipeReader() : memory_(mmap(nullptr, 2 * stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    EXPECT_EQ(pipe(pipe_.data()), 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory_, stack_size);
    EXPECT_EQ(pthread_create(&thread_, &attributes, run, this), 0);
    pthread_attr_destroy(&attributes);
    EXPECT_TRUE(test::wait_until([this] {
      const Result<BlockedThread> thread = read_blocked_thread(getpid(), tid_, 0);
      return thread && thread->system_call == SYS_read;
    }));
  }
  ~PipeReader() {
    close(pipe_[1]);
    pthread_join(thread_, nullptr);
    close(pipe_[0]);
    munmap(memory_, 2 * stack_size);
  }

  Pid tid() const { return tid_; }
  int descriptor() const { return pipe_[0]; }
  uint64_t stack_end() const { return reinterpret_cast<uint64_t>(memory_) + stack_size; }

 private:
  static void* run(void* self) {
    auto& reader = *static_cast<PipeReader*>(self);
    std::array<char, 40'000> buffer{};
    stack_mark.copy(&buffer[buffer.size() - stack_mark.size()], stack_mark.size());
    reader.tid_ = gettid();
    EXPECT_EQ(read(reader.pipe_[0], buffer.data(), 7), 0);
    return nullptr;
  }

  void* memory_;
  std::array<int, 2> pipe_{};
  pthread_t thread_{};
  std::atomic<Pid> tid_ = 0;
};

int code_of(const Result<BlockedThread>& thread) {
  return thread ? 0 : thread.error().system_code;
}

TEST(BlockedThread, HasItsCallAndItsStackAndNoMore) {
  SKIP_WITHOUT(no_sanitizer());
  const PipeReader reader;
  const BlockedThread thread = test::must(read_blocked_thread(getpid(), reader.tid(), 8 << 20));
  EXPECT_EQ(thread.arguments[0], reader.descriptor());
  EXPECT_EQ(thread.arguments[2], 7U);
  EXPECT_NE(thread.instruction, 0U);
  EXPECT_NE(thread.kernel_function, "0");
  EXPECT_NE(as_text(thread.stack).find(stack_mark), std::string_view::npos);
  EXPECT_LE(thread.stack_pointer + thread.stack.size(), reader.stack_end());
  EXPECT_EQ(test::must(read_blocked_thread(getpid(), reader.tid(), 100)).stack.size(), 100U);
}

TEST(BlockedThread, StopsWhereTheMainStackEnds) {
  const test::Running sleeper({"sleep", "1000"}, {.environment = {"MARK=above the frames"}});
  Result<BlockedThread> thread;
  ASSERT_TRUE(test::wait_until([&] {
    thread = read_blocked_thread(sleeper.pid(), sleeper.pid(), 8 << 20);
    return thread && thread->system_call == SYS_clock_nanosleep;
  }));
  EXPECT_NE(as_text(thread->stack).find("MARK=above the frames"), std::string_view::npos);
  EXPECT_LT(thread->stack.size(), 1U << 20);
}

TEST(BlockedThread, IsNotOneThatRuns) {
  const test::Running spinner({"sh", "-c", "while :; do :; done"});
  EXPECT_TRUE(
      test::wait_until([&] { return code_of(read_blocked_thread(spinner.pid(), spinner.pid(), 64)) == EBUSY; }));
}

TEST(BlockedThread, IsNotOneThatHasEnded) {
  test::Running brief({"true"});
  const Pid pid = brief.pid();
  siginfo_t ended{};
  ASSERT_EQ(waitid(P_PID, static_cast<id_t>(pid), &ended, WEXITED | WNOWAIT), 0);
  EXPECT_TRUE(test::wait_until([&] { return code_of(read_blocked_thread(pid, pid, 64)) == ESRCH; }));
  brief.wait();
  EXPECT_EQ(code_of(read_blocked_thread(pid, pid, 64)), ESRCH);
}

}  // namespace
}  // namespace scorch::kernel
