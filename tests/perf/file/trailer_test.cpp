#include "perf/file/trailer.h"

#include <gmock/gmock.h>

#include "perf/file/foreign_file.h"
#include "perf/file/read_back.h"
#include "support/paths.h"

namespace scorch::test {
namespace {

class TrailerContainer : public testing::Test {
 protected:
  TrailerContainer() {
    RecordingBuilder builder = numbered_samples(5);
    start = builder.bytes().size();
    builder.trailer = perfdata::Trailer{.names = names};
    file = builder.bytes();
  }

  void expect_ignored(const std::string& reason) const {
    const ReadBack all = read_back(file);
    EXPECT_EQ(all.ips, ips_up_to(5));
    EXPECT_FALSE(all.header.trailer);
    EXPECT_THAT(all.warnings, testing::Contains(testing::HasSubstr(reason)));
  }

  const ByteBuffer names{1, 2, 3, 4, 5, 6, 7};
  ByteBuffer file;
  size_t start = 0;
};

TEST_F(TrailerContainer, Version1StaysReadable) {
  const ReadBack all = read_back_file(source_path("tests/fixtures/reader/trailer_version1.data"));
  EXPECT_EQ(all.ips, ips_up_to(12));
  const perfdata::Trailer& trailer = all.header.trailer.value();
  EXPECT_EQ(as_text(trailer.names), "names");
  EXPECT_EQ(trailer.notes.target_cpu_time, 123456789U);
  EXPECT_EQ(trailer.notes.shortened_stacks, 42U);
  EXPECT_EQ(trailer.notes.stack_size, 8192U);
}

TEST_F(TrailerContainer, NoChangedByteGivesWrongNamesOrCostsSamples) {
  for (size_t at = start; at < file.size(); ++at) {
    ByteBuffer broken = file;
    broken[at] ^= 0x41;
    const ReadBack all = read_back(broken);
    EXPECT_EQ(all.ips, ips_up_to(5));
    EXPECT_TRUE(all.header.trailer ? all.header.trailer->names == names : !all.warnings.empty()) << at - start;
  }
}

TEST_F(TrailerContainer, ACutOneIsReported) {
  file.resize(start + 30);
  expect_ignored("names is cut short");
}

TEST_F(TrailerContainer, ANewerOneIsReported) {
  store_unaligned<uint32_t>(file.data() + start + 8, 0x202);
  expect_ignored("version 514");
}

TEST_F(TrailerContainer, ItLiesBeforeTheEndOfTheLastSection) {
  // Perfetto's importer refuses a file that goes on after its last section.
  const auto header = load_unaligned<perfdata::FileHeader>(file.data());
  ByteCursor table(Bytes(file).subspan(header.data.end()));
  uint64_t end = 0;
  for (uint32_t bit = 0; bit < perfdata::FileHeader::feature_bits; ++bit) {
    if (header.has(perfdata::Feature{bit})) end = std::max(end, table.read<perfdata::Section>().end());
  }
  EXPECT_EQ(end, file.size());
}

TEST_F(TrailerContainer, StrayTextDoesNotHideIt) {
  ByteWriter(file).bytes(as_bytes("a line of text\n"));
  EXPECT_EQ(read_back(file).header.trailer.value().names, names);
}

TEST_F(TrailerContainer, UnknownSectionsAndFieldsAreSkipped) {
  Fields sections(std::endian::native);
  sections.u32(99).u64(3).text("new", 3);
  sections.u32(2).u64(33).u64(1).u64(2).u32(3).integer(0, 1).u32(0).u64(4);
  sections.u32(1).u64(2).text("ab", 2);
  const perfdata::Trailer trailer = must(perfdata::decode_trailer_sections(sections.bytes));
  EXPECT_EQ(as_text(trailer.names), "ab");
  EXPECT_EQ(trailer.notes.stack_size, 3U);
}

}  // namespace
}  // namespace scorch::test
