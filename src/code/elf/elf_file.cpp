#include "code/elf/elf_file.h"

#include <elf.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <map>

#include "base/lazy.h"
#include "base/mapped_file.h"
#include "code/elf/decompress.h"
#include "code/elf/file_image.h"
#include "code/elf/zip_archive.h"

namespace scorch::elf {
namespace {

Bytes build_id_bytes(Bytes image, const ElfHeaders& headers) {
  // Sections come first: in a separate debug file the segments' offsets may be stale.
  for (const SectionHeader& section : headers.sections) {
    if (section.type != SHT_NOTE) continue;
    const Bytes notes = bytes_within(image, section.offset, section.size);
    if (const Bytes id = find_build_id_note(notes, headers.encoding, section.alignment); !id.empty()) return id;
  }
  for (const SegmentHeader& segment : headers.segments) {
    if (segment.type != PT_NOTE) continue;
    const Bytes notes = bytes_within(image, segment.offset, segment.file_size);
    if (const Bytes id = find_build_id_note(notes, headers.encoding, segment.alignment); !id.empty()) return id;
  }
  return {};
}

Decompressed expand_flagged_section(Bytes stored, ElfEncoding encoding, const std::function<void()>& release) {
  constexpr uint32_t elf_compress_zstd = 2;
  ByteCursor cursor = encoding.cursor(stored);
  const uint32_t type = cursor.u32();
  if (encoding.is_64_bit) cursor.skip(4);
  const uint64_t size = encoding.word(cursor);
  cursor.skip(encoding.word_size());
  if (!cursor.ok() || (type != ELFCOMPRESS_ZLIB && type != elf_compress_zstd)) return {};
  return decompress_section(type == ELFCOMPRESS_ZLIB ? SectionCodec::zlib : SectionCodec::zstd, cursor.rest(), size,
                            release);
}

/// The older GNU form: "ZLIB", a big-endian size, then the stream.
Decompressed expand_zdebug_section(Bytes stored, const std::function<void()>& release) {
  ByteCursor cursor(stored, std::endian::native == std::endian::little);
  const std::string_view magic = as_text(cursor.bytes(4));
  const uint64_t size = cursor.u64();
  if (!cursor.ok() || magic != "ZLIB") return {};
  return decompress_section(SectionCodec::zlib, cursor.rest(), size, release);
}

bool is_zdebug_form_of(std::string_view stored, std::string_view wanted) {
  return stored.starts_with(".zdebug") && wanted.starts_with(".debug") && stored.substr(2) == wanted.substr(1);
}

/// Where `.eh_frame_hdr` says that `.eh_frame` is. Linkers write a 4-byte distance from the field itself.
std::optional<LinkAddress> eh_frame_address(const Section& header, ElfEncoding encoding) {
  constexpr uint8_t pc_relative_signed_4 = 0x1b;
  ByteCursor cursor = encoding.cursor(header.bytes);
  const uint8_t version = cursor.u8();
  const uint8_t pointer_encoding = cursor.u8();
  cursor.skip(2);
  const int64_t distance = cursor.i32();
  if (!cursor.ok() || version != 1 || pointer_encoding != pc_relative_signed_4) return std::nullopt;
  return LinkAddress{raw(header.address) + 4 + static_cast<uint64_t>(distance)};
}

}  // namespace

struct ElfFile::State {
  std::string path;
  std::optional<FileImage> mapping;
  ByteBuffer owned;
  Bytes image;
  ElfHeaders headers;
  Bytes build_id_in_image;
  BuildId build_id;
  ByteBuffer first_bytes;
  ByteBuffer last_bytes;
  uint64_t offset_in_archive = 0;
  std::atomic<bool> is_closed = false;
  /// Both are indexed by `FilePart`.
  std::array<std::atomic<bool>, file_parts.size()> is_copied{};
  std::array<std::atomic<bool>, file_parts.size()> is_lost{};
  /// One for each compressed section. The map does not change after parsing.
  std::map<const SectionHeader*, Lazy<Decompressed>> expansions;
};

ElfFile::ElfFile(std::unique_ptr<State> state) : state_(std::move(state)) {}
ElfFile::~ElfFile() = default;

Result<std::unique_ptr<ElfFile>> ElfFile::open(FileDescriptor file, std::string path, FileOffset inside) {
  auto mapping = MappedFile::map(file.get());
  if (!mapping) return fail_system(mapping.error().system_code, "cannot map {}", path);
  auto state = std::make_unique<State>();
  state->path = std::move(path);
  state->image = state->mapping.emplace(std::move(*mapping)).bytes();
  if (raw(inside) != 0 && !as_text(state->image).starts_with(ELFMAG)) {
    if (const std::optional<Bytes> member = stored_member_at(state->image, inside)) {
      state->offset_in_archive = static_cast<uint64_t>(member->data() - state->image.data());
      state->image = *member;
    }
  }
  return parse(std::move(state));
}

Result<std::unique_ptr<ElfFile>> ElfFile::from_bytes(ByteBuffer bytes, std::string path) {
  auto state = std::make_unique<State>();
  state->path = std::move(path);
  state->owned = std::move(bytes);
  state->image = state->owned;
  return parse(std::move(state));
}

Result<std::unique_ptr<ElfFile>> ElfFile::parse(std::unique_ptr<State> state) {
  auto headers = read_elf_headers(state->image);
  if (!headers) {
    return Failure(Error{.message = fmt::format("{} {}", state->path, headers.error().message),
                         .system_code = as_text(state->image).starts_with(ELFMAG) ? 0 : ENOEXEC});
  }
  state->headers = std::move(*headers);
  state->build_id_in_image = build_id_bytes(state->image, state->headers);
  state->build_id = BuildId(state->build_id_in_image);

  // Enough for the file header and the usual segment headers, which hold the size of the code.
  const Bytes start = state->image.first(std::min<size_t>(state->image.size(), 512));
  state->first_bytes.assign(start.begin(), start.end());
  // Most linkers put the section headers last.
  const Bytes end = state->image.last(start.size());
  state->last_bytes.assign(end.begin(), end.end());
  for (const SectionHeader& section : state->headers.sections) {
    if ((section.flags & SHF_COMPRESSED) != 0 || section.name.starts_with(".zdebug")) {
      state->expansions.try_emplace(&section);
    }
  }
  return std::unique_ptr<ElfFile>(new ElfFile(std::move(state)));
}

const std::string& ElfFile::path() const {
  return state_->path;
}

Architecture ElfFile::architecture() const {
  if (!headers().encoding.is_64_bit) return Architecture::other;
  if (headers().machine == EM_X86_64) return Architecture::x86_64;
  return headers().machine == EM_AARCH64 ? Architecture::aarch64 : Architecture::other;
}

const BuildId& ElfFile::build_id() const {
  return state_->build_id;
}

LinkAddress ElfFile::entry_point() const {
  return LinkAddress{headers().entry_point};
}

const ElfHeaders& ElfFile::headers() const {
  return state_->headers;
}

Bytes ElfFile::image() const {
  return state_->image;
}

Bytes ElfFile::whole_file() const {
  return state_->mapping ? state_->mapping->bytes() : image();
}

FileOffset ElfFile::offset_in_archive() const {
  return FileOffset{state_->offset_in_archive};
}

bool ElfFile::was_overwritten() const {
  if (state_->is_closed) return false;
  return BuildId(state_->build_id_in_image) != state_->build_id ||
         !as_text(image()).starts_with(as_text(state_->first_bytes)) ||
         !as_text(image()).ends_with(as_text(state_->last_bytes));
}

uint64_t ElfFile::memory_for(FilePart part) const {
  constexpr uint64_t page_size = 4096;
  uint64_t size = 0;
  for (const Bytes bytes : bytes_of_part(image(), headers(), part)) {
    size += bytes.size();
  }
  return size == 0 ? 0 : size + 2 * page_size;
}

bool ElfFile::copy_to_memory(FilePart part) const {
  const bool copied = state_->mapping && state_->mapping->copy(bytes_of_part(image(), headers(), part));
  if (!copied || was_overwritten()) return false;
  state_->is_copied[raw(part)] = true;
  return true;
}

void ElfFile::close_file() const {
  if (!state_->mapping || state_->is_closed.exchange(true)) return;
  state_->mapping->close_file();
  // The names of the sections, which tell whether a part had any bytes, are only reliable in the copy.
  const bool knows_sections = state_->is_copied[raw(FilePart::names)];
  for (const FilePart part : file_parts) {
    if (!state_->is_copied[raw(part)] && (!knows_sections || memory_for(part) != 0)) state_->is_lost[raw(part)] = true;
  }
}

bool ElfFile::is_closed() const {
  return state_->is_closed;
}

bool ElfFile::has_lost(FilePart part) const {
  return state_->is_lost[raw(part)];
}

std::optional<LinkAddress> ElfFile::link_address(FileOffset offset) const {
  for (const SegmentHeader& segment : headers().segments) {
    const uint64_t distance = raw(offset) - state_->offset_in_archive - segment.offset;
    if (segment.type == PT_LOAD && distance < segment.file_size) return LinkAddress{segment.address + distance};
  }
  return std::nullopt;
}

std::optional<LinkAddress> ElfFile::data_link_address(FileOffset offset) const {
  if (const auto address = link_address(offset)) return address;
  // A .bss may have a segment of its own, whose offset means nothing.
  uint64_t address = 0;
  for (const SegmentHeader& segment : headers().segments) {
    if (segment.type != PT_LOAD) continue;
    if (segment.file_size != 0) address = segment.address + (raw(offset) - state_->offset_in_archive - segment.offset);
  }
  const bool in_bss = std::ranges::any_of(headers().segments, [&](const SegmentHeader& segment) {
    const uint64_t distance = address - segment.address;
    return segment.type == PT_LOAD && distance >= segment.file_size && distance < segment.memory_size;
  });
  return in_bss ? std::optional(LinkAddress{address}) : std::nullopt;
}

std::optional<FileOffset> ElfFile::file_offset(LinkAddress address) const {
  for (const SegmentHeader& segment : headers().segments) {
    const uint64_t distance = raw(address) - segment.address;
    if (segment.type != PT_LOAD || distance >= segment.file_size) continue;
    return FileOffset{state_->offset_in_archive + segment.offset + distance};
  }
  return std::nullopt;
}

Bytes ElfFile::bytes_at(LinkAddress address) const {
  for (const SegmentHeader& segment : headers().segments) {
    const uint64_t distance = raw(address) - segment.address;
    if (segment.type != PT_LOAD || distance >= segment.file_size) continue;
    if ((segment.flags & PF_X) != 0 && has_lost(FilePart::code)) return {};
    const Bytes bytes = bytes_within(image(), segment.offset, segment.file_size);
    return bytes.empty() ? bytes : bytes.subspan(distance);
  }
  return {};
}

const SectionHeader* ElfFile::find_section(std::string_view name) const {
  for (const SectionHeader& section : headers().sections) {
    if (section.type == SHT_NOBITS || section.size == 0) continue;
    if (section.name == name || is_zdebug_form_of(section.name, name)) return &section;
  }
  return nullptr;
}

Bytes ElfFile::contents(const SectionHeader& section) const {
  if (section.type == SHT_NOBITS) return {};
  if (state_->is_closed && !state_->is_copied[raw(FilePart::lines)] && holds_lines(section)) return {};
  const Bytes stored = bytes_within(image(), section.offset, section.size);
  const auto found = state_->expansions.find(&section);
  if (found == state_->expansions.end()) return stored;

  const auto release = [&] {
    if (state_->mapping) state_->mapping->release(stored);
  };
  const auto expand = [&] {
    Decompressed expanded = (section.flags & SHF_COMPRESSED) != 0
                                ? expand_flagged_section(stored, headers().encoding, release)
                                : expand_zdebug_section(stored, release);
    if (expanded.lacked_memory) state_->is_lost[raw(FilePart::lines)] = true;
    release();
    return expanded;
  };
  return found->second.get(expand).bytes();
}

std::optional<Section> ElfFile::section(std::string_view name) const {
  if (headers().sections.empty()) return unwind_section_from_segment(name);
  const SectionHeader* header = find_section(name);
  const Bytes bytes = header != nullptr ? contents(*header) : Bytes();
  if (bytes.empty()) return std::nullopt;
  return Section{.address = LinkAddress{header->address}, .bytes = bytes};
}

std::optional<Section> ElfFile::unwind_section_from_segment(std::string_view name) const {
  for (const SegmentHeader& segment : headers().segments) {
    if (segment.type != PT_GNU_EH_FRAME) continue;
    const Section header{.address = LinkAddress{segment.address},
                         .bytes = bytes_within(image(), segment.offset, segment.file_size)};
    if (header.bytes.empty()) return std::nullopt;
    if (name == ".eh_frame_hdr") return header;
    if (name != ".eh_frame") return std::nullopt;
    // No header gives the size of .eh_frame. An entry of length zero marks its end.
    const auto address = eh_frame_address(header, headers().encoding);
    if (address && !bytes_at(*address).empty()) return Section{.address = *address, .bytes = bytes_at(*address)};
  }
  return std::nullopt;
}

}  // namespace scorch::elf
