#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/module.h"
#include "code/elf/elf_headers.h"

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
  static Result<std::unique_ptr<ElfFile>> open(FileDescriptor file, std::string path);
  static Result<std::unique_ptr<ElfFile>> from_bytes(ByteBuffer bytes, std::string path);
  ~ElfFile();

  const std::string& path() const;
  Architecture architecture() const;
  const BuildId& build_id() const;
  LinkAddress entry_point() const;
  const ElfHeaders& headers() const;
  /// The whole file.
  Bytes image() const;
  /// Whether another program was copied over the file since it was opened, as far as its headers tell.
  bool was_overwritten() const;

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
