#include "code/symbols/kernel_names.h"

#include <gmock/gmock.h>

#include "naming_fixture.h"

namespace scorch::symbols {
namespace {

constexpr std::string_view made_up_kallsyms =
    "0000000000000000 A fixed_percpu_data\n"
    "ffffffff81000000 T _stext\n"
    "ffffffff81000000 T _text\n"
    "ffffffff81000100 T __x64_sys_getpid\n"
    "ffffffff81000100 t __do_sys_getpid\n"
    "ffffffff81000200 W schedule\n"
    "ffffffff81000300 T _etext\n"
    "ffffffff81001000 D jiffies\n"
    "ffffffff81002000 t late_init\n"
    "ffffffff81002100 B __bss_start\n"
    "ffffffffc0001080 t ext4_write\t[ext4]\n"
    "ffffffffc0001000 t ext4_read\t[ext4]\n"
    "ffffffffc0009000 t tun_poll\t[tun]";
constexpr uint64_t listed_text = 0xffffffff81000000;
/// Where KASLR had put the kernel during the recording.
constexpr uint64_t recorded_text = 0xffffffff9a000000;

class MadeUpKernel : public testing::Test {
 protected:
  static BuildId id(std::string_view text) { return BuildId(as_bytes(text)); }

  const ModuleNames& names(const Module& module) {
    names_.reset();
    sources_.reset();
    binaries_ = std::make_unique<store::BinaryStore>(search_);
    const RunningKernel running{.kallsyms_path = folder_.write("kallsyms", kallsyms_),
                                .modules_path = folder_.write("modules", "ext4 8192 1 - Live 0xffffffffc0001000\n"),
                                .build_id = [] { return id("this kernel"); },
                                .module_build_id = [](std::string_view name) { return id(name); }};
    sources_ = std::make_unique<KernelSources>(*binaries_, options_, running);
    names_ = sources_->names_for(module);
    return *names_;
  }

  std::string name_at(const Module& module, uint64_t distance) {
    return shown_name(names(module).symbol_at({.offset = raw(module.anchor_address) + distance}));
  }

  test::ScratchFolder folder_;
  std::string kallsyms_{made_up_kallsyms};
  store::SearchOptions search_;
  SymbolizerOptions options_;
  Module kernel_{.kind = ModuleKind::kernel,
                 .path = "[kernel.kallsyms]",
                 .build_id = id("this kernel"),
                 .anchor_symbol = "_text",
                 .anchor_address = RuntimeAddress{recorded_text}};
  Module ext4_{.kind = ModuleKind::kernel_module,
               .path = "/lib/modules/ext4.ko",
               .name = "[ext4]",
               .build_id = id("ext4"),
               .anchor_address = RuntimeAddress{0xffffffffc0777000}};

