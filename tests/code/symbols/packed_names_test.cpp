#include "code/symbols/packed_names.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "base/text.h"
#include "naming_fixture.h"
#include "support/seeds.h"

namespace scorch::symbols {
namespace {

/// All that a report can learn about an address.
std::string describe_address(const ModuleNames& names, const CodeAddress& address) {
  const std::optional<Symbol> symbol = names.symbol_at(address);
  const Symbol bounds = symbol.value_or(Symbol());
  std::string text = fmt::format("{} {:x}+{:x} at {:x}", shown_name(symbol), bounds.start, bounds.size,
                                 raw(names.link_address(address)));
  std::vector<SourceFrame> frames;
  names.append_source(address, frames);
  for (const SourceFrame& frame : frames) {
    text += fmt::format(" [{} {}:{}]", frame.function, frame.file, frame.line);
  }
  return text;
}

/// A reading of packed names on a machine that did not make the recording.
struct ElsewhereReading {
  explicit ElsewhereReading(Bytes packed)
      : binaries({.same_machine = false, .same_kernel = false}),
        symbolizer(binaries, {.same_kernel = false, .packed_names = packed}) {}

  store::BinaryStore binaries;
  Symbolizer symbolizer;
};

class PackedProgram : public testing::Test {
 protected:
  void SetUp() override {
    program_ = test::module_by_build_id(test::build_workload(folder_, "named.c"));
    listed_ = test::symbols_by_nm(program_.path);
    modules_.add({.kind = ModuleKind::unknown});
  }

  void add_addresses(const Module& module, uint64_t first, uint64_t count) {
    const ModuleId id = modules_.add(module);
    for (uint64_t offset = first; offset < first + count; ++offset) {
      addresses_.push_back({.offset = offset, .module = id});
    }
  }

  ByteBuffer pack(const SymbolizerOptions& options = {}, unsigned threads = 3) {
    store::BinaryStore binaries;
    Symbolizer symbolizer(binaries, options);
    WorkerPool pool(threads);
    ByteBuffer packed = pack_names(symbolizer, modules_, addresses_, pool);
    test::keep_as_seed("fuzz_packed_names", as_text(packed));
    expected_ = describe_all(symbolizer);
    return packed;
  }

  std::vector<std::string> describe_all(Symbolizer& symbolizer) const {
    std::vector<std::string> lines;
    for (const CodeAddress& address : addresses_) {
      const ModuleNames& names = symbolizer.names_for(modules_[address.module]);
      lines.push_back(describe_address(names, address) + names.problem());
    }
    return lines;
  }

  uint64_t offset_of(const std::string& name) {
    return test::offset_by_readelf(program_.path, listed_.at(name).address);
  }

