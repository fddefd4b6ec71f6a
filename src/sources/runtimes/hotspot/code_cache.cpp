#include "sources/runtimes/hotspot/code_cache.h"

#include <algorithm>

#include "code/elf/elf_headers.h"
#include "perf/kernel/event_clock.h"

namespace scorch::runtimes::hotspot {
namespace {

constexpr uint32_t most_heaps = 8;
constexpr uint32_t largest_blob = 16 << 20;
constexpr size_t most_copied_bytes = 128 << 20;

Blob::Kind kind_of_blob(std::string_view name) {
  if (name == "nmethod") return Blob::Kind::compiled_method;
  if (name == "native nmethod") return Blob::Kind::native_wrapper;
  return name == "Interpreter" ? Blob::Kind::interpreter : Blob::Kind::stub;
}

}  // namespace

Bytes Blob::between(uint64_t from, uint64_t to) const {
  return elf::bytes_within(copy.bytes(), from - start, to - from);
}

CodeCache::CodeCache(const VmMemory& memory, const Layout& layout) : memory_(memory), layout_(layout) {
  const uint64_t array = memory.word(layout.statics.code_heaps);
  const auto count = memory.structure(array + layout.array.length, 4).at<uint32_t>(0);
  const uint64_t pointers = memory.word(array + layout.array.data);
  for (uint64_t index = 0; index < std::min(count, most_heaps); ++index) {
    const uint64_t address = memory.word(pointers + 8 * index);
    const Heap heap = {
        .start = memory.word(address + layout.heap.memory + layout.space.low_boundary),
        .end = memory.word(address + layout.heap.memory + layout.space.high_boundary),
        .segment_map = memory.word(address + layout.heap.segment_map + layout.space.low_boundary),
        .log2_segment_size = memory.structure(address + layout.heap.log2_segment_size, 4).at<uint32_t>(0)};
    if (heap.start < heap.end && heap.log2_segment_size < 32) heaps_.push_back(heap);
  }
}

Blob* CodeCache::find(uint64_t address, Timestamp time) {
  const auto known = blobs_.upper_bound(address);
  Blob* blob = known != blobs_.end() && known->second.start <= address ? &known->second : nullptr;
  if (blob == nullptr || time > blob->validity.checked_at) {
    const Timestamp now = kernel::event_time_now();
    const std::optional<Structure> header = blob != nullptr ? header_in_use(blob->start) : std::nullopt;
    if (header && is_same(*header, *blob)) {
      blob->validity.checked_at = now;
    } else if (std::optional<Blob> current = read(address)) {
      current->validity.checked_at = now;
      blob = &keep(std::move(*current));
    }
  }
  if (blob == nullptr || !blob->has_code_at(address)) return nullptr;
  // The interpreter and the VM's stubs stay for good, so they also serve when the VM can no longer be read.
  const bool is_permanent = blob->kind == Blob::Kind::interpreter || blob->name.starts_with("StubRoutines");
  return is_permanent || blob->validity.covers(time) ? blob : nullptr;
}

const CodeCache::Heap* CodeCache::heap_of(uint64_t address) const {
  const auto heap =
      std::ranges::find_if(heaps_, [&](const Heap& it) { return address >= it.start && address < it.end; });
  return heap != heaps_.end() ? &*heap : nullptr;
}

/// The map has a byte for each segment: zero for the first of a block, and otherwise how many segments to go back.
std::optional<uint64_t> CodeCache::block_around(uint64_t address) const {
  constexpr uint8_t unused_segment = 0xff;
  constexpr int most_hops = 2048;
  const Heap* heap = heap_of(address);
  if (heap == nullptr) return std::nullopt;
  uint64_t segment = (address - heap->start) >> heap->log2_segment_size;
  for (int hops = 0; hops < most_hops; ++hops) {
    const Structure entry = memory_.structure(heap->segment_map + segment, 1);
    const auto back = entry.at<uint8_t>(0);
    if (entry.empty() || back == unused_segment || back > segment) break;
    if (back == 0) return heap->start + (segment << heap->log2_segment_size);
    segment -= back;
  }
  return std::nullopt;
}

std::optional<Structure> CodeCache::header_in_use(uint64_t blob_start) const {
  const uint64_t before = layout_.block.size_of;
  Structure block = memory_.structure(blob_start - before, before + layout_.nmethod.size_of);
  if (block.at<uint8_t>(layout_.block.used) == 0) return std::nullopt;
  const Bytes header = block.bytes().subspan(before);
  return Structure(ByteBuffer(header.begin(), header.end()));
}

bool CodeCache::is_same(const Structure& header, const Blob& blob) const {
  const auto agrees = [&](uint64_t field) { return header.at<uint32_t>(field) == blob.copy.at<uint32_t>(field); };
  if (!agrees(layout_.blob.name) || !agrees(layout_.blob.size)) return false;
  const bool is_nmethod = blob.kind == Blob::Kind::compiled_method || blob.kind == Blob::Kind::native_wrapper;
  return !is_nmethod || agrees(layout_.nmethod.compile_id);
}

std::optional<Blob> CodeCache::read(uint64_t address) const {
  const std::optional<uint64_t> block = block_around(address);
  if (!block) return std::nullopt;
  Blob blob = {.start = *block + layout_.block.size_of};
  const std::optional<Structure> header = header_in_use(blob.start);
  if (!header || header->at<uint32_t>(layout_.blob.size) > largest_blob) return std::nullopt;

  blob.name = memory_.c_string(header->word(layout_.blob.name));
  blob.kind = kind_of_blob(blob.name);
  blob.copy = memory_.structure(blob.start, header->at<uint32_t>(layout_.blob.size));
  blob.code_begin = blob.copy.word(layout_.blob.code_begin);
  blob.code_end = blob.copy.word(layout_.blob.code_end);
  const auto frame_words = blob.copy.at<int32_t>(layout_.blob.frame_size);
  if (frame_words > 0 && frame_words <= INT16_MAX) blob.frame_words = static_cast<int16_t>(frame_words);
  if (blob.name.empty() || blob.code().empty() || !blob.has_code_at(address) || !is_same(*header, blob))
    return std::nullopt;
  return blob;
}

Blob& CodeCache::keep(Blob blob) {
  for (auto old = blobs_.upper_bound(blob.start); old != blobs_.end() && old->second.start < blob.end();) {
    // Nothing says when the one replaced the other, so earlier samples could be in either.
    blob.validity.since = blob.validity.checked_at;
    copied_bytes_ -= old->second.copy.bytes().size();
    old = blobs_.erase(old);
  }
  if (copied_bytes_ > most_copied_bytes) {
    blobs_.clear();
    copied_bytes_ = 0;
  }
  copied_bytes_ += blob.copy.bytes().size();
  const uint64_t end = blob.end();
  return blobs_[end] = std::move(blob);
}

}  // namespace scorch::runtimes::hotspot
