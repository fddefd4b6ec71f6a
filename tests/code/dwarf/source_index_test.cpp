#include "code/dwarf/source_index.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <numeric>
#include <random>

#include "base/parallel.h"
#include "base/text.h"
#include "code/store/binary_store.h"
#include "support/programs.h"
#include "support/results.h"
#include "support/seeds.h"

namespace scorch::dwarf {
namespace {

using test::Arguments;
using testing::HasSubstr;

/// An address's frames as "function file:line" lines. The outermost has no function.
using FramesText = std::string;

FramesText frames_text(const SourceIndex& index, uint64_t address) {
  std::vector<SourcePlace> frames;
  index.append_frames(LinkAddress{address}, frames);
  FramesText text;
  for (const SourcePlace& frame : frames) {
    text += fmt::format("{} {}:{}\n", frame.function, frame.file.empty() ? "??" : frame.file, frame.line);
  }
  return text;
}

class SourceIndexTest : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_PROGRAM("llvm-symbolizer"); }

  void run_here(const Arguments& command) const { test::output_of(command, {.folder = folder_.path()}); }

  /// `command` is a compiler and its flags, with spaces between them.
  std::string compile(std::string_view command, const std::string& name = "program") const {
    Arguments words;
    for (const std::string_view word : split(command, ' ')) {
      words.emplace_back(word);
    }
    words.insert(words.begin() + 1, {"-O2", "-g", "-o", name});
    if (words[0].ends_with("++")) {
      words.push_back(test::source_path("tests/workloads/lines_templates.cpp"));
    } else {
      words.push_back(test::source_path("tests/workloads/lines.c"));
      words.push_back(test::source_path("tests/workloads/lines_other.c"));
    }
    run_here(words);
    return folder_ / name;
  }

  const elf::ElfFile& open(const std::string& path) { return *store_.file_at(path); }

  /// Every byte's.
  std::vector<uint64_t> code_addresses(const std::string& path) {
    const elf::SectionHeader& text = *open(path).find_section(".text");
    std::vector<uint64_t> addresses(text.size);
    std::iota(addresses.begin(), addresses.end(), text.address);
    return addresses;
  }

  /// llvm-symbolizer shows a part that GCC split off a function as a call of that function from itself. In a program
  /// that is not `recursive` every such frame is one of those, and is left out.
  std::vector<FramesText> frames_from_llvm(const std::string& path, bool recursive = false) {
    Arguments command = {"llvm-symbolizer", "--no-demangle", "--inlines", "--obj=" + path};
    for (const uint64_t address : code_addresses(path)) {
      command.push_back(fmt::format("{:#x}", address));
    }
    // Two lines for each frame, "function" and "file:line:column", and a blank one after each address.
    const std::string output = test::output_of(command);
    const std::vector<std::string_view> lines = split(output, '\n');
    std::vector<FramesText> all(1);
    for (size_t at = 0; at + 2 < lines.size(); at += 2) {
      const bool outermost = lines[at + 2].empty();
      const std::string_view place = lines[at + 1].substr(0, lines[at + 1].rfind(':'));
      // Without DWARF it gives the symbol table's idea of the file, with no folder and no line.
      const bool unknown = outermost && all.back().empty() && place.ends_with(":0") && !place.starts_with('/');
      const bool repeats = !recursive && !outermost && !all.back().empty() && lines[at] == lines[at - 2];
      if (!unknown && !repeats) all.back() += fmt::format("{} {}\n", outermost ? "" : lines[at], place);
      if (!outermost) continue;
      all.emplace_back();
      ++at;
    }
    all.pop_back();
    return all;
  }

  /// `twin` has the same code, with DWARF in a form that llvm-symbolizer reads.
  void expect_as_llvm(const std::string& path, const std::string& twin) {
    const std::vector<uint64_t> addresses = code_addresses(path);
    const std::vector<FramesText> expected = frames_from_llvm(twin);
    ASSERT_EQ(addresses.size(), expected.size());

    const SourceIndex index(open(path), store_);
    std::vector<FramesText> found(addresses.size());
    WorkerPool(4).for_each(found.size(), [&](size_t at, unsigned) { found[at] = frames_text(index, addresses[at]); });

    size_t deeply_inlined = 0;
    for (size_t at = 0; at < addresses.size(); ++at) {
      ASSERT_EQ(found[at], expected[at]) << "at 0x" << std::hex << addresses[at];
      if (std::count(found[at].begin(), found[at].end(), '\n') >= 3) ++deeply_inlined;
    }
    EXPECT_GT(deeply_inlined, 10U);
    EXPECT_EQ(index.problem(), "");
  }

