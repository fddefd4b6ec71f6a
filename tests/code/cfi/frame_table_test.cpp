#include "code/cfi/frame_table.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "base/text.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::cfi {
namespace {

/// Checks a table against every row that `readelf --debug-dump=frames-interp` prints.
class ReadelfFrames {
 public:
  ReadelfFrames(const FrameTable& table, Architecture architecture) : table_(table) {
    if (architecture == Architecture::x86_64) {
      names_ = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"};
    }
    while (names_.size() < frame_register_count) {
      names_.push_back((architecture == Architecture::x86_64 ? "r" : "x") + std::to_string(names_.size()));
    }
    if (architecture == Architecture::aarch64) names_[31] = "sp";
  }

  /// Returns the number of rows.
  size_t check(const std::string& path, std::string_view section) {
    std::istringstream lines(test::output_of({"readelf", "-wN", "--wide", "--debug-dump=frames-interp", path}));
    bool in_section = false;
    for (std::string line; std::getline(lines, line) && !testing::Test::HasFailure();) {
      if (line.starts_with("Contents of")) in_section = line.find(section) != std::string::npos;
      if (in_section) check_line(line);
    }
    return row_count_;
  }

 private:
  static LinkAddress address_in(std::string_view text) {
    return LinkAddress{parse_integer<uint64_t>(text, 16).value()};
  }

  void check_line(std::string_view line) {
    std::vector<std::string_view> words = split(line, ' ');
    // A register rule reads "r5 (rdi)".
    std::erase_if(words, [](std::string_view word) { return word.empty() || word[0] == '('; });
    if (words.size() < 3) return;
    if (words[0] == "LOC") {
      columns_.assign(words.begin() + 2, words.end());
    } else if (words.size() > 3 && words[3] == "CIE") {
      bounds_ = {};
    } else if (words.size() > 5 && words[3] == "FDE") {
      bounds_ = {address_in(words[5].substr(3, 16)), address_in(words[5].substr(21))};
      check_bounds();
    } else if (words[0].size() == 16 && bounds_.contains(address_in(words[0]))) {
      check_row(words);
    }
  }

  void check_bounds() const {
    if (bounds_.start == bounds_.end) return;
    for (const LinkAddress address : {bounds_.start, LinkAddress{raw(bounds_.end) - 1}}) {
      const FunctionBounds found = table_.function_at(address).value();
      EXPECT_TRUE(found.start == bounds_.start && found.end == bounds_.end) << std::hex << raw(address);
    }
    EXPECT_NE(table_.function_at(bounds_.end).value_or(FunctionBounds{}).start, bounds_.start);
  }

  void check_row(const std::vector<std::string_view>& words) {
    ++row_count_;
    const FrameRules rules = table_.rules_at(address_in(words[0])).value();
    const FrameRow& row = rules.row;
    const bool is_expression = row.cfa_expression != RegisterRule();
    EXPECT_EQ(is_expression ? "exp" : fmt::format("{}{:+}", names_.at(row.cfa_register), row.cfa_offset), words[1])
        << words[0];
    for (size_t column = 0; column < columns_.size(); ++column) {
      const size_t number = columns_[column] == "ra"
                                ? rules.return_address_register
                                : size_t(std::find(names_.begin(), names_.end(), columns_[column]) - names_.begin());
      if (number == frame_register_count) continue;
      const std::string_view expected = words.at(column + 2) == "s" ? "u" : words[column + 2];
      EXPECT_EQ(text_of(row.registers[number]), expected) << words[0] << " " << columns_[column];
    }
  }

  /// readelf prints "u" also for a register that has no rule yet.
  static std::string text_of(RegisterRule rule) {
    switch (rule.kind()) {
      case RegisterRule::Kind::saved_at_offset:
        return fmt::format("c{:+}", rule.operand());
      case RegisterRule::Kind::is_offset:
        return fmt::format("v{:+}", rule.operand());
      case RegisterRule::Kind::in_register:
        return fmt::format("r{}", rule.operand());
      case RegisterRule::Kind::saved_at_expression:
        return "exp";
      case RegisterRule::Kind::is_expression:
        return "vexp";
      default:
        return "u";
    }
  }