 private:
  std::unique_ptr<store::BinaryStore> binaries_;
  std::unique_ptr<KernelSources> sources_;
  std::unique_ptr<ModuleNames> names_;
};

TEST_F(MadeUpKernel, CopiesOfKallsymsGiveTheSameNames) {
  const auto respelled = [](char from, std::string_view to) {
    std::string text;
    for (const char letter : made_up_kallsyms.substr(made_up_kallsyms.find("ffffffff81000000 T _text"))) {
      text += letter == from ? to : std::string_view(&letter, 1);
    }
    return text;
  };
  for (const std::string& copy : {respelled('\n', "  \n"), respelled('\n', " \r\n"), respelled('\n', "\r\r\n"),
                                  respelled('\n', "\r"), respelled('\n', "\n\n  "), respelled(' ', "\t"),
                                  respelled(' ', "   "), respelled('\t', " "), "\xef\xbb\xbf" + respelled(' ', " ")}) {
    kallsyms_ = copy;
    EXPECT_EQ(name_at(kernel_, 0x200), "schedule") << copy;
    EXPECT_EQ(name_at(ext4_, 0x80), "ext4_write") << copy;
  }
  kallsyms_ = std::string("\xff\xfe") + 'f' + '\0';
  EXPECT_THAT(names(kernel_).problem(), testing::HasSubstr("is in UTF-16"));
}

TEST_F(MadeUpKernel, NamesFollowKaslr) {
  const Symbol symbol = names(kernel_).symbol_at({.offset = recorded_text + 0x2ff}).value_or(Symbol());
  EXPECT_EQ(symbol.name, "schedule");
  EXPECT_EQ(symbol.start, recorded_text + 0x200);
  EXPECT_EQ(symbol.size, 0x100U);
  EXPECT_EQ(name_at(kernel_, 0x100), "__do_sys_getpid");
  EXPECT_EQ(name_at(kernel_, 0x2010), "late_init");
  EXPECT_EQ(names(kernel_).all_symbols().size(), 4U);
  EXPECT_EQ(names(kernel_).problem(), "");
}

TEST_F(MadeUpKernel, CodeAndDataAreToldApart) {
  EXPECT_EQ(name_at(kernel_, 0x310), "?");
  EXPECT_EQ(name_at(kernel_, 0x1008), "?");
  EXPECT_EQ(name_at(kernel_, 0x3000'0000), "?");
  EXPECT_EQ(shown_name(names(kernel_).data_symbol_at({.offset = recorded_text + 0x1008})), "jiffies");
}

TEST_F(MadeUpKernel, ReadsLinesThatCrossItsBuffer) {
  kallsyms_ = "ffffffff81000000 T _text\n" + std::string(100'000, 'x') + "\n";
  for (uint64_t index = 1; index < 6000; ++index) {
    kallsyms_ += fmt::format("{:x} t function_{}\r\n", listed_text + index * 16, index);
  }
  const ModuleNames& kernel = names(kernel_);
  for (uint64_t index = 1; index < 6000; ++index) {
    ASSERT_EQ(shown_name(kernel.symbol_at({.offset = recorded_text + index * 16})), fmt::format("function_{}", index));
  }
}

TEST_F(MadeUpKernel, AnotherKernelGetsNoNames) {
  kernel_.build_id = id("another kernel");
  EXPECT_EQ(name_at(kernel_, 0x200), "?");
  EXPECT_THAT(names(kernel_).problem(), testing::HasSubstr("another kernel"));

  kernel_.build_id = {};
  EXPECT_EQ(name_at(kernel_, 0x200), "schedule");
  options_.same_kernel = false;
  EXPECT_EQ(name_at(kernel_, 0x200), "?");
  kernel_.build_id = id("this kernel");
  EXPECT_EQ(name_at(kernel_, 0x200), "schedule");
}

TEST_F(MadeUpKernel, HiddenAddressesAreExplained) {
  kallsyms_ = "0000000000000000 T _stext\n0000000000000000 T schedule\n";
  EXPECT_EQ(name_at(kernel_, 0x200), "?");
  EXPECT_THAT(names(kernel_).problem(), testing::HasSubstr("kptr_restrict"));
}

TEST_F(MadeUpKernel, ARecordingWithoutAnAnchorHasNamesOnlyUntilAReboot) {
  kernel_.anchor_address = {};
  EXPECT_EQ(name_at(kernel_, listed_text + 0x200), "schedule");
  search_.recorded_at = 1;
  EXPECT_EQ(name_at(kernel_, listed_text + 0x200), "?");
}

TEST_F(MadeUpKernel, ModulesFollowTheirLoadAddressAndBuildId) {
  EXPECT_EQ(name_at(ext4_, 0x7f), "ext4_read");
  EXPECT_EQ(name_at(ext4_, 0x80), "ext4_write");
  EXPECT_EQ(name_at(ext4_, 0x8000), "?");
  ext4_.build_id = id("rebuilt");
  EXPECT_EQ(name_at(ext4_, 0x80), "?");
}

TEST_F(MadeUpKernel, AGivenKallsymsServesAnyRecording) {
  options_.kallsyms = folder_.write("given", made_up_kallsyms);
  kallsyms_.clear();
  kernel_.build_id = ext4_.build_id = id("elsewhere");
  ext4_.anchor_address = RuntimeAddress{0xffffffffc0001000};
  EXPECT_EQ(name_at(kernel_, 0x200), "schedule");
  EXPECT_EQ(name_at(ext4_, 0x80), "ext4_write");
}

TEST_F(MadeUpKernel, PerfsCopyOfKallsymsIsFoundByBuildId) {
  kernel_.build_id = id("\xab\xcd");
  search_.symfs = folder_ / "root";
  folder_.write("root/.debug/.build-id/ab/cd/kallsyms", "ffffffff81000000 T _text\nffffffff81000200 T cached\n");
  EXPECT_EQ(name_at(kernel_, 0x200), "cached");
}

TEST_F(MadeUpKernel, VmlinuxGivesNamesAndLinesIfItsBuildIdMatches) {
  const std::string source = folder_.write("main.c", "void _text(void) {}\nint start_kernel(void) { return 1; }\n");
  const std::string vmlinux = folder_ / "vmlinux";
  test::output_of({"gcc", "-g", "-nostdlib", "-static", "-Wl,--build-id,-e,_text", source, "-o", vmlinux});
  const auto listed = test::symbols_by_nm(vmlinux);
  const uint64_t distance = listed.at("start_kernel").address - listed.at("_text").address;

  options_.vmlinux = vmlinux;
  const ModuleNames& mismatched = names(kernel_);
  EXPECT_EQ(shown_name(mismatched.symbol_at({.offset = recorded_text + distance})), "_text");
  EXPECT_THAT(mismatched.source_problem(), testing::HasSubstr("not the build"));

  kernel_.build_id = test::build_id_by_readelf(vmlinux);
  EXPECT_EQ(name_at(kernel_, distance), "start_kernel");
  options_.vmlinux.clear();
  search_.symfs = folder_.path();
  const ModuleNames& found = names(kernel_);
  const CodeAddress address{.offset = recorded_text + distance};
  EXPECT_EQ(shown_name(found.symbol_at(address)), "start_kernel");
  EXPECT_EQ(raw(found.link_address(address)), listed.at("start_kernel").address);
  std::vector<SourceFrame> frames;
  found.append_source(address, frames);
  ASSERT_EQ(frames.size(), 1U);
  EXPECT_EQ(frames[0].line, 2U);
}

TEST_F(MadeUpKernel, AModuleThatIsNotLoadedTakesNamesFromItsFile) {
  const std::string source =
      folder_.write("m.c",
                    "__attribute__((section(\".init.text\"))) int init_module(void) { return 0; }\n"
                    "int first(void) { return 1; } int second(void) { return 2; }\n");
  ext4_.path = folder_ / "ext4.ko";
  test::output_of({"gcc", "-r", "-Wl,--build-id", source, "-o", ext4_.path});
  ext4_.build_id = test::build_id_by_readelf(ext4_.path);
  EXPECT_EQ(name_at(ext4_, 0), "first");
  EXPECT_EQ(name_at(ext4_, test::symbols_by_nm(ext4_.path).at("second").address), "second");
}

TEST_F(MadeUpKernel, AnnouncedCodeCarriesItsOwnName) {
  const Module program{.kind = ModuleKind::kernel_module,
                       .anchor_symbol = "bpf_prog_1234_filter",
                       .anchor_address = RuntimeAddress{0xffffffffc0005000}};
  EXPECT_EQ(name_at(program, 0x40), "bpf_prog_1234_filter");
}

}  // namespace
}  // namespace scorch::symbols
