#include <elf.h>
#include <gmock/gmock.h>

#include "code/store/binary_store.h"
#include "sources/ingest/naming.h"
#include "support/programs.h"
#include "views/annotate/annotate.h"

namespace scorch::annotate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A kernel of two functions that ran 2 MB above its link address, with one sample in `spin`.
class KernelAnnotationTest : public testing::Test {
 protected:
  static constexpr uint64_t text_start = 0xffffffff81200000;

  void SetUp() override { SKIP_WITHOUT(x86_64()); }

  std::string write_kallsyms(std::string_view name, uint64_t start) const {
    return folder_.write(name, fmt::format("{:x} T _text\n{:x} T spin\n{:x} T _etext\n", start, start + 1, start + 8));
  }

  std::string write_core() const {
    const Elf64_Ehdr header{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                            .e_type = ET_CORE,
                            .e_machine = EM_X86_64,
                            .e_phoff = sizeof header,
                            .e_phentsize = sizeof(Elf64_Phdr),
                            .e_phnum = 1};
    // Far into the file, as in the real one.
    const Elf64_Phdr segment{
        .p_type = PT_LOAD, .p_offset = 1 << 17, .p_vaddr = text_start, .p_filesz = 8, .p_memsz = 8};
    ByteBuffer core(segment.p_offset);
    store_unaligned(core.data(), header);
    store_unaligned(core.data() + sizeof header, segment);
    core.insert(core.end(), {0xc3, 0xe8, 0xfa, 0xff, 0xff, 0xff, 0xeb, 0xf9});
    return folder_.write("kcore", as_text(core));
  }

  static Annotation annotated(const symbols::SymbolizerOptions& naming, const RunningKernelFiles& running) {
    store::BinaryStore binaries({.same_kernel = naming.vmlinux.empty()});
    symbols::Symbolizer symbolizer(binaries, naming);
    profile::Profile profile;
    profile.events.add({.name = "cycles", .precise = true});
    profile.modules.resize(2);
    const ModuleId kernel = profile.modules.add({.kind = ModuleKind::kernel,
                                                 .name = "[kernel.kallsyms]",
                                                 .anchor_symbol = "_text",
                                                 .anchor_address = RuntimeAddress{text_start}});
    WorkerPool pool(1);
    ingest::name_locations(profile, std::vector<CodeAddress>{{text_start + 6, kernel}}, symbolizer, pool);
    profile.entries.push_back({.weight = {1, 1}});
    return annotate_function(profile, {}, {}, binaries, symbolizer, {.running_kernel = running});
  }

  static std::vector<std::string> texts(const Annotation& annotation) {
    std::vector<std::string> all;
    for (const Instruction& one : annotation.instructions) {
      all.push_back(fmt::format("{} {}", one.weight.samples, one.text));
    }
    return all;
  }

  test::ScratchFolder folder_;
};

TEST_F(KernelAnnotationTest, ReadsKcoreOnlyWhileTheFunctionIsWhereItWas) {
  const std::string recorded = write_kallsyms("recorded", text_start);
  EXPECT_THAT(texts(annotated({.kallsyms = recorded}, {write_core(), recorded})),
              ElementsAre("0 call   0xffffffff81200000 <_text>", "1 jmp    0xffffffff81200001 <spin>"));

  const Annotation moved = annotated({.kallsyms = recorded}, {write_core(), write_kallsyms("now", text_start + 4096)});
  EXPECT_THAT(texts(moved), ElementsAre("1 "));
  EXPECT_THAT(moved.notes.at(0).text, HasSubstr("no longer where it was recorded"));
  EXPECT_THAT(moved.notes.at(1).text, HasSubstr("no source: give a vmlinux"));
  EXPECT_THAT(annotated({.kallsyms = recorded}, {folder_ / "none", recorded}).notes.at(0).text, HasSubstr("with -k"));
}

TEST_F(KernelAnnotationTest, ReadsVmlinuxAtItsLinkAddresses) {
  const std::string source = folder_.write("kernel.s",
                                           ".globl _text\n.type _text,@function\n_text: ret\n.size _text,1\n"
                                           ".type spin,@function\nspin: call _text\njmp spin\n.size spin,7\n");
  test::output_of({"as", "-g", source, "-o", folder_ / "kernel.o"});
  test::output_of({"ld", "-Ttext=0xffffffff81000000", "-e_text", folder_ / "kernel.o", "-o", folder_ / "vmlinux"});
  const Annotation annotation = annotated({.vmlinux = folder_ / "vmlinux"}, {});
  ASSERT_THAT(texts(annotation),
              ElementsAre("0 call   0xffffffff81000000 <_text>", "1 jmp    0xffffffff81000001 <spin>"));
  EXPECT_EQ(annotation.lines[annotation.instructions[1].lines.at(0)].number, 7);
  EXPECT_TRUE(annotation.notes.empty());
}

}  // namespace
}  // namespace scorch::annotate
