#include "code/symbols/go_table.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "naming_fixture.h"
#include "support/results.h"
#include "support/seeds.h"

namespace scorch::symbols {
namespace {

struct GoBuild {
  const char* name;
  test::Arguments flags;
  /// A program that the build needs apart from go.
  const char* linker = "go";
  const char* strip = "strip";
};

class StrippedGo : public testing::TestWithParam<GoBuild> {};

std::string frames_text(const std::vector<SourceFrame>& frames, std::string_view function) {
  std::string text;
  for (const SourceFrame& frame : frames) {
    text += fmt::format("{} {}:{}\n", frame.function.empty() ? function : frame.function, base_name(frame.file),
                        frame.line);
  }
  return text;
}

TEST_P(StrippedGo, HasTheFunctionsOfItsSymbolsAndTheFramesOfItsDwarf) {
  SKIP_WITHOUT_PROGRAM("go");
  SKIP_WITHOUT_PROGRAM("llvm-addr2line");
  SKIP_WITHOUT_PROGRAM(GetParam().linker);
  SKIP_WITHOUT_PROGRAM(GetParam().strip);
  const test::ScratchFolder folder;
  const std::string full = folder / "full";
  const std::string stripped = folder / "stripped";
  // The cache outlives the test, since compiling Go's runtime anew takes many seconds.
  test::Arguments build = {"env", "GOCACHE=" + test::build_path("go-cache"), "go", "build", "-o", full};
  build.insert(build.end(), GetParam().flags.begin(), GetParam().flags.end());
  build.push_back(test::source_path("tests/workloads/inlined.go"));
  test::output_of(build, {.folder = folder.path()});
  test::output_of({GetParam().strip, "-o", stripped, full});
  if (GetParam().flags.empty()) test::keep_as_seed("fuzz_go_table", test::must(read_file(stripped)));

  const auto file = test::must(elf::ElfFile::open(test::must(open_regular_file(stripped)), stripped));
  const std::optional<GoTable> table = GoTable::find(*file);
  ASSERT_TRUE(table.has_value());
  const auto listed = test::symbols_by_nm(full);
  for (const char* name : {"main.main", "main.outer", "runtime.mallocgc", "runtime.main"}) {
    const Symbol symbol = table->function_at(listed.at(name).address + 1).value_or(Symbol());
    EXPECT_EQ(symbol.name, name);
    EXPECT_EQ(symbol.start, listed.at(name).address) << name;
    EXPECT_EQ(symbol.size, listed.at(name).size) << name;
  }
  EXPECT_FALSE(table->function_at(listed.at("runtime.buildVersion").address).has_value());

  // LLVM reads the same frames from the DWARF of the program before it was stripped.
  const test::ListedSymbol outer = listed.at("main.outer");
  test::Arguments addr2line = {"llvm-addr2line", "--functions", "--inlines", "--basenames", "-e", full};
  std::string ours;
  for (uint64_t address = outer.address; address < outer.address + outer.size; ++address) {
    addr2line.push_back(fmt::format("{:#x}", address));
    std::vector<SourceFrame> frames;
    table->append_source(address, frames);
    ours += frames_text(frames, "main.outer");
  }
  const std::string listing = test::output_of(addr2line);
  const std::vector<std::string_view> lines = split(listing, '\n');
  std::string theirs;
  for (size_t index = 0; index + 1 < lines.size(); index += 2) {
    theirs += fmt::format("{} {}\n", lines[index], lines[index + 1]);
  }
  EXPECT_EQ(ours, theirs);
  EXPECT_THAT(ours,
              testing::HasSubstr("main.inner inlined.go:6\nmain.middle inlined.go:8\nmain.outer inlined.go:13\n"));
}

INSTANTIATE_TEST_SUITE_P(
    Builds, StrippedGo,
    testing::Values(
        GoBuild{"plain", {}}, GoBuild{"by_llvm_strip", {}, "go", "llvm-strip"}, GoBuild{"pie", {"-buildmode=pie"}},
        GoBuild{"external", {"-ldflags=-linkmode=external"}},
        GoBuild{"pie_by_lld", {"-buildmode=pie", "-ldflags=-linkmode=external -extldflags=-fuse-ld=lld"}, "ld.lld"}),
    [](const auto& build) { return build.param.name; });

}  // namespace
}  // namespace scorch::symbols
