#include <gmock/gmock.h>
#include <zstd.h>

#include "perf/file/foreign_file.h"
#include "perf/file/layout.h"
#include "perf/file/read_back.h"
#include "support/paths.h"
#include "support/seeded_property.h"

namespace scorch::test {
namespace {

using perfdata::Reader;
using records::RecordType;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Damaged : public testing::Test {
 protected:
  static constexpr size_t count = 40;

  size_t size_of(size_t sample) const { return records::RecordView(file.data() + samples[sample]).size(); }
  static std::vector<uint64_t> ips_without(size_t sample) {
    std::vector<uint64_t> ips = ips_up_to(count);
    std::erase(ips, first_ip + sample);
    return ips;
  }

  ByteBuffer file = numbered_samples(count).bytes();
  std::vector<size_t> samples = offsets_of(RecordType::sample, file);
};

TEST_F(Damaged, ACutAnywhereKeepsEveryWholeRecordAndWarns) {
  for (size_t size = 0; size < file.size(); size += 3) {
    SCOPED_TRACE(size);
    size_t whole = 0;
    while (whole < count && samples[whole] + size_of(whole) <= size) {
      ++whole;
    }
    const ByteBuffer cut(file.data(), file.data() + size);
    if (whole == 0) {
      ASSERT_NE(reading_error(Reader::from_bytes(cut)), "no error");
      continue;
    }
    const ReadBack all = read_back(cut);
    ASSERT_EQ(all.ips, ips_up_to(whole));
    ASSERT_THAT(all.warnings, Contains(HasSubstr("cut")));
  }
}

TEST_F(Damaged, ADataSizeOfZeroMeansReadToTheEnd) {
  file = without_seal(file);
  store_unaligned<uint64_t>(file.data() + 48, 0);
  file.resize(samples.back() + size_of(count - 1));
  const ReadBack all = read_back(file);
  EXPECT_EQ(all.ips, ips_up_to(count));
  EXPECT_THAT(all.warnings, ElementsAre(HasSubstr("never finished")));
}

TEST_F(Damaged, ADataSizeThatIsTooSmallLosesNoSample) {
  file = without_seal(file);
  store_unaligned<uint64_t>(file.data() + 48, samples[3] - load_unaligned<uint64_t>(file.data() + 40));
  const ReadBack all = read_back(file);
  EXPECT_EQ(all.ips, ips_up_to(count));
  EXPECT_THAT(all.warnings, Contains(HasSubstr("damaged")));
}

TEST_F(Damaged, StrayTextIsReportedInEveryLayout) {
  for (const perfdata::WriterOptions options : {perfdata::WriterOptions{0, false}, {0, true}, {3, true}}) {
    file = numbered_samples(count).bytes(options);
    ByteWriter(file).bytes(as_bytes("[ perf record: Woken up ]\n"));
    const ReadBack all = read_back(file);
    EXPECT_EQ(all.ips, ips_up_to(count));
    EXPECT_THAT(all.warnings, ElementsAre(testing::AllOf(HasSubstr("26 "), HasSubstr("stray"))));
  }
}

TEST_F(Damaged, AnyWrongSizeCostsThatSampleAlone) {
  // Among these are the sizes that end exactly at a later record.
  for (uint16_t size = 0; size < 1200; size += 4) {
    if (size == size_of(10)) continue;
    SCOPED_TRACE(size);
    ByteBuffer broken = file;
    store_unaligned(broken.data() + samples[10] + 6, size);
    const ReadBack all = read_back(broken);
    ASSERT_EQ(all.ips, ips_without(10));
    ASSERT_THAT(
        all.warnings,
        ElementsAre(HasSubstr(fmt::format("skipped {} damaged bytes at offset {:#x}", size_of(10), samples[10]))));
  }
}

TEST_F(Damaged, AMappingThatSwallowsASampleGivesItBack) {
  const size_t mmap = offsets_of(RecordType::mmap2, file).at(0);
  store_unaligned(file.data() + mmap + 6, static_cast<uint16_t>(samples[1] - mmap));
  const ReadBack all = read_back(file);
  EXPECT_EQ(all.ips, ips_up_to(count));
  EXPECT_EQ(all.skipped.damaged_bytes, samples[0] - mmap);
}

TEST_F(Damaged, GarbageBetweenRecordsCostsNothing) {
  const ByteBuffer pipe = numbered_samples(count).bytes({0, true});
  const std::vector<size_t> starts = offsets_of(RecordType::sample, pipe);
  check_seeded(60, [&] {
    const auto garbage = *rc::gen::nonEmpty(rc::gen::container<ByteBuffer>(rc::gen::inRange<uint8_t>(100, 255)));
    ByteBuffer broken = pipe;
    broken.insert(broken.begin() + starts[any_between<size_t>(0, count)], garbage.begin(), garbage.end());
    const ReadBack all = read_back(broken);
    RC_ASSERT(all.ips == ips_up_to(count));
    RC_ASSERT(all.skipped.damaged_bytes == garbage.size());
  });
}

TEST_F(Damaged, NoChangedByteAmongTheSamplesCostsAnotherSample) {
  check_seeded(500, [&] {
    const auto sample = any_between<size_t>(0, count);
    ByteBuffer broken = file;
    broken[samples[sample] + any_between<size_t>(0, size_of(sample))] = any_between<uint8_t>(0, 255);
    const std::vector<uint64_t> ips = read_back(broken).ips;
    for (const uint64_t ip : ips_without(sample)) {
      RC_ASSERT(std::ranges::count(ips, ip) > 0);
    }
  });
}

TEST_F(Damaged, ASwappedFileIsSearchedToo) {
  const ForeignFile foreign{.order = std::endian::big};
  Fields pipe = foreign.fields();
  pipe.bytes = foreign.pipe();
  const ReadBack all = read_back(pipe.text("noise", 13).add(foreign.records()).bytes);
  EXPECT_EQ(all.ips.size(), 2U);
  EXPECT_EQ(all.skipped.damaged_bytes, 13U);
}

TEST_F(Damaged, UncheckedCompressedDataIsUsedUpToTheDamageAndNoFurther) {
  const ByteBuffer packed = without_seal(numbered_samples(count, 10).bytes({}));
  const size_t third = offsets_of(RecordType::compressed, packed).at(2);
  // The record's type, and the header of its first zstd block.
  for (const size_t within : {2, 8}) {
    ByteBuffer broken = packed;
    broken[third + within] = 0xff;
    const ReadBack all = read_back(broken);
    EXPECT_EQ(all.ips, ips_up_to(20));
    EXPECT_THAT(all.warnings, Contains(HasSubstr("compressed data is damaged")));
  }
}

TEST_F(Damaged, AFileThatShrinksWhileItIsReadGivesAWarning) {
  const ScratchFolder folder;
  const std::string path = numbered_samples(40'000).write(folder / "shrinking");
  Result<Reader> reader = Reader::open(path);
  ASSERT_EQ(truncate(path.c_str(), 500'000), 0);
  const ReadBack all = read_back(std::move(reader));
  EXPECT_GT(all.ips.size(), 5000U);
  EXPECT_THAT(all.warnings, Contains(HasSubstr("shrank")));
}

TEST(Unusable, EachCauseIsNamed) {
  const ScratchFolder folder;
  EXPECT_THAT(reading_error(Reader::open(folder / "absent")), HasSubstr("absent: no such file"));
  EXPECT_THAT(reading_error(Reader::open(folder.write("empty", ""))), HasSubstr("it is empty"));
  EXPECT_THAT(reading_error(Reader::open(folder.write("text", "hello"))), HasSubstr("not a perf.data file"));
  EXPECT_THAT(reading_error(Reader::open(folder.path())), HasSubstr("directory with no recording"));
  EXPECT_THAT(reading_error(Reader::open("/dev/zero")), HasSubstr("not a perf.data file"));
  EXPECT_THAT(reading_error(Reader::from_bytes(ForeignFile().magic().u64(16).bytes)), HasSubstr("no events"));
}

TEST(Unusable, TooManyEventsAreRefused) {
  ByteBuffer pipe = ForeignFile().magic().u64(16).bytes;
  const ByteBuffer attr = ForeignFile().fields().record(64, 0, ForeignFile().attr(0)).bytes;
  for (size_t index = 0; index <= perfdata::limits::events; ++index) {
    ByteWriter(pipe).bytes(attr);
  }
  EXPECT_THAT(reading_error(Reader::from_bytes(pipe)), HasSubstr("more than 16384 events"));
}

/// A pipe that ends with a zstd frame of the given window, in which 4 bytes stand for each 128 kB of records.
ByteBuffer expanding_pipe(uint8_t window_log, size_t blocks) {
  Fields payload(std::endian::little);
  payload.u32(ZSTD_MAGICNUMBER).integer(0, 1).integer((window_log - 10) << 3, 1);
  const Fields aux_record =
      Fields(std::endian::native).record(71, 0, Fields(std::endian::native).words({~0ULL, 0, 0, 0, 0}));
  constexpr uint64_t repeated_byte_block = 1 << 1;
  payload.integer(aux_record.bytes.size() << 3, 3).add(aux_record);
  for (size_t block = 0; block < blocks; ++block) {
    payload.integer((ZSTD_BLOCKSIZE_MAX << 3) | repeated_byte_block, 3).integer(0, 1);
  }
  ByteBuffer pipe = RecordingBuilder().bytes({0, true});
  ByteWriter(pipe).bytes(Fields(std::endian::native).record(81, 0, payload).bytes);
  return pipe;
}

TEST(Unusable, ExpansionAndWindowAreBounded) {
  EXPECT_THAT(reading_error(Reader::from_bytes(expanding_pipe(20, 2000))), HasSubstr("expands more than"));
  EXPECT_THAT(reading_error(Reader::from_bytes(expanding_pipe(31, 1))), HasSubstr("too much memory"));
}

}  // namespace
}  // namespace scorch::test