  uint64_t address_of(const std::string& path, std::string_view symbol) const {
    const std::string table = test::output_of({"nm", path});
    const size_t end_of_address = table.find(fmt::format(" T {}\n", symbol));
    return parse_integer<uint64_t>(table.substr(end_of_address - 16, 16), 16).value();
  }

  /// For a program whose DWARF is incomplete: its lines are there, but no inlined frames. Returns the problem.
  std::string expect_lines_only(const std::string& path) {
    const SourceIndex index(open(path), store_);
    EXPECT_THAT(frames_text(index, address_of(path, "churn")), testing::ContainsRegex("workloads/lines.[ch]:[1-9]"));
    for (const uint64_t address : code_addresses(path)) {
      EXPECT_THAT(frames_text(index, address), testing::Not(HasSubstr("mix_twice ")));
    }
    return index.problem();
  }

  test::ScratchFolder folder_;
  store::BinaryStore store_;
};

class SourceIndexOfBuild : public SourceIndexTest, public testing::WithParamInterface<const char*> {};

TEST_P(SourceIndexOfBuild, EqualsLlvmSymbolizer) {
  SKIP_WITHOUT_PROGRAM(split(GetParam(), ' ')[0]);
  const std::string program = compile(GetParam());
  test::keep_as_seed("fuzz_dwarf", read_file(program).value());
  expect_as_llvm(program, program);
}

INSTANTIATE_TEST_SUITE_P(Compilers, SourceIndexOfBuild,
                         testing::Values("gcc -gdwarf-2", "gcc -gdwarf-3", "gcc -gdwarf-4", "gcc -gdwarf-5",
                                         "gcc -gdwarf64", "gcc -O0", "gcc -g1", "gcc -gz", "gcc -no-pie", "gcc -flto",
                                         "g++ -gdwarf-4", "g++ -gdwarf-5 -fdebug-types-section", "g++ -flto",
                                         "clang -gdwarf-4", "clang -gdwarf-5 -ffunction-sections", "clang -gdwarf64",
                                         "clang -flto -fuse-ld=lld", "clang++ -gdwarf-5",
                                         "clang++ -gline-tables-only"));

class SourceIndexOfSplitBuild : public SourceIndexOfBuild {};

TEST_P(SourceIndexOfSplitBuild, EqualsThatOfTheWholeBuild) {
  const std::string command = GetParam();
  SKIP_WITHOUT_PROGRAM(split(command, ' ')[0]);
  const std::string whole = compile(command, "whole");
  const std::string program = compile(command + " -gsplit-dwarf");
  expect_as_llvm(program, whole);

  // binutils packs only DWARF 4, and LLVM 14 hangs on gcc's DWARF 5.
  if (command == "gcc -gdwarf-5") return;
  run_here({"sh", "-c", "$0 -o packed.dwp *.dwo && rm *.dwo", command.starts_with("gcc") ? "dwp" : "llvm-dwp"});
  SCOPED_TRACE("from a .dwp file");
  std::filesystem::copy(program, folder_ / "packed");
  expect_as_llvm(folder_ / "packed", whole);
}

INSTANTIATE_TEST_SUITE_P(Compilers, SourceIndexOfSplitBuild,
                         testing::Values("gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4", "clang -gdwarf-5"));

class SourceIndexWithDroppedCode : public SourceIndexOfBuild {};

TEST_P(SourceIndexWithDroppedCode, EqualsThatOfABuildWithoutIt) {
  SKIP_WITHOUT_PROGRAM(split(GetParam(), ' ')[0]);
  const std::string command = GetParam() + std::string(" -ffunction-sections -Wl,--gc-sections");
  expect_as_llvm(compile(command + " -DWITH_UNUSED_FUNCTION"), compile(command, "without"));
}

INSTANTIATE_TEST_SUITE_P(Linkers, SourceIndexWithDroppedCode,
                         testing::Values("gcc -gdwarf-4", "gcc -gdwarf-5 -fuse-ld=gold", "clang -fuse-ld=lld"));

TEST_F(SourceIndexTest, ReadsRust) {
  SKIP_WITHOUT_PROGRAM("rustc");
  test::output_of({"rustc", "-O", "-g", "--crate-type=cdylib", "-Cpanic=abort", "-o", folder_ / "lines.so",
                   test::source_path("tests/workloads/lines.rs")});
  expect_as_llvm(folder_ / "lines.so", folder_ / "lines.so");
}

