#include "perf/file/seal.h"

namespace scorch::perfdata {
namespace {

constexpr size_t sealed_size = offsetof(SealedHeader, checksum);

/// Passes a repair on to the file, and words the warning. `bytes` were read at `offset`.
void report_integrity(const Integrity& integrity, Bytes bytes, uint64_t offset, std::string_view part, InputFile& file,
                      SealCheck& check) {
  if (integrity.repaired_at) file.correct(offset + *integrity.repaired_at, bytes[*integrity.repaired_at]);
  if (integrity.state == Integrity::State::repaired) {
    check.warnings.push_back(fmt::format("a damaged byte in {} was repaired. Nothing is lost", part));
  } else if (integrity.state == Integrity::State::damaged) {
    check.warnings.push_back(
        fmt::format("the checksum of {} shows damage, so names and numbers may be wrong. Use another copy", part));
  }
}

Result<> check_part(Section place, Checksum stored, std::string_view part, InputFile& file, SealCheck& check) {
  // Whoever reads a part that is cut off says so.
  if (!place.lies_within(file.size()) || place.size > 2 * limits::trailer_bytes) return {};
  SCORCH_ASSIGN(ByteBuffer bytes, file.read(place));
  report_integrity(verify_and_repair(bytes, stored), bytes, place.offset, part, file, check);
  return {};
}

}  // namespace

Bytes SealedHeader::encode() {
  const Bytes bytes(reinterpret_cast<const uint8_t*>(this), sizeof *this);
  checksum = checksum_of(bytes.first(sealed_size));
  return bytes;
}

Result<SealCheck> check_seal(InputFile& file) {
  SealCheck check;
  SCORCH_ASSIGN(ByteBuffer bytes, file.read({0, sizeof(SealedHeader)}));
  if (bytes.size() < sizeof(SealedHeader)) return check;
  // The repair comes first, since the changed byte may be one of the magic.
  const auto stored = load_unaligned<Checksum>(bytes.data() + sealed_size);
  const Integrity integrity = verify_and_repair(std::span(bytes).first(sealed_size), stored);
  const auto start = load_unaligned<SealedHeader>(bytes.data());
  if (start.seal.magic != Seal::own_magic) return check;

  report_integrity(integrity, bytes, 0, "the file's header", file, check);
  check.seal = start.seal;
  if (integrity.state == Integrity::State::damaged) return check;
  if (start.seal.version != Seal::own_version) {
    return fail("it has format version {}, which needs a newer scorch than this one", start.seal.version);
  }
  const Section data = start.header.data;
  SCORCH_TRY(
      check_part({sizeof start, data.offset - sizeof start}, start.seal.events, "the list of events", file, check));
  SCORCH_TRY(
      check_part({data.end(), start.seal.tail_size}, start.seal.tail, "the sections after the records", file, check));
  return check;
}

}  // namespace scorch::perfdata
