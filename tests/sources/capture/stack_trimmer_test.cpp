#include "sources/capture/stack_trimmer.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/file.h"
#include "code/unwind/unwinder.h"
#include "support/results.h"

namespace scorch::capture {
namespace {

/// This thread's stack, which is the main one, as the kernel would copy it.
class OwnStack : public testing::Test {
 protected:
  void SetUp() override {
    const uint64_t name = getauxval(AT_EXECFN);
    const uint64_t top = name + std::strlen(reinterpret_cast<const char*>(name)) + 1 + sizeof(void*);
    start = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
    stack.resize(top - start);
    const FileDescriptor memory = test::must(open_file("/proc/self/mem", O_RDONLY));
    ASSERT_EQ(pread(memory.get(), stack.data(), stack.size(), static_cast<off_t>(start)), std::ssize(stack));
  }

  uint64_t start = 0;
  ByteBuffer stack;
  StackTrimmer trimmer;
};

TEST_F(OwnStack, LosesItsStringsAndKeepsItsFrames) {
  const size_t kept = trimmer.trimmed(start, stack).size();
  // The frames end below the pointers to the environment, and the kernel's random bytes lie below all strings.
  EXPECT_LT(start + kept, getauxval(AT_RANDOM));
  EXPECT_GT(start + kept, reinterpret_cast<uint64_t>(environ));
  EXPECT_EQ(trimmer.trimmed(start + 64, Bytes(stack).subspan(64)).size(), kept - 64);
}

TEST_F(OwnStack, IsLookedAtAgainWhenAnotherProgramTakesItsPlace) {
  const size_t kept = trimmer.trimmed(start, stack).size();
  const auto entry = stack.begin() + static_cast<ptrdiff_t>(kept);
  std::rotate(entry, entry + 16, entry + 48);
  EXPECT_EQ(trimmer.trimmed(start, stack).size(), kept + 32);
  std::ranges::fill(stack, 0xab);
  EXPECT_EQ(trimmer.trimmed(start, stack).size(), stack.size());
}

TEST_F(OwnStack, StaysWholeWhereTheCopyStopsShortOfTheTop) {
  EXPECT_EQ(trimmer.trimmed(start, Bytes(stack).first(stack.size() - 8)).size(), stack.size() - 8);
  EXPECT_EQ(trimmer.trimmed(start + stack.size(), {}).size(), 0U);
}

TEST(SampledStackPointer, IsFoundByTheKernelsRegisterNumbers) {
  const std::vector<uint64_t> values = {10, 20, 30};
  // bp, sp and ip are bits 6 to 8; on AArch64, lr, sp and pc are bits 30 to 32.
  records::SampledRegisters registers{PERF_SAMPLE_REGS_ABI_64, uint64_t{7} << 6, Words(std::span(values))};
  EXPECT_EQ(unwind::sampled_stack_pointer(Architecture::x86_64, registers), 20U);
  EXPECT_EQ(unwind::sampled_stack_pointer(Architecture::aarch64, registers), std::nullopt);
  registers.mask = uint64_t{7} << 30;
  EXPECT_EQ(unwind::sampled_stack_pointer(Architecture::aarch64, registers), 20U);
  registers.abi = PERF_SAMPLE_REGS_ABI_32;
  EXPECT_EQ(unwind::sampled_stack_pointer(Architecture::aarch64, registers), std::nullopt);
}

}  // namespace
}  // namespace scorch::capture
