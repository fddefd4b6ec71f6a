#include "code/elf/decompress.h"

#include <gtest/gtest.h>
#include <zstd.h>

#include <random>

namespace scorch::elf {
namespace {

TEST(Decompress, ASectionThatTakesASecondThreadComesOutWholeOrNotAtAll) {
  ByteBuffer plain((64 << 20) + 123);
  std::mt19937_64 random(1);
  for (size_t position = 0; position + sizeof(uint64_t) < plain.size(); position += 4096) {
    store_unaligned(&plain[position], random());
  }
  ByteBuffer packed(1 << 20);
  const size_t size = ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1);
  ASSERT_FALSE(ZSTD_isError(size));

  const Decompressed whole = decompress_section(SectionCodec::zstd, Bytes(packed).first(size), plain.size());
  EXPECT_TRUE(as_text(whole.bytes()) == as_text(plain));
  EXPECT_TRUE(decompress_section(SectionCodec::zstd, Bytes(packed).first(size / 2), plain.size()).bytes().empty());
}

}  // namespace
}  // namespace scorch::elf
