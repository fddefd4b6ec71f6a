#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/module.h"

namespace scorch::binary {

struct Section {
  LinkAddress address{};
  /// Decompressed. Valid for as long as the file lives.
  Bytes bytes;
};

/// An ELF file, mapped. Every method may be called from any thread.
class ElfFile {
 public:
  static Result<std::unique_ptr<ElfFile>> open(FileDescriptor file, std::string path);
  static Result<std::unique_ptr<ElfFile>> from_bytes(ByteBuffer bytes, std::string path);
  ~ElfFile();

  const std::string& path() const;
  Architecture architecture() const;
  const BuildId& build_id() const;
  LinkAddress entry_point() const;

  /// Through the loadable segments.
  std::optional<LinkAddress> link_address(FileOffset offset) const;
  /// From `address` to the end of its segment; empty where the file holds no bytes for it.
  Bytes bytes_at(LinkAddress address) const;
  /// Nothing if it is absent or has no bytes in this file. `.eh_frame_hdr` and `.eh_frame` are also found in a file
  /// without section headers.
  std::optional<Section> section(std::string_view name) const;

 private:
  struct State;
  explicit ElfFile(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace scorch::binary
