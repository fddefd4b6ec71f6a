#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/module.h"
#include "code/elf/elf_headers.h"
#include "code/elf/file_parts.h"

namespace scorch::elf {

struct Section {
  LinkAddress address{};
  /// Decompressed. Valid for as long as the file lives.
  Bytes bytes;
};

/// An ELF file of either word size and byte order, mapped. It holds no descriptor. Every method may be called from
/// any thread.
class ElfFile {
 public:
  /// Of a zip file it opens the member that holds `inside`. The error for any other kind of file has the code ENOEXEC.
  static Result<std::unique_ptr<ElfFile>> open(FileDescriptor file, std::string path, FileOffset inside = {});
  static Result<std::unique_ptr<ElfFile>> from_bytes(ByteBuffer bytes, std::string path);
  ~ElfFile();

  const std::string& path() const;
  Architecture architecture() const;
  const BuildId& build_id() const;
  LinkAddress entry_point() const;
  const ElfHeaders& headers() const;
  /// The ELF file, to which the offsets in `headers()` refer.
  Bytes image() const;
  /// The same as `image()`, or the archive around it. Every `FileOffset` refers to this, as those of mappings do.
  Bytes whole_file() const;
  FileOffset offset_in_archive() const;
  /// Whether another program was copied over the file since it was opened, as far as its headers tell.
  bool was_overwritten() const;

  /// What `copy_to_memory` would take, in bytes.
  uint64_t memory_for(FilePart part) const;
  /// Saves a part for after `close_file`. False if there is no memory for it, or if the file was overwritten.
  bool copy_to_memory(FilePart part) const;
  /// From now on only the copies are read, and the rest is zeros. Pointers into the file stay valid.
  void close_file() const;
  bool is_closed() const;
  /// Whether a part is missing for lack of memory: it was not copied in time, or could not be decompressed.
  bool has_lost(FilePart part) const;

  /// Converts a file offset by the loadable segment that holds it.
  std::optional<LinkAddress> link_address(FileOffset offset) const;
  /// Also takes offsets that run on from the end of a segment's bytes into its `.bss`.
  std::optional<LinkAddress> data_link_address(FileOffset offset) const;
  std::optional<FileOffset> file_offset(LinkAddress address) const;
  /// From `address` to the end of its segment; empty where the file holds no bytes for it.
  Bytes bytes_at(LinkAddress address) const;

  /// Nothing if it is absent or has no bytes in this file. `.eh_frame_hdr` and `.eh_frame` are also found in a file
  /// without section headers, and `.debug_x` also finds `.zdebug_x`. Different sections decompress side by side.
  std::optional<Section> section(std::string_view name) const;
  /// The header of a section that has bytes in this file, or null. Decompresses nothing.
  const SectionHeader* find_section(std::string_view name) const;
  /// The decompressed bytes of one of `headers().sections`; empty if they are damaged.
  Bytes contents(const SectionHeader& section) const;

 private:
  struct State;
  explicit ElfFile(std::unique_ptr<State> state);
  static Result<std::unique_ptr<ElfFile>> parse(std::unique_ptr<State> state);
  std::optional<Section> unwind_section_from_segment(std::string_view name) const;

  std::unique_ptr<State> state_;
};

}  // namespace scorch::elf
