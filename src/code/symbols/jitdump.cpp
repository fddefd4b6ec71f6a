#include "code/symbols/jitdump.h"

#include <algorithm>
#include <bit>

#include "code/symbols/jitdump_lines.h"

namespace scorch::symbols {
namespace {

constexpr uint32_t jitdump_magic = 0x4a695444;
constexpr size_t jitdump_header_size = 40;
constexpr size_t jitdump_record_header_size = 16;
constexpr uint64_t jitdump_flag_cpu_timestamps = 1;
enum JitdumpRecord : uint32_t { jitdump_load = 0, jitdump_move = 1, jitdump_debug_info = 2 };

/// V8 marks its files in the header's padding.
constexpr uint32_t v8_header_padding = 0xdeadbeef;

/// About 31 years. A larger timestamp cannot be an uptime, so it must count from 1970.
constexpr Timestamp longest_uptime = 1'000'000'000'000'000'000;

bool symbol_covers(const Symbol& symbol, uint64_t address) {
  return address - symbol.start < symbol.size;
}

}  // namespace

Result<> Jitdump::read_header() {
  swapped_ = ByteCursor(file_).u32() == byte_swapped(jitdump_magic);
  ByteCursor header(file_, swapped_);
  if (header.u32() != jitdump_magic) return fail("is not a jitdump file");
  const uint32_t version = header.u32();
  if (version > 2) return fail("has version {}, which scorch cannot read", version);
  const uint32_t size = header.u32();
  if (size < jitdump_header_size) return fail("has a damaged header");

  header.skip(4);  // The architecture.
  from_v8_ = header.u32() == v8_header_padding;
  header.skip(12);  // The pid and the time.
  monotonic_ = (header.u64() & jitdump_flag_cpu_timestamps) == 0;
  next_record_ = size;
  return {};
}

Result<> Jitdump::read(Bytes file) {
  file_ = file;
  if (next_record_ == 0) {
    if (file.size() < jitdump_header_size) return {};
    SCORCH_TRY(read_header());
  }

  ByteCursor cursor(file, swapped_);
  for (cursor.seek(next_record_); cursor.remaining() >= jitdump_record_header_size; next_record_ = cursor.position()) {
    const uint32_t type = cursor.u32();
    const uint32_t size = cursor.u32();
    const Timestamp time = cursor.u64();
    // A runtime that writes through a mapping leaves zeros after its last record.
    if (type == 0 && size == 0 && time == 0) break;
    if (size < jitdump_record_header_size) return fail("is damaged at byte {}", next_record_);

    const uint64_t position = cursor.position();
    ByteCursor body(cursor.bytes(size - jitdump_record_header_size), swapped_);
    if (!cursor.ok()) break;
    if (type == jitdump_debug_info) waiting_lines_[body.u64()] = next_record_;
    const bool whole =
        type == jitdump_load ? read_load(body, position, time) : type != jitdump_move || read_move(body, time);
    if (!whole) return fail("is damaged at byte {}", next_record_);
  }
  return {};
}

bool Jitdump::read_load(ByteCursor body, uint64_t position, Timestamp time) {
  body.skip(16);  // The pid, the tid and the address of the code's block.
  Code code{.symbol = {.start = body.u64(), .size = body.u64()}, .time = time};
  const uint64_t index = body.u64();
  code.symbol.name = names_.keep(body.c_string());
  if (!body.ok()) return false;

  if (code.symbol.size <= body.remaining()) code.instructions_at = position + body.position();
  if (const auto lines = waiting_lines_.find(code.symbol.start); lines != waiting_lines_.end()) {
    code.lines_at = lines->second;
    waiting_lines_.erase(lines);
  }
  add(code);
  generation_by_index_[index] = static_cast<uint32_t>(codes_.size());
  return true;
}

bool Jitdump::read_move(ByteCursor body, Timestamp time) {
  body.skip(24);  // The pid, the tid, the address of the code's block, and the old address.
  const uint64_t new_start = body.u64();
  body.skip(8);  // The size, which cannot change.
  const auto known = generation_by_index_.find(body.u64());
  if (!body.ok() || known == generation_by_index_.end()) return body.ok();

  Code moved = codes_[known->second - 1];
  // Other code may already have taken the old place.
  if (generation_at(moved.symbol.start, UINT64_MAX) == known->second) {
    add({.symbol = {.start = moved.symbol.start, .size = moved.symbol.size}, .time = time});
  }
  moved.symbol.start = new_start;
  moved.time = time;
  add(moved);
  known->second = static_cast<uint32_t>(codes_.size());
  return true;
}

void Jitdump::add(Code code) {
  if (code.time > longest_uptime) monotonic_ = false;
  // A runtime's threads read the clock before they lock the file, so records can be slightly out of order.
  if (!codes_.empty()) code.time = std::max(code.time, codes_.back().time);
  codes_.push_back(code);

  const Symbol& symbol = code.symbol;
  if (symbol.size == 0 || symbol.size > UINT32_MAX || symbol.start + symbol.size < symbol.start) return;
  const unsigned shift = std::max(8U, (static_cast<unsigned>(std::bit_width(symbol.size)) + 3) / 4 * 4);
  shifts_.insert(shift);
  for (uint64_t bucket = symbol.start >> shift; bucket <= (symbol.start + symbol.size - 1) >> shift; ++bucket) {
    buckets_[{shift, bucket}].push_back(static_cast<uint32_t>(codes_.size()));
  }
}

const Jitdump::Code* Jitdump::code(uint32_t generation) const {
  return generation > 0 && generation <= codes_.size() ? &codes_[generation - 1] : nullptr;
}

template <class Visit>
void Jitdump::for_each_bucket(uint64_t address, const Visit& visit) const {
  for (const unsigned shift : shifts_) {
    const auto bucket = buckets_.find({shift, address >> shift});
    if (bucket != buckets_.end()) visit(bucket->second);
  }
}

uint32_t Jitdump::generation_at(uint64_t address, Timestamp time) const {
  uint32_t newest = 0;
  for_each_bucket(address, [&](const std::vector<uint32_t>& generations) {
    const auto later = std::partition_point(generations.begin(), generations.end(),
                                            [&](uint32_t generation) { return code(generation)->time <= time; });
    const auto found = std::find_if(std::make_reverse_iterator(later), generations.rend(),
                                    [&](uint32_t other) { return symbol_covers(code(other)->symbol, address); });
    if (found != generations.rend()) newest = std::max(newest, *found);
  });
  return newest;
}

uint32_t Jitdump::only_generation_at(uint64_t address) const {
  uint32_t only = 0;
  bool several = false;
  for_each_bucket(address, [&](const std::vector<uint32_t>& generations) {
    for (const uint32_t generation : generations) {
      const Symbol& symbol = code(generation)->symbol;
      if (symbol.name.empty() || !symbol_covers(symbol, address)) continue;
      if (only == 0) only = generation;
      const Symbol& first = code(only)->symbol;
      several |= symbol.name != first.name || symbol.start != first.start || symbol.size != first.size;
      if (several) return;
    }
  });
  return several ? 0 : only;
}

Bytes Jitdump::instructions_of(const Code& code) const {
  if (code.instructions_at == 0) return {};
  ByteCursor cursor(file_);
  cursor.seek(code.instructions_at);
  return cursor.bytes(code.symbol.size);
}

std::optional<SourceFrame> Jitdump::line_at(const Code& code, uint64_t address) const {
  if (code.lines_at == 0) return std::nullopt;
  ByteCursor cursor(file_, swapped_);
  cursor.seek(code.lines_at + sizeof(uint32_t));
  const uint64_t size = cursor.u32();
  cursor.skip(sizeof(Timestamp));
  const ByteCursor body(cursor.bytes(size - jitdump_record_header_size), swapped_);
  std::optional<SourceFrame> found = jitdump_line_at(body, code.symbol, address - code.symbol.start, from_v8_);
  if (!found) return std::nullopt;

  const std::lock_guard lock(source_files_mutex_);
  found->file = *source_files_.emplace(found->file).first;
  return found;
}

}  // namespace scorch::symbols
