// Chains as AArch64's kernel makes them from frame pointers, with the link register beside them.
#include "code/unwind/stack_assembler.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <fstream>

#include "code/process/locator.h"
#include "code/store/binary_store.h"
#include "code/unwind/walk_test.h"
#include "perf/records/sideband.h"

namespace scorch::unwind {
namespace {

using testing::ElementsAre;

class LeafCaller : public WalkTest {
 protected:
  static constexpr uint64_t user = PERF_CONTEXT_USER;

  void SetUp() override {
    WalkTest::SetUp();
    if (IsSkipped()) return;
    load("aarch64");
    const std::string path = folder_ / "fixture.so";
    std::ofstream(path, std::ios::binary) << as_text(sample_.binary);
    map(FlatProcess::file_start, sample_.binary.size(), path);
    map(FlatProcess::jit_start, 0x1000, "//anon");
    locator_.select(1, 1, 2);

    attr_.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;
    attr_.sample_regs_user = link_register_bit(Architecture::aarch64);
  }

  std::vector<uint64_t> assemble(const std::vector<uint64_t>& chain, uint64_t link) {
    const records::Sample sample = {
        .callchain = Words(std::span(chain)),
        .user_registers = {sample_.abi, attr_.sample_regs_user, Words(std::span<const uint64_t>(&link, 1))}};
    const CallChain whole = assembler_.assemble(attr_, sample, {}, locator_);
    end_ = whole.end;
    std::vector<uint64_t> words;
    for (size_t index = 0; index < whole.words.size(); ++index) {
      words.push_back(whole.words[index]);
    }
    return words;
  }

  bool adds_caller_at(uint64_t pc, uint64_t link) { return assemble({user, pc, at("in_start")}, link).size() == 4; }

  perf_event_attr attr_{};
  StackEnd end_ = StackEnd::root;

 private:
  void map(uint64_t start, uint64_t length, std::string_view path) {
    const records::Mmap mmap = {.pid = 1,
                                .tid = 1,
                                .start = RuntimeAddress{start},
                                .length = length,
                                .protection = PROT_READ | PROT_EXEC,
                                .path = path};
    ByteBuffer record;
    records::append_mmap({}, mmap, {}, record);
    machine_.apply(records::RecordView(record.data()), 1);
  }

  test::ScratchFolder folder_;
  process::Machine machine_;
  process::Locator locator_{machine_};
  store::BinaryStore binaries_;
  RuleLibrary library_{binaries_};
  StackAssembler assembler_{library_, Architecture::aarch64};
};

TEST_F(LeafCaller, IsSampledOnAarch64Only) {
  // PERF_REG_ARM64_LR
  EXPECT_EQ(link_register_bit(Architecture::aarch64), 1U << 30);
  EXPECT_EQ(link_register_bit(Architecture::x86_64), 0U);
}

TEST_F(LeafCaller, FollowsTheFirstUserFrame) {
  const uint64_t in_kernel = 0xffff'8000'0801'0000;
  EXPECT_THAT(assemble({user, at("leaf"), at("in_start")}, at("in_framed")),
              ElementsAre(user, at("leaf"), at("in_framed"), at("in_start")));
  EXPECT_THAT(assemble({PERF_CONTEXT_KERNEL, in_kernel, user, at("leaf")}, at("in_framed")),
              ElementsAre(PERF_CONTEXT_KERNEL, in_kernel, user, at("leaf"), at("in_framed")));
  EXPECT_THAT(assemble({PERF_CONTEXT_KERNEL, in_kernel}, at("in_framed")), ElementsAre(PERF_CONTEXT_KERNEL, in_kernel));
}

TEST_F(LeafCaller, IsAddedWhereverTheFunctionHasNoRecord) {
  for (const char* place : {"framed", "framed_popped", "undescribed_epilogue", "bare", "bare_pushed", "bare_leaf"}) {
    EXPECT_TRUE(adds_caller_at(at(place), at("in_dynamic"))) << place;
  }
  EXPECT_TRUE(adds_caller_at(at("framed") + 8, at("in_dynamic"))) << "the record is stored, and x29 not yet set";
  EXPECT_TRUE(adds_caller_at(at(".plt") + 32, at("in_dynamic")));
}

TEST_F(LeafCaller, IsNeverTheTraceOfAnEarlierCall) {
  for (const char* place : {"in_framed", "in_roughly_described", "in_bare", "in_bare_start", "bare_dispatch"}) {
    EXPECT_FALSE(adds_caller_at(at(place), at("in_dynamic"))) << place;
  }
  EXPECT_FALSE(adds_caller_at(jit, at("in_dynamic"))) << "code that cannot be read";
}

TEST_F(LeafCaller, IsNotRepeated) {
  EXPECT_FALSE(adds_caller_at(at("late_prologue"), at("in_start")));
}

TEST_F(LeafCaller, MustBeAReturnAddressOfA64BitProgram) {
  EXPECT_FALSE(adds_caller_at(at("leaf"), 0));
  EXPECT_FALSE(adds_caller_at(at("leaf"), junk));
  EXPECT_FALSE(adds_caller_at(at("leaf"), at("framed_popped")));
  sample_.abi = PERF_SAMPLE_REGS_ABI_32;
  EXPECT_FALSE(adds_caller_at(at("leaf"), at("in_framed")));
}

TEST_F(LeafCaller, LosesItsSignature) {
  EXPECT_THAT(assemble({user, at("framed_popped")}, at("in_dynamic") | 0x0055'0000'0000'0000),
              ElementsAre(user, at("framed_popped"), at("in_dynamic")));
}

TEST_F(LeafCaller, LeavesACutChainAtTheKernelsLimit) {
  attr_.sample_max_stack = 3;
  EXPECT_THAT(assemble({user, at("leaf"), at("in_bare"), at("in_start")}, at("in_framed")),
              ElementsAre(user, at("leaf"), at("in_framed"), at("in_bare")));
  EXPECT_EQ(end_, StackEnd::depth_limit);
}

}  // namespace
}  // namespace scorch::unwind
