#include "code/disassembly/disassembler.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "code/store/binary_store.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::disassembly {
namespace {

/// Compares the start of every instruction in the first `most` bytes of .text, and where each direct branch goes.
void expect_as_objdump(const std::string& path, const std::string& objdump, size_t most, size_t least_count) {
  store::BinaryStore store;
  const elf::ElfFile* file = store.file_at(path);
  ASSERT_NE(file, nullptr);
  const elf::Section text = file->section(".text").value_or(elf::Section());
  const Bytes code = text.bytes.first(std::min(most, text.bytes.size()));
  const auto ours = test::must(disassemble(file->architecture(), code, text.address));
  ASSERT_GE(ours.size(), least_count);

  // The last few may be cut.
  const size_t count = code.size() < text.bytes.size() ? ours.size() - 16 : ours.size();
  const std::string listing =
      test::output_of({objdump, "-dz", "-j", ".text", "--no-show-raw-insn",
                       fmt::format("--stop-address={}", raw(text.address) + code.size()), path});
  size_t index = 0;
  for (const std::string_view line : split(listing, '\n')) {
    const size_t colon = line.find(":\t");
    if (colon == std::string_view::npos || index == count) continue;
    ASSERT_EQ(parse_integer<uint64_t>(trimmed(line.substr(0, colon)), 16), raw(ours[index].address)) << line;
    const std::optional<LinkAddress> target = ours[index++].target;
    if (target) {
      ASSERT_NE(line.find(fmt::format("{:x} <", raw(*target)), colon), std::string_view::npos) << line;
    } else {
      ASSERT_TRUE(line.find('<') == std::string_view::npos || line.find("(%rip)") != std::string_view::npos) << line;
    }
  }
  EXPECT_EQ(index, count);
}

TEST(Disassembler, AgreesWithObjdumpOnTheCLibrary) {
  SKIP_WITHOUT(x86_64());
  SKIP_WITHOUT_PROGRAM("objdump");
  Dl_info library{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library), 0);
  expect_as_objdump(library.dli_fname, "objdump", 2 << 20, 100'000);
}

TEST(Disassembler, AgreesWithObjdumpOnEveryKindOfAArch64Branch) {
  SKIP_WITHOUT_PROGRAM("aarch64-linux-gnu-as");
  const test::ScratchFolder folder;
  const std::string source = folder.write("code.s",
                                          "first: add x0, x0, #1\n b.ne first\n cbz x0, last\n cbnz w1, first\n"
                                          "tbz x0, #3, last\n tbnz x0, #40, first\n .inst 0xffffffff\n bl last\n"
                                          "blr x2\n b first\n last: ret\n");
  test::output_of({"aarch64-linux-gnu-as", source, "-o", folder / "code.o"});
  test::output_of({"aarch64-linux-gnu-ld", "-shared", folder / "code.o", "-o", folder / "code.so"});
  expect_as_objdump(folder / "code.so", "aarch64-linux-gnu-objdump", 1 << 10, 11);
}

TEST(Disassembler, GivesBackTheAttTextThatWasAssembled) {
  SKIP_WITHOUT(x86_64());
  const std::string source =
      "movzbl (%rdi), %eax\nmovzwl %si, %eax\nmovsbq (%rdi), %rax\nmovslq %edi, %rdi\nincq (%rdi)\ndivl (%rdi)\n"
      "div %rcx\nnopl (%rax)\ncltq \ncqto \nmovl $0x1, (%rdi)\nvmovdqu8 (%rdi), %zmm1\naddsd (%rdi), %xmm0\n"
      "vpbroadcastb (%rdi), %ymm0\nvinsertf128 $0x1, (%rdi), %ymm0, %ymm0\ncvtsi2sdl (%rdi), %xmm0\n";
  const test::ScratchFolder folder;
  test::output_of({"as", folder.write("code.s", source), "-o", folder / "code.o"});
  test::output_of({"ld", "-shared", folder / "code.o", "-o", folder / "code.so"});
  store::BinaryStore store;
  const elf::ElfFile* file = store.file_at(folder / "code.so");
  ASSERT_NE(file, nullptr);
  std::string text;
  for (const auto& one : disassemble_x86_64(file->section(".text").value_or(elf::Section()).bytes, {}, Syntax::att)) {
    text += one.mnemonic + " " + one.operands + "\n";
  }
  EXPECT_EQ(text, source);
}

TEST(Disassembler, SpellsX86AsCompilersDoAndLeavesNoGaps) {
  const ByteBuffer code = {0x75, 0xfe, 0xff, 0xd0, 0xf0, 0x48, 0x01, 0x07, 0x06, 0x9b, 0xd9, 0x38, 0x0f};
  const auto texts = [&](Syntax syntax) {
    std::vector<std::string> all;
    for (const DecodedInstruction& one : disassemble_x86_64(code, LinkAddress{0x10}, syntax)) {
      all.push_back(one.mnemonic + "|" + one.operands);
    }
    return all;
  };
  EXPECT_THAT(texts(Syntax::att), testing::ElementsAre("jne|0x10", "call|*%rax", "lock add|%rax, (%rdi)", ".byte|0x06",
                                                       testing::StartsWith("fwait; fnstcw"), ".byte|0x0f"));
  EXPECT_EQ(texts(Syntax::intel)[2], "lock add|[rdi], rax");
  EXPECT_FALSE(disassemble(Architecture::other, code, {}));
}

}  // namespace
}  // namespace scorch::disassembly
