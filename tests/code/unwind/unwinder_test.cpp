// Unwinds this very process, through a Machine and a BinaryStore, with the C++ runtime's unwinder as the oracle.
#include "code/unwind/unwinder.h"

#include <execinfo.h>
#include <gtest/gtest.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "code/process/locator.h"
#include "code/store/binary_store.h"
#include "code/unwind/mapped_code.h"

#if defined(__x86_64__) && !defined(SCORCH_SANITIZED)

namespace {
thread_local size_t allocation_count = 0;
}

// The sanitizers bring their own, which is one reason why this file is left out there. The other is that it reads
// whole stacks.
[[gnu::noinline]] void* operator new(size_t size) {
  ++allocation_count;
  void* block = std::malloc(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
[[gnu::noinline]] void operator delete(void* block) noexcept {
  std::free(block);
}
[[gnu::noinline]] void operator delete(void* block, size_t /*size*/) noexcept {
  std::free(block);
}

extern "C" void* __libc_stack_end;

namespace scorch::unwind {

using records::StackEnd;
namespace {

class OwnStack : public testing::Test {
 protected:
  void SetUp() override {
    map_code_of(getpid(), machine_);
    current = this;
    struct sigaction action = {};
    action.sa_handler = [](int) { current->take_sample(); };
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(SIGUSR2, &action, nullptr);
    raise(SIGUSR2);
    locator_.select(getpid(), getpid(), 2);
  }

  StackEnd unwind(std::vector<uint64_t>& frames) {
    const records::SampledRegisters registers = {PERF_SAMPLE_REGS_ABI_64, 0b111 << 6, Words(std::span(bp_sp_ip_))};
    return unwinder_.unwind(registers, stack_, locator_, frames);
  }

  std::vector<uint64_t> expected_;

 private:
  [[gnu::noinline]] void take_sample() {
    std::array<void*, 100> addresses{};
    const int count = backtrace(addresses.data(), addresses.size());
    for (int index = 0; index < count; ++index) {
      expected_.push_back(reinterpret_cast<uint64_t>(addresses[index]));
    }
    ucontext_t context;
    getcontext(&context);
    const greg_t* registers = context.uc_mcontext.gregs;
    bp_sp_ip_ = {uint64_t(registers[REG_RBP]), uint64_t(registers[REG_RSP]), uint64_t(registers[REG_RIP])};
    stack_.assign(reinterpret_cast<uint8_t*>(registers[REG_RSP]), static_cast<uint8_t*>(__libc_stack_end));
  }

  /// For the signal handler.
  static inline OwnStack* current = nullptr;

  std::array<uint64_t, 3> bp_sp_ip_{};
  ByteBuffer stack_;
  process::Machine machine_;
  process::Locator locator_{machine_};
  store::BinaryStore binaries_;
  RuleLibrary library_{binaries_};
  Unwinder unwinder_{library_, Architecture::x86_64};
};

TEST_F(OwnStack, AgreesWithTheRuntime) {
  std::vector<uint64_t> frames;
  EXPECT_EQ(unwind(frames), StackEnd::root);
  ASSERT_GT(expected_.size(), 8U);
  // The two looked from different lines of `take_sample`. After it come the handler's frames, the trampoline, and the
  // one frame that was interrupted.
  ASSERT_EQ(frames.size(), expected_.size());
  size_t interrupted_frames = 0;
  for (size_t index = 1; index < frames.size(); ++index) {
    if (frames[index] == expected_[index] + 1) {
      ++interrupted_frames;
    } else {
      EXPECT_EQ(frames[index], expected_[index]) << index;
    }
  }
  EXPECT_EQ(interrupted_frames, 1U);
}

TEST_F(OwnStack, AllocatesNothingOnceWarm) {
  std::vector<uint64_t> frames;
  const size_t when_cold = allocation_count;
  unwind(frames);
  frames.clear();
  const size_t when_warm = allocation_count;
  const StackEnd ending = unwind(frames);
  EXPECT_EQ(allocation_count, when_warm);
  EXPECT_GT(when_warm, when_cold);
  EXPECT_EQ(ending, StackEnd::root);
}

TEST(NeededRegisters, AreTheGeneralOnes) {
  EXPECT_EQ(needed_registers(Architecture::x86_64), 0xff01ffU);
  EXPECT_EQ(needed_registers(Architecture::aarch64), 0x1ffffffffU);
  EXPECT_EQ(needed_registers(Architecture::other), 0U);
}

}  // namespace
}  // namespace scorch::unwind

#endif
