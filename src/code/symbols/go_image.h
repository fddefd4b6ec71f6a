#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "code/elf/elf_file.h"

namespace scorch::symbols {

/// A Go program's memory as it would be if it were loaded at its link addresses.
class GoImage {
 public:
  /// False only if the file is sure to hold no Go code. It reads only section headers and notes.
  static bool may_be_go(const elf::ElfFile& file);

  /// `file` must outlive this.
  explicit GoImage(const elf::ElfFile& file);

  size_t word_size() const { return file_->headers().encoding.word_size(); }
  Bytes bytes_at(uint64_t address) const { return file_->bytes_at(LinkAddress{address}); }
  /// Starts `offset` bytes into `bytes`, and has failed if there are fewer.
  ByteCursor cursor(Bytes bytes, uint64_t offset = 0) const;
  uint64_t word(ByteCursor& cursor) const { return file_->headers().encoding.word(cursor); }
  /// 0 where the file has no bytes.
  uint64_t pointer_at(uint64_t address) const;

  /// Where the runtime's table may start: at its own section, or else wherever its magic number is.
  std::vector<uint64_t> table_candidates() const;
  /// The addresses of the first few pointers to `target` in writable memory.
  std::vector<uint64_t> pointers_to(uint64_t target) const;

 private:
  const elf::ElfFile* file_;
  /// The place and the value of each pointer that the loader sets, in order. lld leaves zeros in those places.
  std::vector<std::pair<uint64_t, uint64_t>> relocated_;
};

}  // namespace scorch::symbols
