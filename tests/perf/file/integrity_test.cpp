// What the checksums of format version 2 promise.
#include <gmock/gmock.h>
#include <zstd.h>

#include <cstring>

#include "perf/file/read_back.h"
#include "support/seeded_property.h"
#include "support/seeds.h"

namespace scorch::test {
namespace {

using perfdata::EndCause;
using perfdata::Integrity;
using perfdata::Reader;
using perfdata::WriterOptions;
using records::RecordType;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array every_layout{WriterOptions{0, false}, WriterOptions{3, false}, WriterOptions{0, true},
                                  WriterOptions{3, true}};

/// All that a report is made from.
bool says_the_same(const ReadBack& one, const ReadBack& other) {
  const auto same_event = [](const records::Event& a, const records::Event& b) {
    return a.name == b.name && a.ids == b.ids && std::memcmp(&a.attr, &b.attr, sizeof a.attr) == 0;
  };
  const auto names = [](const ReadBack& all) { return all.header.trailer ? all.header.trailer->names : ByteBuffer(); };
  return one.records == other.records && one.header.features.sections == other.header.features.sections &&
         names(one) == names(other) &&
         std::ranges::equal(one.header.events.all(), other.header.events.all(), same_event);
}

/// The frames that zstd itself finds in the compressed records, as their numbers of samples.
std::vector<size_t> samples_by_frame(Bytes file) {
  ByteBuffer stream;
  for (const size_t offset : offsets_of(RecordType::compressed, file)) {
    ByteWriter(stream).bytes(records::RecordView(file.data() + offset).body());
  }
  std::vector<size_t> counts;
  ByteBuffer plain(4 << 20);
  for (Bytes rest = stream; !rest.empty();) {
    constexpr uint8_t has_checksum = 1 << 2;
    const size_t frame_size = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
    if (ZSTD_isError(frame_size) || (rest[4] & has_checksum) == 0) throw std::runtime_error("no frame with a checksum");
    const size_t size = ZSTD_decompress(plain.data(), plain.size(), rest.data(), frame_size);
    if (ZSTD_isError(size)) throw std::runtime_error(ZSTD_getErrorName(size));
    size_t& count = counts.emplace_back();
    for (const records::RecordView record : records::RecordRange(Bytes(plain).first(size))) {
      if (record.type() == RecordType::sample) ++count;
    }
    rest = rest.subspan(frame_size);
  }
  return counts;
}

TEST(Checksums, TheyAreThePublishedOnes) {
  EXPECT_EQ(perfdata::checksum_of(as_bytes("123456789")), (perfdata::Checksum{0xcbf43926, 0x091e01de}));
}

TEST(Checksums, OneChangedByteIsRepairedAndTwoAreNoticed) {
  check_seeded(200, [] {
    ByteBuffer bytes(any_between<size_t>(2, 3000));
    for (size_t at = 0; at < bytes.size(); ++at) {
      bytes[at] = static_cast<uint8_t>(at * at);
    }
    const ByteBuffer original = bytes;
    const perfdata::Checksum stored = perfdata::checksum_of(bytes);
    const auto at = any_between<size_t>(0, bytes.size());
    bytes[at] ^= any_between<uint8_t>(1, 255);
    RC_ASSERT(verify_and_repair(bytes, stored).state == Integrity::State::repaired);
    RC_ASSERT(bool(bytes == original));

    bytes[at] ^= any_between<uint8_t>(1, 255);
    bytes[(at + 1) % bytes.size()] ^= any_between<uint8_t>(1, 255);
    RC_ASSERT(verify_and_repair(bytes, stored).state == Integrity::State::damaged);
  });
}

TEST(Checksums, NoChangedBitAltersARecordingInSilence) {
  RecordingBuilder builder = numbered_samples(6, 3);
  builder.trailer = perfdata::Trailer{.names = {1, 2, 3}};
  for (const WriterOptions options : every_layout) {
    const ByteBuffer file = builder.bytes(options);
    keep_as_seed("reader", as_text(file));
    const ReadBack right = read_back(file);
    ASSERT_THAT(right.warnings, testing::IsEmpty());
    for (size_t at = 0; at < file.size(); ++at) {
      ByteBuffer broken = file;
      broken[at] ^= static_cast<uint8_t>(1 << (at / 8 + at) % 8);
      if (reading_error(Reader::from_bytes(broken)) != "no error") continue;
      const ReadBack all = read_back(broken);
      ASSERT_TRUE(!all.warnings.empty() || says_the_same(all, right))
          << "byte " << at << ", level " << options.compression_level << ", pipe " << options.pipe;
    }
  }
}

TEST(Checksums, AChangedByteOutsideTheRecordsOrInCompressedDataCostsNothing) {
  RecordingBuilder builder = numbered_samples(6, 3);
  builder.trailer = perfdata::Trailer{.names = {1, 2, 3}};
  const ByteBuffer file = builder.bytes({});
  const ReadBack right = read_back(file);
  const perfdata::Section data = load_unaligned<perfdata::FileHeader>(file.data()).data;
  const size_t first = offsets_of(RecordType::compressed, file).at(0);
  const perfdata::Section payload{first + 8, records::RecordView(file.data() + first).body().size()};
  for (const perfdata::Section part :
       {perfdata::Section{0, data.offset}, payload, {data.end(), file.size() - data.end()}}) {
    for (size_t at = part.offset; at < part.end(); ++at) {
      ByteBuffer broken = file;
      broken[at] ^= 0xa5;
      const ReadBack all = read_back(broken);
      ASSERT_TRUE(says_the_same(all, right)) << at;
      ASSERT_THAT(all.warnings, ElementsAre(HasSubstr("repaired"))) << at;
    }
  }
}

TEST(Frames, EachDecodesAloneAndHasABoundedNumberOfSamples) {
  EXPECT_THAT(samples_by_frame(numbered_samples(20'000).bytes({})), ElementsAre(8192, 8192, 3616));
}

TEST(Frames, NoneSpansMoreThanTenSeconds) {
  RecordingBuilder builder;
  for (Timestamp second = 1; second < 30; second += 3) {
    builder.at(second * 1'000'000'000).sample(7, {1}).round();
  }
  EXPECT_THAT(samples_by_frame(builder.bytes({})), ElementsAre(4, 4, 2));
}

TEST(Frames, DamageCostsTheRestOfOneFrameAndIsCounted) {
  for (const bool pipe : {false, true}) {
    ByteBuffer file = numbered_samples(10'000, 1000).bytes({.pipe = pipe});
    std::fill_n(file.data() + offsets_of(RecordType::compressed, file).at(2) + 100, 20, 0xee);
    std::vector<uint64_t> kept = ips_up_to(10'000);
    kept.erase(kept.begin() + 2000, kept.begin() + 8192);
    const ReadBack all = read_back(file);
    EXPECT_EQ(all.ips, kept);
    EXPECT_THAT(all.warnings, ElementsAre(HasSubstr("6,192 of 10,000 samples are missing")));
  }
}

TEST(Ending, ItsCauseAndTheAdviceComeBackFromEveryLayout) {
  const RecordingBuilder builder = numbered_samples(3);
  for (const WriterOptions options : every_layout) {
    const ScratchFolder folder;
    FileDescriptor file = must(open_file(folder / "perf.data", O_WRONLY | O_CREAT, 0600));
    perfdata::Writer writer = must(perfdata::Writer::create(std::move(file), builder.events(), {}, options));
    for (const records::RecordView record : records::RecordRange(builder.records())) {
      writer.add(record);
    }
    must(writer.commit());
    if (options.pipe) {
      EXPECT_THAT(read_back_file(folder / "perf.data").warnings, ElementsAre(HasSubstr("stopped by force")));
    }
    must(writer.finish({}));
    must(writer.append_trailer({.notes = {.end_cause = EndCause::max_size, .advice = {"one", "two"}}}));
    EXPECT_THAT(read_back_file(folder / "perf.data").warnings,
                ElementsAre(testing::ContainsRegex("stopped.*--max-size"), "one", "two"));
    keep_as_seed("reader", must(read_file(folder / "perf.data")));
  }
}

TEST(Ending, StoredNumbersStayAsTheyAre) {
  const std::array causes{EndCause::unknown,         EndCause::target_ended, EndCause::duration,
                          EndCause::signal,          EndCause::rotation,     EndCause::max_size,
                          EndCause::file_size_limit, EndCause::disk_full,    EndCause::write_error};
  for (size_t number = 0; number < causes.size(); ++number) {
    EXPECT_EQ(raw(causes[number]), number);
  }
}

}  // namespace
}  // namespace scorch::test
