#include "perf/file/file_header.h"

#include <bit>

#include "base/text.h"
#include "perf/file/byte_order.h"

namespace scorch::perfdata {

Section take_section(ByteCursor& cursor) {
  return {.offset = cursor.u64(), .size = cursor.u64()};
}

Result<Signature> read_signature(Bytes start) {
  if (start.empty()) return fail("it is empty. Make a recording with `scorch record`");
  ByteCursor cursor(start);
  const uint64_t magic = cursor.u64();
  const auto is_magic = [](uint64_t word) { return word == file_magic || word == old_file_magic; };
  if (!is_magic(magic) && !is_magic(byte_swapped(magic))) {
    return fail("it is not a perf.data file{}",
                as_text(start).starts_with("\x1f\x8b") || as_text(start).starts_with("\x28\xb5\x2f\xfd")
                    ? ", but a compressed one may be inside. Decompress it first"
                    : ". Make one with `scorch record` or `perf record`");
  }
  const uint64_t size = cursor.u64();
  if (!cursor.ok()) return fail("it is cut short within its header, and holds no samples");

  // The old magic was also written as text, so only the size tells the byte order for certain.
  for (const Signature signature : {Signature{false, size}, Signature{true, byte_swapped(size)}}) {
    const bool is_file = signature.header_size >= shortest_file_header && signature.header_size <= longest_structure;
    if (is_file || signature.is_pipe()) return signature;
  }
  return fail("its header is damaged: it claims a size of {} bytes", size);
}

Result<FileHeader> read_file_header(const InputFile& file, const Signature& signature) {
  SCORCH_ASSIGN(const ByteBuffer bytes, file.read({0, sizeof(FileHeader)}));
  ByteCursor cursor(bytes, signature.swapped);
  cursor.skip(pipe_header_size);
  FileHeader layout{.attr_entry_size = cursor.u64(),
                    .attrs = take_section(cursor),
                    .data = take_section(cursor),
                    .event_types = take_section(cursor)};
  if (signature.header_size >= sizeof layout) {
    for (uint64_t& word : layout.features) {
      word = cursor.u64();
    }
  }
  if (!cursor.ok()) return fail("it is cut short within its header, and holds no samples");

  // A 32-bit writer's bitmap is made of 32-bit words, which only the ever-present hostname gives away.
  FileHeader narrow = layout;
  for (uint64_t& word : narrow.features) {
    word = std::rotl(word, 32);
  }
  return signature.swapped && !layout.has(Feature::hostname) && narrow.has(Feature::hostname) ? narrow : layout;
}

std::vector<Feature> features_of(const FileHeader& layout) {
  std::vector<Feature> features;
  for (uint32_t bit = 0; bit < FileHeader::feature_bits; ++bit) {
    if (layout.has(Feature{bit})) features.push_back(Feature{bit});
  }
  return features;
}

Result<bool> has_feature_table(const InputFile& file, const FileHeader& layout, bool swapped) {
  SCORCH_ASSIGN(const ByteBuffer entry, file.read({layout.data.end(), sizeof(Section)}));
  ByteCursor cursor(entry, swapped);
  const Section first = take_section(cursor);
  // Read as an offset, the header of a record is far past the end of any file.
  return cursor.ok() && !features_of(layout).empty() && first.offset > layout.data.end() &&
         first.lies_within(file.size());
}

}  // namespace scorch::perfdata
