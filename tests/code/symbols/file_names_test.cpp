#include <elf.h>
#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "naming_fixture.h"
#include "support/results.h"

namespace scorch::symbols {
namespace {

using test::Arguments;
using test::output_of;
using testing::HasSubstr;

/// The addresses that objdump labels `name@plt`.
std::map<uint64_t, std::string> stubs_by_objdump(const std::string& path, const std::string& objdump = "objdump") {
  std::map<uint64_t, std::string> stubs;
  const std::string listing = test::run({objdump, "-d", "-j.plt", "-j.plt.sec", "-j.plt.got", path}).out;
  for (const std::string_view line : split(listing, '\n')) {
    // mold lists its own symbols for stubs.
    const size_t suffix = line.ends_with("@plt>:") ? line.rfind('@') : line.ends_with("$plt>:") ? line.rfind('$') : 0;
    if (suffix == 0 || line.find("*ABS*") != std::string_view::npos) continue;
    const size_t name = line.find('<') + 1;
    stubs[parse_integer<uint64_t>(line.substr(0, name - 2), 16).value_or(0)] =
        std::string(line.substr(name, suffix - name)) + "@plt";
  }
  return stubs;
}

std::vector<std::string> listed_names(const ModuleNames& names) {
  std::vector<std::string> listed;
  for (const Symbol& symbol : names.all_symbols()) {
    listed.emplace_back(symbol.name);
  }
  return listed;
}

struct LinkCase {
  const char* name;
  const char* linker;
  Arguments flags;
};

class LinkedBy : public testing::TestWithParam<LinkCase> {};

TEST_P(LinkedBy, FunctionsStubsAndVariablesAreThoseOfBinutils) {
  SKIP_WITHOUT_PROGRAM(GetParam().linker);
  const test::ScratchFolder folder;
  const std::string program = test::build_workload(folder, "named.c", GetParam().flags);
  const auto listed = test::symbols_by_nm(program);
  NamedFile file(program);

  for (const char* name : {"main", "local_function", "exported_function"}) {
    file.expect_function(listed.at(name), name);
  }
  EXPECT_EQ(file.names().problem(), "");

  const auto stubs = stubs_by_objdump(program);
  const bool is_static = std::string_view(GetParam().name) == "static";
  EXPECT_GE(stubs.size(), is_static ? 0U : 4U);
  for (const auto& [address, name] : stubs) {
    EXPECT_EQ(file.name_at(address), name);
    EXPECT_EQ(file.name_at(address + 7), name);
  }
  const std::vector<std::string> all = listed_names(file.names());
  EXPECT_THAT(all, testing::Contains("local_function").Times(1));
  EXPECT_THAT(all, testing::Contains(testing::AnyOf("chosen_at_run_time@plt", "choose_variant@plt")));
  EXPECT_THAT(all, testing::Contains("strlen@plt"));

  for (const char* name : {"filled_table", "zeroed_table"}) {
    const test::ListedSymbol variable = listed.at(name);
    const uint64_t last = test::offset_by_readelf(program, variable.address + variable.size - 1);
    EXPECT_EQ(shown_name(file.names().data_symbol_at({.offset = last})), name);
    EXPECT_EQ(shown_name(file.names().symbol_at({.offset = last})), "?");
  }
}

INSTANTIATE_TEST_SUITE_P(, LinkedBy,
                         testing::Values(LinkCase{"pie", "ld.bfd", {"-pie"}}, LinkCase{"fixed", "ld.bfd", {"-no-pie"}},
                                         LinkCase{"static", "ld.bfd", {"-static"}},
                                         LinkCase{"shared", "ld.bfd", {"-shared", "-fPIC"}},
#ifdef __x86_64__
                                         LinkCase{"ibt", "ld.bfd", {"-fcf-protection", "-Wl,-z,ibtplt"}},
#endif
                                         LinkCase{"gold", "ld.gold", {"-fuse-ld=gold"}},
                                         LinkCase{"lld", "ld.lld", {"-fuse-ld=lld"}},
                                         LinkCase{"mold", "mold", {"-fuse-ld=mold"}}),
                         [](const auto& which) { return which.param.name; });

TEST(FileNames, NamesAarch64Stubs) {
  SKIP_WITHOUT_PROGRAM("aarch64-linux-gnu-ld");
  const test::ScratchFolder folder;
  const std::string source = folder.write("calls.s",
                                          ".globl caller\n.type caller, %function\n"
                                          "caller: bl first\nbl second\nbl third\nret\n.size caller, 16\n");
  output_of({"aarch64-linux-gnu-as", source, "-o", folder / "calls.o"});
  for (const Arguments& flags : {Arguments{}, Arguments{"-z", "force-bti", "-z", "pac-plt"}}) {
    Arguments link = {"aarch64-linux-gnu-ld", "-shared", "--build-id", folder / "calls.o", "-o", folder / "calls.so"};
    link.insert(link.end(), flags.begin(), flags.end());
    output_of(link);
    NamedFile file(folder / "calls.so");
    const auto stubs = stubs_by_objdump(folder / "calls.so", "aarch64-linux-gnu-objdump");
    ASSERT_EQ(stubs.size(), 3U);
    for (const auto& [address, name] : stubs) {
      EXPECT_EQ(file.name_at(address), name);
      EXPECT_EQ(file.name_at(address + 12), name);
    }
    EXPECT_THAT(listed_names(file.names()),
                testing::UnorderedElementsAre("first@plt", "second@plt", "third@plt", "caller"));
  }
}

class StrippedProgram : public testing::Test {
 protected:
  void SetUp() override {
    program_ = test::build_workload(folder_, "named.c", {"-rdynamic"});
    listed_ = test::symbols_by_nm(program_);
    objcopy({"--only-keep-debug", "--compress-debug-sections", "named", "kept"});
    objcopy({"--strip-all", "named"});
  }

