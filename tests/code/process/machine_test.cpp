#include "code/process/machine.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "code/process/locator.h"
#include "perf/records/sideband.h"

namespace scorch::process {
namespace {

using records::RecordType;

constexpr Timestamp one_second = 1'000'000'000;

struct MachineTest : testing::Test {
  void apply(Timestamp time) {
    ASSERT_TRUE(machine.apply(records::RecordView(bytes.data()), time));
    bytes.clear();
  }
  void map(Timestamp time, Pid pid, uint64_t start, std::string_view path, uint64_t length = 0x1000) {
    const CpuLevel level = pid < 0 ? CpuLevel::kernel : CpuLevel::user;
    records::append_mmap({}, {level, pid, pid, RuntimeAddress{start}, length, 0x5000, {}, {}, PROT_EXEC, 0, path}, {},
                         bytes);
    apply(time);
  }
  void name(Timestamp time, Pid pid, Pid tid, std::string_view text, bool is_exec = false) {
    records::append_comm({}, {pid, tid, text, is_exec}, {}, bytes);
    apply(time);
  }
  void task(Timestamp time, RecordType type, Pid pid, Pid tid, Pid parent) {
    records::append_task({}, type, {pid, parent, tid, parent}, {}, bytes);
    apply(time);
  }

  /// "comm module"
  std::string seen(Timestamp time, Pid pid, Pid tid, uint64_t address) {
    locator.select(pid, tid, time);
    const RuntimeAddress where{address};
    const Mapping mapping = pid == 0 ? locator.kernel_mapping(where) : locator.user_mapping(where);
    return std::string(machine.comm(locator.thread().comm)) + " " + machine.modules()[mapping.module].name;
  }

  ByteBuffer bytes;
  Machine machine;
  Locator locator{machine};
};

TEST_F(MachineTest, OnlyWholeHugePagesOfTheProgramCountAsMovedCode) {
  // The program's ranges are those of `node --use-largepages=on`.
  name(1, 10, 10, "node");
  map(2, 10, 0xb72000, "/bin/node", 0x1a8c000);
  map(3, 10, 0xc00000, "//anon", 0x1800000);
  EXPECT_EQ(seen(4, 10, 10, 0xc00010), "node node");
  map(6, 10, 0xb80000, "//anon");
  EXPECT_EQ(seen(7, 10, 10, 0xb80010), "node [JIT] tid 10");
}

TEST_F(MachineTest, AModuleEndsWhereTheNextOneStartsInWhicheverOrderTheyAreListed) {
  map(0, -1, 0x14000, "[second]", 0x9000);
  map(0, -1, 0x10000, "[first]", 0x20000);
  map(0, -1, 0x18000, "[third]", 0x2000);
  EXPECT_EQ(seen(1, 0, 0, 0x13fff), "swapper [first]");
  EXPECT_EQ(seen(1, 0, 0, 0x14000), "swapper [second]");
  EXPECT_EQ(seen(1, 0, 0, 0x19000), "swapper [third]");
}

TEST_F(MachineTest, AnnouncedCodeShowsInsideTheStatedRangeOfTheImageOrAModule) {
  map(0, -1, 0x10000, "[kernel.kallsyms]_text", 0x100000);
  map(0, -1, 0x20000, "[module]", 0x9000);
  for (const uint64_t start : {0x24000, 0x80000}) {
    records::append_ksymbol({}, {.start = RuntimeAddress{start}, .length = 0x100, .name = "bpf_prog_1"}, {}, bytes);
    apply(5);
    EXPECT_EQ(seen(6, 0, 0, start + 0xff), "swapper bpf_prog_1");
  }
  EXPECT_EQ(seen(4, 0, 0, 0x24000), "swapper [module]");
}

TEST_F(MachineTest, FollowsForkAndExecInTime) {
  name(1, 10, 10, "shell");
  map(2, 10, 0x1000, "/bin/shell");
  task(3, RecordType::fork, 11, 11, 10);
  name(5, 11, 11, "app", true);
  map(7, 11, 0x8000, "/bin/app");

  EXPECT_EQ(seen(8, 11, 11, 0x8000), "app app");
  EXPECT_EQ(seen(8, 11, 11, 0x1000), "app [unknown]");
  EXPECT_EQ(seen(6, 11, 11, 0x8000), "app [unknown]");
  EXPECT_EQ(seen(4, 11, 11, 0x1000), "shell shell");
  EXPECT_EQ(locator.user_mapping(RuntimeAddress{0x1010}).locate(RuntimeAddress{0x1010}).offset, 0x5010U);
  EXPECT_EQ(seen(8, 10, 10, 0x8000), "shell [unknown]");
}

TEST_F(MachineTest, AProcessLastsAsLongAsAnyOfItsThreads) {
  name(1, 10, 10, "main");
  task(2, RecordType::fork, 10, 11, 10);
  map(3, 10, 0x1000, "/bin/app");
  task(4, RecordType::exit, 10, 10, 1);
  machine.forget_before(5 * one_second);
  EXPECT_EQ(seen(5 * one_second, 10, 11, 0x1000), "main app");

  task(6 * one_second, RecordType::exit, 10, 11, 1);
  machine.forget_before(6 * one_second + 10);
  EXPECT_EQ(seen(6 * one_second + 10, 10, 11, 0x1000), "main app");
  machine.forget_before(9 * one_second);
  EXPECT_EQ(seen(9 * one_second, 10, 11, 0x1000), " [unknown]");
}

TEST_F(MachineTest, APidThatComesBackIsAnotherProcess) {
  name(1, 10, 10, "first");
  map(2, 10, 0x1000, "/bin/first");
  task(3, RecordType::exit, 10, 10, 1);
  name(4, 20, 20, "second");
  task(5, RecordType::fork, 10, 10, 20);
  EXPECT_EQ(seen(2, 10, 10, 0x1000), "first first");
  machine.forget_before(5 * one_second);
  EXPECT_EQ(seen(5 * one_second, 10, 10, 0x1000), "second [unknown]");
}

TEST_F(MachineTest, NamesModulesAsPerfDoes) {
  map(0, -1, 0xffffffffa0000000, "/lib/modules/6.1/snd-hda.ko.xz");
  map(0, -1, 0xffffffff81000000, "[kernel.kallsyms]_text", 0x7effffff);
  map(1, 10, 0x1000, "//anon");
  EXPECT_EQ(seen(1, 0, 0, 0xffffffffa0000010), "swapper [snd_hda]");
  EXPECT_EQ(seen(1, 0, 0, 0xffffffff81000010), "swapper [kernel.kallsyms]");
  EXPECT_EQ(seen(1, 10, 10, 0x1000), " [JIT] tid 10");
}

}  // namespace
}  // namespace scorch::process
