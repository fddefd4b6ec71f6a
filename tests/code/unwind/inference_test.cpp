// Compares what is inferred from real code with that code's own unwind tables, which inference never reads.
#include "code/unwind/inference.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.h"
#include "code/cfi/frame_table.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::unwind {
namespace {

class InferredRules : public testing::Test {
 protected:
  struct Listed {
    uint64_t address;
    uint64_t length;
    std::string line;
  };

  void build(const std::string& architecture, test::Arguments command) {
    const std::string object = folder_ / "frames.o";
    const std::string library = folder_ / "frames.so";
    command.insert(command.end(), {"-fPIC", "-fasynchronous-unwind-tables", "-c", "-o", object,
                                   test::source_path("tests/workloads/frame_kinds.c")});
    test::output_of(command);
    test::output_of({architecture + "-linux-gnu-ld", "-shared", object, "-o", library});
    load(architecture, library, {"--section=.text"});
  }

  /// Lists the instructions by objdump, whose lines are "ADDRESS:", the bytes and the text, between tabs.
  void load(const std::string& architecture, const std::string& path, test::Arguments options) {
    const std::string bytes = test::must(read_file(path));
    file_ = test::must(elf::ElfFile::from_bytes(ByteBuffer(bytes.begin(), bytes.end()), path));
    table_ = cfi::FrameTable::from_eh_frame(*file_);

    options.insert(options.begin(), {architecture + "-linux-gnu-objdump", "--disassemble", "--wide", path});
    const std::string listing = test::output_of(options);
    listed_.clear();
    for (const std::string_view line : split(listing, '\n')) {
      const std::vector<std::string_view> fields = split(line, '\t');
      if (fields.size() < 3) continue;
      const std::string_view address = trimmed(fields[0].substr(0, fields[0].find(':')));
      const auto digits = static_cast<uint64_t>(std::ranges::count_if(fields[1], [](char c) { return c != ' '; }));
      listed_.push_back({parse_integer<uint64_t>(address, 16).value(), digits / 2, std::string(line)});
    }
  }

  const Abi& abi() const { return *abi_of(file_->architecture()); }

  /// No rule may differ from the table's. Returns the share of instructions and return addresses that got one.
  double compare_with_tables() const {
    double compared = 0;
    double found = 0;
    for (const Listed& listed : listed_) {
      const LinkAddress address{listed.address};
      const Flow flow = abi().decode(*file_, address).flow;
      const std::optional<cfi::FrameRules> rules = table_.rules_at(address);
      if (!rules || flow == Flow::padding || flow == Flow::trap) continue;
      const Rule expected = compact_rule(abi(), *rules);

      const Site site = {*file_, LinkAddress{listed.address + (flow == Flow::call ? listed.length : 0)},
                         flow != Flow::call};
      const Rule rule = infer_rule(abi(), site);
      ++compared;
      found += rule.has_offsets() ? 1 : 0;
      // With a frame pointer, there are two right ways to the same frame.
      if (rule.kind != expected.kind) continue;
      EXPECT_EQ(rule.cfa_words, expected.cfa_words) << listed.line;
      EXPECT_TRUE(is_same_place(site, rule.return_slot, expected.return_slot)) << listed.line;
      EXPECT_TRUE(is_same_place(site, rule.fp_slot, expected.fp_slot)) << listed.line;
    }
    EXPECT_GT(compared, 150);
    return found / compared;
  }

  /// In a prologue or an epilogue, a value is both in its register and on the stack.
  static bool is_same_place(const Site& site, int16_t left, int16_t right) {
    return left == right ||
           (site.is_interrupted && (left == Rule::still_in_register || right == Rule::still_in_register));
  }

  test::ScratchFolder folder_;
  std::unique_ptr<elf::ElfFile> file_;
  cfi::FrameTable table_;
  std::vector<Listed> listed_;
};

TEST_F(InferredRules, AgreeWithTheTablesOfX86Compilers) {
  SKIP_WITHOUT(x86_64());
  SKIP_WITHOUT_PROGRAM("clang");
  for (const char* compiler : {"gcc", "clang"}) {
    for (const char* level : {"-O0", "-O2", "-Os"}) {
      for (const char* frames : {"-fomit-frame-pointer", "-fno-omit-frame-pointer"}) {
        SCOPED_TRACE(fmt::format("{} {} {}", compiler, level, frames));
        build("x86_64", {compiler, level, frames});
        EXPECT_GE(compare_with_tables(), 0.98);
      }
    }
  }
}

TEST_F(InferredRules, AgreeWithTheTablesOfGccForAarch64) {
  SKIP_WITHOUT_PROGRAM("aarch64-linux-gnu-gcc");
  for (const char* level : {"-O0", "-O2", "-Os"}) {
    for (const char* flag : {"-fomit-frame-pointer", "-fno-omit-frame-pointer", "-mbranch-protection=standard"}) {
      SCOPED_TRACE(fmt::format("{} {}", level, flag));
      build("aarch64", {"aarch64-linux-gnu-gcc", level, flag});
      EXPECT_GE(compare_with_tables(), 0.98);
    }
  }
}

TEST_F(InferredRules, SplitGlibcIntoTheInstructionsThatObjdumpFinds) {
  SKIP_WITHOUT(x86_64());
  load("x86_64", std::string(trimmed(test::output_of({"gcc", "-print-file-name=libc.so.6"}))), {});
  ASSERT_GT(listed_.size(), 100000U);
  for (const Listed& listed : listed_) {
    // objdump shows `wait` as a part of the x87 instruction after it.
    if (file_->bytes_at(LinkAddress{listed.address})[0] == 0x9b) continue;
    ASSERT_EQ(abi().decode(*file_, LinkAddress{listed.address}).length, listed.length) << listed.line;
  }
}

}  // namespace
}  // namespace scorch::unwind