  void objcopy(Arguments arguments) {
    arguments.insert(arguments.begin(), "objcopy");
    output_of(arguments, {.folder = folder_.path()});
  }

  test::ScratchFolder folder_;
  std::string program_;
  std::map<std::string, test::ListedSymbol> listed_;
};

TEST_F(StrippedProgram, HasOneNamelessSymbolForEachFunction) {
  NamedFile file(program_);
  file.expect_function(listed_.at("exported_function"), "exported_function");
  file.expect_function(listed_.at("local_function"), "");
  file.expect_function(listed_.at("chosen_variant"), "");
  EXPECT_THAT(file.names().problem(), HasSubstr("stripped"));
}

TEST_F(StrippedProgram, NeedsNoSectionHeaders) {
  std::string image = test::must(read_file(program_));
  auto header = load_unaligned<Elf64_Ehdr>(as_bytes(image).data());
  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  std::memcpy(image.data(), &header, sizeof header);
  NamedFile file(folder_.write("bare", image));
  file.expect_function(listed_.at("exported_function"), "exported_function");
  file.expect_function(listed_.at("local_function"), "");
}

TEST_F(StrippedProgram, TakesNamesAndLinesFromItsDebugFile) {
  objcopy({"--add-gnu-debuglink=kept", "named"});
  NamedFile file(program_);
  file.expect_function(listed_.at("local_function"), "local_function");
  EXPECT_EQ(file.names().problem(), "");
  std::vector<SourceFrame> frames;
  file.names().append_source(file.code_at(listed_.at("chosen_variant").address), frames);
  ASSERT_EQ(frames.size(), 1U);
  EXPECT_EQ(base_name(frames[0].file), "named.c");
}

TEST_F(StrippedProgram, MergesMiniDebugInfoWithDynamicSymbols) {
  SKIP_WITHOUT_PROGRAM("xz");
  objcopy({"--strip-all", "--keep-symbol=local_function", "kept", "mini"});
  output_of({"xz", "-0", folder_ / "mini"});
  objcopy({"--add-section", ".gnu_debugdata=mini.xz", "named"});
  NamedFile file(program_);
  file.expect_function(listed_.at("local_function"), "local_function");
  file.expect_function(listed_.at("exported_function"), "exported_function");
}

/// Assembles a library in which each line of `labelled_blocks` is followed by 16 bytes of code.
std::string assemble_blocks(const test::ScratchFolder& folder, const std::vector<std::string>& labelled_blocks) {
  std::string source = ".text\nbase:\n";
  for (const std::string& block : labelled_blocks) {
    source += block + "\n.fill 16, 1, 0\n";
  }
  output_of(
      {"gcc", "-shared", "-nostdlib", "-Wl,--build-id", folder.write("blocks.s", source), "-o", folder / "blocks"});
  return folder / "blocks";
}

std::string sized_function(const std::string& binding, const std::string& name, int size = 16) {
  return fmt::format(".{0} {1}; .type {1}, %function; .size {1}, {2}; {1}: ", binding, name, size);
}

TEST(FileNames, ChoosesAmongAliasesAsPerfDoes) {
  const test::ScratchFolder folder;
  const std::string library =
      assemble_blocks(folder, {sized_function("weak", "weak_and_long") + sized_function("local", "__strong"),
                               sized_function("local", "local_and_long") + sized_function("globl", "__global"),
                               sized_function("globl", "__underscores") + sized_function("globl", "_one"),
                               sized_function("globl", "brief") + sized_function("globl", "much_longer"),
                               // Longer only while it is mangled.
                               sized_function("globl", "_Z1fiiiiiiiiiiii") + sized_function("globl", "_Z4fourv")});
  const uint64_t base = test::symbols_by_nm(library).at("base").address;
  NamedFile file(library);
  uint64_t address = base;
  for (const char* name : {"__strong", "__global", "_one", "much_longer", "_Z4fourv"}) {
    EXPECT_EQ(file.name_at(address + 8), name);
    address += 16;
  }
}

TEST(FileNames, SymbolsWithoutASizeLendNoName) {
  const test::ScratchFolder folder;
  const std::string library =
      assemble_blocks(folder, {sized_function("globl", "outer", 32), "inner_label:", "",
                               ".globl plain; plain:", ".globl unwound; unwound: .cfi_startproc",
                               ".cfi_endproc; .cfi_startproc", ".cfi_endproc"});
  const uint64_t base = test::symbols_by_nm(library).at("base").address;
  const auto names_of_blocks = [&] {
    NamedFile file(library);
    std::vector<std::string> names;
    for (uint64_t block = 0; block < 7; ++block) {
      names.push_back(file.name_at(base + block * 16 + 8));
    }
    return names;
  };
  EXPECT_THAT(names_of_blocks(), testing::ElementsAre("outer", "outer", "?", "plain", "unwound", "", "?"));
  output_of({"strip", library});
  EXPECT_THAT(names_of_blocks(), testing::ElementsAre("outer", "outer", "?", "?", "unwound", "", "?"));
}

TEST(FileNames, ReadsOtherWordSizesAndByteOrders) {
  SKIP_WITHOUT_PROGRAM("clang");
  SKIP_WITHOUT_PROGRAM("ld.lld");
  const test::ScratchFolder folder;
  const std::string source = folder.write("two.c", "int one(int x) { return x + 1; } int two(int x) { return x * 9; }");
  for (const std::string target : {"i386", "powerpc", "aarch64_be"}) {
    output_of({"clang", "--target=" + target + "-linux-gnu", "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld",
               "-Wl,--build-id", source, "-o", folder / target});
    NamedFile(folder / target).expect_function(test::symbols_by_nm(folder / target).at("two"), "two");
  }
}

TEST(FileNames, SaysWhyARebuiltFileGivesNoNames) {
  const test::ScratchFolder folder;
  const std::string program = test::build_workload(folder, "named.c");
  NamedFile file(program);
  const CodeAddress address = file.code_at(test::symbols_by_nm(program).at("main").address);
  test::build_workload(folder, "named.c", {"-O1"});
  EXPECT_EQ(shown_name(file.names().symbol_at(address)), "?");
  EXPECT_THAT(file.names().problem(), testing::AllOf(HasSubstr("not the build"), HasSubstr("--symfs")));
}

TEST(FileNames, SurvivesDamagedFiles) {
  const test::ScratchFolder folder;
  const std::string image = test::must(read_file(test::build_workload(folder, "named.c", {"-g0"})));
  std::mt19937 random(1);
  size_t named = 0;
  for (int round = 0; round < 300; ++round) {
    std::string damaged = image;
    for (int change = 0; change < 24; ++change) {
      // Headers and tables are at the two ends.
      const size_t distance = random() % 4096;
      damaged[random() % 2 == 0 ? distance : damaged.size() - 1 - distance] = static_cast<char>(random());
    }
    store::BinaryStore binaries;
    Symbolizer symbolizer(binaries, {});
    const ModuleNames& names = symbolizer.names_for({.kind = ModuleKind::file, .path = folder.write("bad", damaged)});
    for (const Symbol& symbol : names.all_symbols()) {
      named += names.symbol_at({.offset = symbol.start + 1}).has_value() ? 1 : 0;
      names.data_symbol_at({.offset = symbol.start});
    }
  }
  EXPECT_GT(named, 1000U);
}

}  // namespace
}  // namespace scorch::symbols
