#include "sources/capture/synthesis.h"

#include <gmock/gmock.h>

#include "sources/capture/kernel_code.h"
#include "sources/capture/ring_records.h"
#include "support/paths.h"

namespace scorch::capture {
namespace {

std::vector<std::string> described(Bytes bytes) {
  std::vector<std::string> lines;
  for (const records::RecordView record : records::RecordRange(bytes)) {
    if (record.type() == records::RecordType::comm) {
      const records::Comm comm = parse_comm(record).value_or(records::Comm{});
      lines.push_back(fmt::format("{}/{} {}", comm.pid, comm.tid, comm.name));
    } else if (record.type() == records::RecordType::mmap2) {
      const records::Mmap mmap = parse_mmap(record).value_or(records::Mmap{});
      lines.push_back(fmt::format("{:x} {}@{:x}", raw(mmap.start), mmap.path, mmap.page_offset));
    }
  }
  return lines;
}

TEST(Synthesis, ReadsAProcessWhoseMainThreadHasLeft) {
  const test::ScratchFolder proc;
  proc.write("70/status", "Name:\tapp\nState:\tZ (zombie)\nTgid:\t70\nPPid:\t1\n");
  proc.write("70/task/70/maps", "");
  proc.write("9/status", "Name:\ttwo\\nlines\\\\\nState:\tR (running)\nTgid:\t70\nPPid:\t1\n");
  proc.write("70/task/9/maps",
             "1000-2000 r--p 00000000 fe:01 12    /bin/my app\n"
             "2000-3000 r-xp 00001000 fe:01 12    /bin/my app\n"
             "not a mapping\n"
             "7000-8000 rwxp 00000000 00:00 0 \n");
  const kernel::Proc reader(proc.path());
  EXPECT_TRUE(reader.process_is_alive(70));
  EXPECT_FALSE(reader.thread_is_alive(70));

  ByteBuffer bytes;
  synthesize_process(sideband_spec(false).attr, reader, 70, bytes);
  EXPECT_THAT(described(bytes),
              testing::ElementsAre("70/70 app", "70/9 two\nlines\\", "2000 /bin/my app@1000", "7000 //anon@0"));
  bytes.clear();
  synthesize_process(sideband_spec(true).attr, reader, 70, bytes);
  EXPECT_THAT(described(bytes), testing::Contains("1000 /bin/my app@0"));
}

TEST(Synthesis, AnchorsTheKernelAndListsItsModules) {
  const test::ScratchFolder proc;
  std::string symbols;
  for (int line = 0; line < 500; ++line) {
    symbols += "0000000000001000 A per_cpu_text\n";
  }
  proc.write("kallsyms", symbols + "ffffffff9a000000 T _stext\nffffffff9a000000 T _text\n");
  proc.write("modules", "ext4 999424 1 - Live 0xffffffffc0400000 (E)\nhidden 4096 0 - Live 0x0000000000000000\n");
  ByteBuffer bytes;
  synthesize_kernel(sideband_spec(false).attr, proc.path(), std::nullopt, bytes);
  EXPECT_THAT(described(bytes), testing::ElementsAre("ffffffff9a000000 [kernel.kallsyms]_text@ffffffff9a000000",
                                                     "ffffffffc0400000 [ext4]@0"));
}

TEST(Synthesis, EndsEachModuleAndBpfProgramWhereTheNextStarts) {
  const test::ScratchFolder proc;
  proc.write("kallsyms",
             "ffffffff9a000000 T _text\nffffffff9b000000 T _etext\n"
             "ffffffffc0403000 t bpf_prog_01_filter\t[bpf]\nffffffffc0404000 t bpf_trampoline_7\t[bpf]\n");
  proc.write("modules", "late 16384 0 - Live 0xffffffffc0405000\nearly 32768 0 - Live 0xffffffffc0400000\n");
  const auto ranges_with = [&](const std::optional<kernel::BpfFunctionLengths>& bpf) {
    ByteBuffer bytes;
    synthesize_kernel(sideband_spec(false).attr, proc.path(), bpf, bytes);
    std::vector<std::string> ranges;
    for (const records::RecordView record : records::RecordRange(bytes)) {
      if (record.type() == records::RecordType::ksymbol) {
        const records::Ksymbol symbol = parse_ksymbol(record).value_or(records::Ksymbol{});
        ranges.push_back(fmt::format("{} {:x}", symbol.name, symbol.length));
      } else if (const auto mmap = parse_mmap(record); mmap && !mmap->path.starts_with("[kernel")) {
        ranges.push_back(fmt::format("{} {:x}", mmap->path, mmap->length));
      }
    }
    return ranges;
  };
  using testing::ElementsAre;
  EXPECT_THAT(ranges_with(kernel::BpfFunctionLengths()), ElementsAre("[late] 4000", "[early] 5000"));
  EXPECT_THAT(ranges_with(kernel::BpfFunctionLengths{{0xffffffffc0403000, 0x120}}),
              ElementsAre("[late] 4000", "[early] 3000", "bpf_prog_01_filter 120", "bpf_trampoline_7 1000"));
  EXPECT_THAT(ranges_with(std::nullopt), testing::Contains("bpf_prog_01_filter 1000"));
}

TEST(Synthesis, HiddenKernelAddressesGiveNoAnchor) {
  const test::ScratchFolder proc;
  proc.write("kallsyms", "0000000000000000 T _text\n");
  ByteBuffer bytes;
  synthesize_kernel(sideband_spec(false).attr, proc.path(), std::nullopt, bytes);
  EXPECT_THAT(described(bytes), testing::ElementsAre("0 [kernel.kallsyms]_text@0"));
}

}  // namespace
}  // namespace scorch::capture