  test::ScratchFolder folder_;
  Module program_;
  std::map<std::string, test::ListedSymbol> listed_;
  Modules modules_;
  std::vector<CodeAddress> addresses_;
  std::vector<std::string> expected_;
};

TEST_F(PackedProgram, AnswersAsTheFilesDidAfterTheyAreGone) {
  add_addresses(program_, offset_of("_init"), listed_.at("_fini").address - listed_.at("_init").address + 32);
  test::output_of({"strip", program_.path, "-o", folder_ / "stripped"});
  add_addresses(test::module_by_build_id(folder_ / "stripped"), offset_of("local_function"), 64);
  add_addresses({.kind = ModuleKind::vdso, .path = "[vdso]", .name = "[vdso]"}, 0x800, 0x400);
  add_addresses(
      {.kind = ModuleKind::kernel, .anchor_symbol = "_text", .anchor_address = RuntimeAddress{UINT64_MAX - 99}},
      UINT64_MAX - 110, 100);
  const SymbolizerOptions options{.kallsyms = folder_.write("kallsyms", "1000 T _text\n1010 T idle\n1030 T _etext\n")};
  const ByteBuffer packed = pack(options);
  EXPECT_EQ(packed, pack(options, 1));
  for (const char* part : {"[inlined_step ", "strlen@plt", "idle", "it is stripped"}) {
    EXPECT_THAT(expected_, testing::Contains(testing::HasSubstr(part)));
  }

  std::filesystem::remove_all(folder_.path());
  ElsewhereReading reading(packed);
  EXPECT_EQ(describe_all(reading.symbolizer), expected_);
  EXPECT_THAT(reading.symbolizer.warnings(), testing::IsEmpty());
  WorkerPool pool(2);
  EXPECT_EQ(pack_names(reading.symbolizer, modules_, addresses_, pool), packed);
}

TEST_F(PackedProgram, ModulesMatchByIdentity) {
  const CodeAddress address{.offset = offset_of("main")};
  program_.inode = {.major = 8, .number = 77};
  add_addresses(program_, address.offset, 1);
  const ByteBuffer packed = pack();
  std::filesystem::remove(program_.path);
  const auto name_with = [&](const BuildId& build_id, const Inode& inode) {
    const Module module{.kind = ModuleKind::file, .path = program_.path, .build_id = build_id, .inode = inode};
    return shown_name(ElsewhereReading(packed).symbolizer.names_for(module).symbol_at(address));
  };
  EXPECT_EQ(name_with(program_.build_id, {}), "main");
  EXPECT_EQ(name_with({}, program_.inode), "main");
  EXPECT_EQ(name_with(BuildId(as_bytes("other")), program_.inode), "?");
  EXPECT_EQ(name_with({}, {.major = 8, .number = 78}), "?");
}

TEST_F(PackedProgram, FilesFillInWhatWasNotPacked) {
  const CodeAddress packed_address{.offset = offset_of("local_function")};
  add_addresses(program_, packed_address.offset, 1);
  std::filesystem::copy_file(program_.path, folder_ / "whole");
  test::output_of({"strip", program_.path});
  const ByteBuffer packed = pack();
  std::filesystem::rename(folder_ / "whole", program_.path);

  ElsewhereReading reading(packed);
  const ModuleNames& names = reading.symbolizer.names_for(program_);
  EXPECT_THAT(describe_address(names, packed_address),
              testing::AllOf(testing::StartsWith("local_function"), testing::HasSubstr("named.c")));
  EXPECT_EQ(shown_name(names.symbol_at({.offset = offset_of("main")})), "main");
  EXPECT_EQ(names.problem(), "");
}

TEST_F(PackedProgram, DamageIsReportedAndHarmless) {
  const CodeAddress address{.offset = offset_of("local_function")};
  add_addresses(program_, address.offset, 64);
  const ByteBuffer packed = pack();
  for (size_t size = 1; size < packed.size(); size += 7) {
    ElsewhereReading reading(Bytes(packed).first(size));
    EXPECT_EQ(shown_name(reading.symbolizer.names_for(program_).symbol_at(address)), "local_function");
    EXPECT_THAT(reading.symbolizer.warnings(), testing::SizeIs(1));
  }

  std::filesystem::remove(program_.path);
  std::mt19937 random(1);
  size_t noticed = 0;
  for (int round = 0; round < 300; ++round) {
    ByteBuffer damaged = packed;
    damaged[random() % damaged.size()] = static_cast<uint8_t>(random());
    ElsewhereReading reading(damaged);
    describe_all(reading.symbolizer);
    noticed += reading.symbolizer.warnings().size();
  }
  EXPECT_GT(noticed, 50U);

  ByteBuffer newer = packed;
  newer[packed::magic.size()] = 2;
  EXPECT_THAT(ElsewhereReading(newer).symbolizer.warnings(), testing::ElementsAre(testing::HasSubstr("newer scorch")));
}

/// A jitdump file in which functions take turns at one address.
ByteBuffer jitdump_of_turns(uint64_t address, const std::vector<std::pair<Timestamp, std::string>>& turns) {
  ByteBuffer dump;
  ByteWriter writer(dump);
  const auto pid = static_cast<uint32_t>(getpid());
  writer.write(std::array<uint32_t, 6>{0x4A695444, 1, 40, 62, 0, pid});
  writer.zeros(16);
  for (const auto& [time, name] : turns) {
    writer.write(std::array<uint32_t, 2>{0, static_cast<uint32_t>(56 + name.size() + 1 + 16)});
    writer.u64(time);
    writer.write(std::array<uint32_t, 2>{pid, pid});
    writer.write(std::array<uint64_t, 4>{address, address, 16, time});
    writer.c_string(name);
    writer.zeros(16);
  }
  return dump;
}

TEST(PackedJitCode, KeepsFunctionsThatTookTurnsApart) {
  constexpr uint64_t address = 0x7000;
  const test::ScratchFolder folder;
  const ByteBuffer dump = jitdump_of_turns(address, {{100, "early"}, {200, "unsampled"}, {300, "late"}});
  const Module module{.kind = ModuleKind::jit,
                      .pid = getpid(),
                      .jitdump_path = folder.write(fmt::format("jit-{}.dump", getpid()), as_text(dump))};
  Modules modules;
  const ModuleId id = modules.add(module);
  const auto sampled_at = [&](Symbolizer& symbolizer, Timestamp time) {
    return CodeAddress{address, id, symbolizer.names_for(module).generation_at(RuntimeAddress{address}, time)};
  };

  store::BinaryStore binaries;
  Symbolizer symbolizer(binaries, {});
  WorkerPool pool(1);
  const std::array addresses = {sampled_at(symbolizer, 150), sampled_at(symbolizer, 300)};
  const ByteBuffer packed = pack_names(symbolizer, modules, addresses, pool);
  std::filesystem::remove(module.jitdump_path);

  ElsewhereReading reading(packed);
  const ModuleNames& names = reading.symbolizer.names_for(module);
  EXPECT_EQ(shown_name(names.symbol_at(sampled_at(reading.symbolizer, 150))), "early");
  EXPECT_EQ(shown_name(names.symbol_at(sampled_at(reading.symbolizer, 300))), "late");
  Module later_process = module;
  later_process.process_start = 500;
  EXPECT_EQ(shown_name(reading.symbolizer.names_for(later_process).symbol_at(addresses[0])), "?");
}

// The example in docs/internals/packed-names.md. Every later release must read it.
TEST(PackedFormat, Version1IsReadAsDocumented) {
  using std::string_view_literals::operator""sv;
  constexpr std::string_view bytes =
      "SCNM\1"
      "\3\4\3\4"
      "\13mainm.cstep"
      "\66\13"
      "\21\2\4/app\1\xab\0\0\0\0\x7f\0\0\0\0"
      "\3\x90\x20\4"
      "\2\0\0"
      "\3\x80\x20\0"
      "\2\2\1"
      "\2\x10\x40"
      "\2\1\1"
      "\4\0\1\1\1"
      "\3\2\0\1"
      "\2\1\4"
      "\2\x0c\3"sv;
  ElsewhereReading reading(as_bytes(bytes));
  const ModuleNames& names =
      reading.symbolizer.names_for({.kind = ModuleKind::file, .path = "/app", .build_id = BuildId(as_bytes("\xab"))});
  EXPECT_EQ(describe_address(names, {.offset = 0x1010}), "main 1000+40 at 2010 [ m.c:12]");
  EXPECT_EQ(describe_address(names, {.offset = 0x1014}), "main 1000+40 at 2014 [step m.c:3] [ m.c:12]");
}

TEST(PackedFormat, AModuleWithUnknownValuesCostsOnlyItsOwnNames) {
  // One address, 0x10, in the function "main" that spans 0x10 to 0x18.
  const auto module = [](uint8_t kind, uint8_t name, uint8_t symbol_step) {
    return ByteBuffer{7, 15,   kind, 2, '/', name, 1, 0xab,        0, 0, 0, 0, 0x7f, 0, 0, 0, 0,  // identity
                      1, 0x10, 1,    0, 1,   0,    1, symbol_step, 2, 0, 8, 2, 1,    1};
  };
  ByteBuffer modules;
  for (const ByteBuffer& packed : {module(200, 'a', 2), module(2, 'b', 200), module(2, 'c', 2)}) {
    ByteWriter(modules).bytes(packed);
  }
  ByteBuffer bytes = {'S', 'C', 'N', 'M', 1, 1, 4, 4, 'm', 'a', 'i', 'n'};
  ByteWriter(bytes).counted_bytes(modules);

  ElsewhereReading reading(bytes);
  const auto name_in = [&](const std::string& path) {
    const Module file{.kind = ModuleKind::file, .path = path, .build_id = BuildId(as_bytes("\xab"))};
    return reading.symbolizer.names_for(file).symbol_at({.offset = 0x10}).value_or(Symbol()).name;
  };
  EXPECT_EQ(name_in("/a"), "");
  EXPECT_EQ(name_in("/b"), "");
  EXPECT_EQ(name_in("/c"), "main");
  EXPECT_THAT(reading.symbolizer.warnings(), testing::ElementsAre(testing::ContainsRegex("newer scorch.* /a"),
                                                                  testing::ContainsRegex("newer scorch.* /b")));
}

}  // namespace
}  // namespace scorch::symbols