TEST_F(SourceIndexTest, FollowsDwzIntoItsCommonFile) {
  SKIP_WITHOUT_PROGRAM("dwz");
  const std::string plain = compile("g++", "plain");
  for (const std::string form : {"--no-import-optimize", "--dwarf-5"}) {
    const std::string program = folder_ / ("program" + form);
    std::filesystem::copy(plain, program);
    std::filesystem::copy(plain, program + ".twin");
    run_here({"dwz", form, "-m", "common" + form, program, program + ".twin"});
    expect_as_llvm(program, plain);
  }
}

TEST_F(SourceIndexTest, SaysThatDwzsCommonFileIsMissing) {
  SKIP_WITHOUT_PROGRAM("dwz");
  const std::string program = compile("gcc");
  run_here({"sh", "-c", "cp program twin && dwz -m common program twin && rm common"});
  EXPECT_THAT(expect_lines_only(program), HasSubstr("(dwz) is missing"));
}

TEST_F(SourceIndexTest, RefusesTheDwoFilesOfAnotherBuild) {
  const std::string program = compile("gcc -gsplit-dwarf");
  std::filesystem::rename(program, folder_ / "earlier");
  compile("gcc -gsplit-dwarf -O1 -DWITH_UNUSED_FUNCTION");
  std::filesystem::remove(folder_ / "program-lines_other.dwo");
  ASSERT_EQ(mkfifo((folder_ / "program-lines_other.dwo").c_str(), 0600), 0);
  EXPECT_THAT(expect_lines_only(folder_ / "earlier"), HasSubstr("lines.dwo is missing or from another build"));
}

TEST_F(SourceIndexTest, FindsWhereAFunctionIsDeclared) {
  const std::string program = compile("gcc");
  const SourceIndex index(open(program), store_);
  const SourcePlace place = index.declaration_at(LinkAddress{address_of(program, "churn") + 40}).value();
  EXPECT_EQ(place.function, "churn");
  EXPECT_EQ(place.file, test::source_path("tests/workloads/lines.c"));
  const std::string source = test::must(read_file(std::string(place.file)));
  EXPECT_THAT(std::string(split(source, '\n').at(place.line - 1)), HasSubstr("unsigned long churn("));
  EXPECT_FALSE(index.declaration_at(LinkAddress{8}));
}

TEST_F(SourceIndexTest, SurvivesDamageAndSaysSo) {
  const std::string program = compile("gcc");
  const elf::ElfFile& intact = open(program);
  const std::vector<uint64_t> addresses = code_addresses(program);
  const std::array names = {".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists", ".debug_aranges"};

  std::mt19937 random(1);
  size_t noticed = 0;
  for (size_t round = 0; round < 300; ++round) {
    ByteBuffer bytes(intact.image().begin(), intact.image().end());
    const elf::SectionHeader& section = *intact.find_section(names[round % names.size()]);
    for (int count = 0; count < 4; ++count) {
      bytes[section.offset + random() % section.size] = static_cast<uint8_t>(random());
    }
    const auto damaged = test::must(elf::ElfFile::from_bytes(std::move(bytes), program));
    const SourceIndex index(*damaged, store_);
    for (size_t at = 0; at < addresses.size(); at += 16) {
      frames_text(index, addresses[at]);
      index.declaration_at(LinkAddress{addresses[at]});
    }
    if (index.problem().find("damaged") != std::string::npos) ++noticed;
  }
  EXPECT_GT(noticed, 30U);
}

TEST_F(SourceIndexTest, OnlyARecursiveFunctionIsInlinedIntoItself) {
  run_here({"gcc", "-O2", "-g", "-o", "split", test::source_path("tests/workloads/split_function.c")});
  const std::string program = folder_ / "split";
  const SourceIndex index(open(program), store_);
  const std::vector<uint64_t> addresses = code_addresses(program);
  const std::vector<FramesText> literal = frames_from_llvm(program, true);
  size_t rejoined = 0;
  size_t recursive = 0;
  for (size_t at = 0; at < addresses.size(); ++at) {
    const FramesText found = frames_text(index, addresses[at]);
    if (literal[at].starts_with("recursive ")) {
      ++recursive;
      EXPECT_EQ(found, literal[at]);
    } else if (literal[at].starts_with("guarded ") && literal[at].ends_with("split_function.c:4\n")) {
      ++rejoined;
      EXPECT_EQ(found, literal[at].substr(0, literal[at].find('\n') + 1).substr(std::string_view("guarded").size()));
    }
  }
  EXPECT_GT(rejoined, 0U);
  EXPECT_GT(recursive, 0U);
}

}  // namespace
}  // namespace scorch::dwarf
