#include "code/unwind/walk_test.h"

#include <algorithm>
#include <random>

#include "base/text.h"
#include "support/results.h"
#include "support/seeds.h"

namespace scorch::unwind {

void WalkTest::SetUp() {
  SKIP_WITHOUT_PROGRAM("x86_64-linux-gnu-as");
  SKIP_WITHOUT_PROGRAM("aarch64-linux-gnu-as");
  SKIP_WITHOUT_PROGRAM("ld.lld");
}

void WalkTest::load(const std::string& architecture, const std::string& variant) {
  const test::ScratchFolder folder;
  const std::string library = folder / "fixture.so";
  const std::string source = test::source_path("tests/code/unwind/fixtures/" + architecture + variant + ".s");
  test::output_of({architecture + "-linux-gnu-as", source, "-o", folder / "fixture.o"});
  test::output_of({"ld.lld", "-shared", "--eh-frame-hdr", folder / "fixture.o", "-o", library});

  const std::string bytes = test::must(read_file(library));
  sample_.binary.assign(bytes.begin(), bytes.end());
  file_ = test::must(elf::ElfFile::from_bytes(sample_.binary, library));
  process_ = std::make_unique<FlatProcess>(*file_);

  // This one reads both architectures, and loads no plugins.
  const std::string symbols = test::output_of({"aarch64-linux-gnu-nm", "--defined-only", library});
  for (const std::string_view line : split(trimmed(symbols), '\n')) {
    const std::vector<std::string_view> fields = split(line, ' ');
    const auto offset = file_->file_offset(LinkAddress{parse_integer<uint64_t>(fields.at(0), 16).value()});
    if (offset && fields.at(2)[0] != '$') labels_[std::string(fields[2])] = FlatProcess::file_start + raw(*offset);
  }
}

uint64_t WalkTest::at(const std::string& name) const {
  if (const elf::SectionHeader* section = file_->find_section(name)) return FlatProcess::file_start + section->offset;
  return labels_.at(name);
}

void WalkTest::set(uint8_t number, uint64_t value) {
  const auto numbers = abi_of(file_->architecture())->sampled_registers;
  sample_.registers.at(std::find(numbers.begin(), numbers.end(), number) - numbers.begin()) = value;
}

void WalkTest::take_sample(uint64_t pc, const std::vector<uint64_t>& stack) {
  const Abi& abi = *abi_of(file_->architecture());
  set(abi.program_counter, pc);
  set(abi.stack_pointer, slot(0));
  const Bytes bytes = Words(std::span(stack)).bytes();
  sample_.stack.assign(bytes.begin(), bytes.end());
  if (sample_.stack.size() <= UINT16_MAX) test::keep_as_seed("fuzz_unwinder", as_text(sample_.to_bytes()));
}

std::string WalkTest::walk_blocked(uint64_t pc, const std::vector<uint64_t>& stack) {
  take_sample(pc, stack);
  const Abi& abi = *abi_of(file_->architecture());
  std::vector<uint64_t> frames;
  const StackEnd ending = walk_blocked_stack(abi, slot(0), pc, sample_.stack, *process_, cache_, frames);
  return describe(frames, ending);
}

std::string WalkTest::walk(uint64_t pc, const std::vector<uint64_t>& stack) {
  take_sample(pc, stack);
  const Abi& abi = *abi_of(file_->architecture());
  std::vector<uint64_t> frames;
  const StackEnd ending = walk_stack(abi, sample_.sampled_registers(), sample_.stack, *process_, cache_, frames);
  EXPECT_EQ(frames.at(0), pc);
  return describe(frames, ending);
}

std::string WalkTest::describe(const std::vector<uint64_t>& frames, StackEnd ending) const {
  std::string text;
  for (size_t index = 1; index < frames.size(); ++index) {
    text += name_of(frames[index]) + " ";
  }
  return text + (ending == StackEnd::root ? "root" : ending == StackEnd::no_unwind_rule ? "lost" : "stack_too_short");
}

void WalkTest::expect_sound_after_damage() const {
  std::mt19937 random(1);
  const ByteBuffer whole = sample_.to_bytes();
  for (int round = 0; round < 500; ++round) {
    ByteBuffer damaged = whole;
    for (int change = 0; change < 12; ++change) {
      damaged[random() % damaged.size()] = static_cast<uint8_t>(random());
    }
    ASSERT_TRUE(FlatSample::from_bytes(damaged).walks_soundly()) << "round " << round;
  }
}

std::string WalkTest::name_of(uint64_t address) const {
  if (address == jit) return "jit";
  for (const uint64_t past : {0U, 1U}) {
    for (const auto& [name, value] : labels_) {
      if (value + past == address) return past == 0 ? name : name + "+1";
    }
  }
  return fmt::format("{:#x}", address);
}

}  // namespace scorch::unwind
