// simpleperf does not run here, so these sections are laid out as its record_file_format.h describes them. The tests of
// the commands read its real files from the corpus.
#include "perf/file/simpleperf.h"

#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>

#include "support/seeds.h"

namespace scorch::perfdata {
namespace {

void expect_library_and_damage_noticed(Feature feature, Bytes entry) {
  ByteBuffer section;
  ByteWriter(section).u32(static_cast<uint32_t>(entry.size()));
  ByteWriter(section).bytes(entry);
  test::keep_as_seed("fuzz_simpleperf", as_text(section));

  std::vector<SimpleperfFile> files;
  ASSERT_TRUE(decode_simpleperf_files(feature, section, files));
  ASSERT_EQ(files.size(), 1U);
  EXPECT_EQ(files[0].path, "/lib/a.so");
  EXPECT_EQ(files[0].kind, SimpleperfFile::Kind::elf);
  EXPECT_EQ(files[0].code_address, 0x5000U);
  EXPECT_EQ(files[0].code_offset, 0x4000U);
  ASSERT_EQ(files[0].symbols.size(), 1U);
  EXPECT_EQ(files[0].symbols[0].address, 0x5100U);
  EXPECT_EQ(files[0].symbols[0].size, 0x20U);
  EXPECT_EQ(files[0].symbols[0].name, "work");

  section.pop_back();
  ByteWriter(section).patch(0, static_cast<uint32_t>(entry.size() - 1));
  EXPECT_FALSE(decode_simpleperf_files(feature, section, files));
}

TEST(SimpleperfFiles, AreReadFromTheFirstForm) {
  ByteBuffer entry;
  ByteWriter writer(entry);
  writer.c_string("/lib/a.so");
  writer.u32(2);
  writer.u64(0x5000);
  writer.u32(1);
  writer.u64(0x5100);
  writer.u32(0x20);
  writer.c_string("work");
  writer.u64(0x4000);
  expect_library_and_damage_noticed(simpleperf_files_feature, entry);
}

TEST(SimpleperfFiles, AreReadFromProtocolBuffers) {
  std::string entry;
  protozero::pbf_writer file(entry);
  file.add_string(1, "/lib/a.so");
  file.add_uint32(2, 2);
  file.add_uint64(3, 0x5000);
  {
    protozero::pbf_writer symbol(file, 4);
    symbol.add_uint64(1, 0x5100);
    symbol.add_uint32(2, 0x20);
    symbol.add_string(3, "work");
  }
  protozero::pbf_writer(file, 6).add_uint64(1, 0x4000);
  expect_library_and_damage_noticed(simpleperf_files2_feature, as_bytes(entry));
}

}  // namespace
}  // namespace scorch::perfdata
