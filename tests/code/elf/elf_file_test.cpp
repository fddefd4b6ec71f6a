#include "code/elf/elf_file.h"

#include <gmock/gmock.h>

#include <random>

#include "base/parallel.h"
#include "support/binaries.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::elf {
namespace {

Result<std::unique_ptr<ElfFile>> elf_of_text(std::string_view image) {
  return ElfFile::from_bytes(ByteBuffer(image.begin(), image.end()), "image");
}

class NamedElf : public testing::Test {
 protected:
  static std::unique_ptr<ElfFile> open(const std::string& path) {
    return test::must(ElfFile::open(test::must(open_regular_file(path)), path));
  }
  static std::string_view text_of(const ElfFile& file, std::string_view section) {
    return as_text(file.section(section).value_or(Section()).bytes);
  }

  test::ScratchFolder folder_;
  std::string program_ = test::build_workload(folder_, "named.c", {"-no-pie"});
};

TEST_F(NamedElf, AgreesWithBinutils) {
  const auto file = open(program_);
  const auto listed = test::symbols_by_nm(program_);
  EXPECT_EQ(file->architecture(), host_architecture);
  EXPECT_EQ(file->build_id().hex(), test::build_id_by_readelf(program_).hex());
  EXPECT_EQ(raw(file->entry_point()), listed.at("_start").address);

  const LinkAddress table{listed.at("filled_table").address};
  const FileOffset offset{test::offset_by_readelf(program_, raw(table))};
  EXPECT_EQ(file->link_address(offset), table);
  EXPECT_EQ(file->file_offset(table), offset);
  EXPECT_EQ(ByteCursor(file->bytes_at(table)).u64(), 1U);
  EXPECT_TRUE(file->bytes_at(LinkAddress{listed.at("zeroed_table").address}).empty());
  EXPECT_FALSE(file->section(".bss"));
}

TEST_F(NamedElf, DecompressesSectionsOnAnyThread) {
  const auto plain = open(program_);
  const std::array sections = {".debug_info", ".debug_abbrev", ".debug_str", ".debug_line"};
  WorkerPool pool(3);
  for (const std::string codec : {"zlib", "zlib-gnu", "zstd"}) {
    test::output_of({"objcopy", "--compress-debug-sections=" + codec, program_, folder_ / codec});
    const auto file = open(folder_ / codec);
    ASSERT_LT(file->find_section(".debug_info")->size, text_of(*plain, ".debug_info").size());
    pool.for_each(12, [&](size_t index, unsigned /*worker*/) {
      const char* name = sections[index % sections.size()];
      EXPECT_TRUE(text_of(*file, name) == text_of(*plain, name)) << codec << name;
    });
  }
}

TEST_F(NamedElf, RefusesASizeThatTheCompressedBytesCannotHave) {
  test::output_of({"objcopy", "--compress-debug-sections=zlib", program_});
  const uint64_t size_field = open(program_)->find_section(".debug_info")->offset + 8;
  for (const uint64_t size : {uint64_t{5}, uint64_t{100'000}, uint64_t{1} << 50}) {
    std::string image = test::must(read_file(program_));
    std::memcpy(image.data() + size_field, &size, sizeof size);
    EXPECT_FALSE(test::must(elf_of_text(image))->section(".debug_info"));
  }
}

TEST_F(NamedElf, SurvivesDamage) {
  test::output_of({"objcopy", "--compress-debug-sections=zlib", program_});
  const std::string image = test::must(read_file(program_));
  EXPECT_EQ(test::error_of(elf_of_text("#!/bin/sh\necho hello\n")), "image is not an ELF file");
  EXPECT_EQ(test::error_of(elf_of_text(image.substr(0, 40))), "image ends inside its ELF header");

  std::mt19937 random(1);
  size_t sections_read = 0;
  for (int round = 0; round < 500; ++round) {
    std::string damaged = round % 4 == 0 ? image.substr(0, 1024 + random() % image.size()) : image;
    for (int change = 0; change < 16; ++change) {
      const size_t position = random() % 2 == 0 ? random() % 1024 : damaged.size() - 1 - random() % 1024;
      damaged[position] = static_cast<char>(random());
    }
    const auto file = elf_of_text(damaged);
    if (!file) continue;
    for (const SectionHeader& section : (*file)->headers().sections) {
      const Bytes bytes = (*file)->contents(section);
      sections_read += ByteBuffer(bytes.begin(), bytes.end()).empty() ? 0 : 1;
    }
    EXPECT_LE((*file)->bytes_at((*file)->entry_point()).size(), damaged.size());
    (*file)->section(".eh_frame");
  }
  EXPECT_GT(sections_read, 1000U);
}

}  // namespace
}  // namespace scorch::elf