  const FrameTable& table_;
  std::vector<std::string> names_;
  std::vector<std::string> columns_;
  FunctionBounds bounds_;
  size_t row_count_ = 0;
};

size_t frame_rows_equal_to_readelfs(const std::string& path, std::string_view section) {
  const auto file = test::must(elf::ElfFile::open(test::must(open_regular_file(path)), path));
  const FrameTable table =
      section == ".eh_frame" ? FrameTable::from_eh_frame(*file) : FrameTable::from_debug_frame(*file);
  return ReadelfFrames(table, file->architecture()).check(path, section);
}

TEST(FrameTable, AgreesWithReadelfOnTheCLibrary) {
  Dl_info library{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library), 0);
  EXPECT_GT(frame_rows_equal_to_readelfs(library.dli_fname, ".eh_frame"), 10000U);
}

TEST(FrameTable, IndexesAFileWithoutASearchTable) {
  const test::ScratchFolder folder;
  const std::string program = test::build_workload(folder, "shares.c", {"-static", "-Wl,--no-eh-frame-hdr"});
  EXPECT_GT(frame_rows_equal_to_readelfs(program, ".eh_frame"), 1000U);
}

TEST(FrameTable, ReadsEachVersionOfDebugFrame) {
  const test::ScratchFolder folder;
  for (const char* flag : {"-Wa,--gdwarf-cie-version=1", "-Wa,--gdwarf-cie-version=3", "-Wa,--gdwarf-cie-version=4"}) {
    const std::string program = test::build_workload(folder, "shares.c", {"-fno-asynchronous-unwind-tables", flag});
    EXPECT_GT(frame_rows_equal_to_readelfs(program, ".debug_frame"), 5U) << flag;
  }
  const std::string program = test::build_workload(
      folder, "shares.c", {"-fno-asynchronous-unwind-tables", "-gdwarf64", "-fno-dwarf2-cfi-asm", "-gz"});
  EXPECT_GT(frame_rows_equal_to_readelfs(program, ".debug_frame"), 5U);
}

TEST(FrameTable, ReadsAarch64) {
  SKIP_WITHOUT_PROGRAM("aarch64-linux-gnu-as");
  const test::ScratchFolder folder;
  test::output_of(
      {"aarch64-linux-gnu-as", test::source_path("tests/code/unwind/fixtures/aarch64.s"), "-o", folder / "a.o"});
  test::output_of({"aarch64-linux-gnu-ld", "-shared", "--eh-frame-hdr", folder / "a.o", "-o", folder / "a.so"});
  EXPECT_GT(frame_rows_equal_to_readelfs(folder / "a.so", ".eh_frame"), 5U);
}

/// A .debug_frame for one function at [0x1000, 0x1100) whose CFA starts as r7 + 8.
ByteBuffer debug_frame_with(const ByteBuffer& instructions) {
  ByteBuffer bytes = {12, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 1, 0, 1, 0x78, 16, 0x0c, 7, 8};
  ByteWriter writer(bytes);
  writer.u32(static_cast<uint32_t>(20 + instructions.size()));
  writer.u32(0);
  writer.u64(0x1000);
  writer.u64(0x100);
  writer.bytes(instructions);
  return bytes;
}

bool has_frame_rules(Bytes section) {
  return FrameTable({FrameFormat::debug_frame, {}, section}).rules_at(LinkAddress{0x1080}).has_value();
}

TEST(FrameTable, GivesNoRulesFromDamagedEntries) {
  const ByteBuffer whole = debug_frame_with({0x41, 0x0e, 16});
  EXPECT_TRUE(has_frame_rules(whole));
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(has_frame_rules(Bytes(whole).first(size))) << size;
  }
  EXPECT_FALSE(has_frame_rules(debug_frame_with({0x0b}))) << "a state that was not remembered";
  EXPECT_FALSE(has_frame_rules(debug_frame_with(ByteBuffer(100, 0x0a)))) << "too many states";
  EXPECT_FALSE(has_frame_rules(debug_frame_with({0x0f, 100}))) << "an expression past the end";
  EXPECT_FALSE(has_frame_rules(debug_frame_with({0x3f, 0}))) << "an unknown instruction";
}

}  // namespace
}  // namespace scorch::cfi
