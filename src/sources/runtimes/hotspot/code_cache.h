// HotSpot puts all that it generates into "blobs" in up to three code heaps.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "code/unwind/rule.h"
#include "sources/runtimes/hotspot/layout.h"

namespace scorch::runtimes::hotspot {

/// What is the same for every frame that is at one address of a blob.
struct CodeSite {
  /// Words for a call chain, innermost first.
  std::vector<uint64_t> frames;
  /// The ways that may lead to the caller, the most likely first.
  std::vector<unwind::Rule> rules;
  /// Whether the compiler recorded this address, as it does for each call of a Java method.
  bool is_recorded = false;
};

/// A copy of a blob.
struct Blob {
  enum class Kind : uint8_t { compiled_method, native_wrapper, interpreter, stub };

  Kind kind = Kind::stub;
  std::string name;
  uint64_t start = 0;
  /// All of it, from its header on.
  Structure copy;
  uint64_t code_begin = 0;
  uint64_t code_end = 0;
  /// With the return address. Zero where the blob does not say.
  int16_t frame_words = 0;
  Validity validity;
  /// By twice the address, plus one if the frame was interrupted there.
  HashMap<uint64_t, CodeSite> sites;

  uint64_t end() const { return start + copy.bytes().size(); }
  bool has_code_at(uint64_t address) const { return address >= code_begin && address < code_end; }
  /// Empty unless the whole range is inside it.
  Bytes between(uint64_t from, uint64_t to) const;
  Bytes code() const { return between(code_begin, code_end); }
  /// The address that a 32-bit field of the header gives as an offset from the start.
  uint64_t offset_field(uint64_t field) const { return start + copy.at<uint32_t>(field); }
};

/// Finds blobs and keeps copies of them. Compiled methods are flushed and their addresses reused, so a copy is compared
/// with the VM's memory before it serves a sample that is later than its last check.
class CodeCache {
 public:
  CodeCache(const VmMemory& memory, const Layout& layout);

  /// False while the VM is still starting.
  bool has_heaps() const { return !heaps_.empty(); }
  bool contains(uint64_t address) const { return heap_of(address) != nullptr; }
  /// The blob that had code at `address` at `time`. Null if there was none, or if that is not certain. It is valid
  /// until the next call.
  Blob* find(uint64_t address, Timestamp time);

 private:
  struct Heap {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t segment_map = 0;
    uint32_t log2_segment_size = 0;
  };

  const Heap* heap_of(uint64_t address) const;
  std::optional<uint64_t> block_around(uint64_t address) const;
  /// Nothing if the block is free or cannot be read.
  std::optional<Structure> header_in_use(uint64_t blob_start) const;
  bool is_same(const Structure& header, const Blob& blob) const;
  std::optional<Blob> read(uint64_t address) const;
  Blob& keep(Blob blob);

  const VmMemory& memory_;
  const Layout& layout_;
  std::vector<Heap> heaps_;
  /// By their ends. They do not overlap.
  std::map<uint64_t, Blob> blobs_;
  size_t copied_bytes_ = 0;
};

}  // namespace scorch::runtimes::hotspot
