#include "sources/runtimes/hotspot/scopes.h"

#include <algorithm>

#include "sources/runtimes/hotspot/compressed_stream.h"
#include "sources/runtimes/hotspot/frame_rules.h"

namespace scorch::runtimes::hotspot {
namespace {

struct PcDesc {
  /// From the start of the code.
  size_t position = 0;
  uint32_t scope_offset = 0;
};

struct DecodedScopes {
  /// Empty if the tables are damaged.
  Scopes scopes;
  /// Whether the record says where variables are, which only those of calls and safepoints do.
  bool has_values = false;
};

/// In the order of the code.
std::vector<PcDesc> pc_descs_of(const Blob& blob, const Layout& layout) {
  const uint64_t end = std::min(blob.offset_field(layout.nmethod.dependencies_offset), blob.end());
  const uint64_t stride = std::max<uint64_t>(layout.pc_desc.size_of, 8);
  std::vector<PcDesc> all;
  for (uint64_t entry = blob.offset_field(layout.nmethod.scopes_pcs_offset); entry + stride <= end; entry += stride) {
    const uint64_t offset = entry - blob.start;
    const PcDesc found = {blob.copy.at<uint32_t>(offset + layout.pc_desc.pc_offset),
                          blob.copy.at<uint32_t>(offset + layout.pc_desc.scope_offset)};
    // The first and the last entries only mark the ends, and have no scope.
    if (found.scope_offset != 0 && (all.empty() || found.position > all.back().position)) all.push_back(found);
  }
  return all;
}

DecodedScopes decode_scopes(const Blob& blob, const Layout& layout, PcDesc pc_desc) {
  constexpr size_t deepest_inlining = 256;
  const uint64_t data = blob.copy.word(layout.nmethod.scopes_data);
  const Words metadata(blob.between(blob.offset_field(layout.nmethod.metadata_offset), data));
  ByteCursor cursor(blob.between(data, blob.offset_field(layout.nmethod.scopes_pcs_offset)));

  DecodedScopes decoded;
  for (uint32_t offset = pc_desc.scope_offset; offset != 0;) {
    cursor.seek(offset);
    offset = read_compressed(cursor, layout.release);
    // Both are stored plus one.
    const uint32_t method_index = read_compressed(cursor, layout.release) - 1;
    const uint32_t bytecode_index = read_compressed(cursor, layout.release) - 1;
    const uint32_t locals = read_compressed(cursor, layout.release);
    const uint32_t expressions = read_compressed(cursor, layout.release);
    if (!cursor.ok() || method_index >= metadata.size() || decoded.scopes.size() == deepest_inlining) return {};
    decoded.scopes.push_back({metadata[method_index], bytecode_index});
    decoded.has_values = decoded.has_values || locals != 0 || expressions != 0;
  }
  return decoded;
}

/// The outer scopes that are equal, and then one more if both are in the same method. That has its place from `after`.
Scopes common_scopes(const Scopes& before, Scopes after) {
  auto [other, own] = std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend());
  if (other != before.rend() && own != after.rend() && other->method == own->method) ++own;
  after.erase(after.begin(), own.base());
  return after;
}

}  // namespace

std::optional<Scopes> recorded_scopes(const Blob& blob, const Layout& layout, uint64_t return_address) {
  const std::vector<PcDesc> all = pc_descs_of(blob, layout);
  const auto found = std::ranges::find(all, return_address - blob.code_begin, &PcDesc::position);
  return found != all.end() ? std::optional(decode_scopes(blob, layout, *found).scopes) : std::nullopt;
}

Scopes surrounding_scopes(const Blob& blob, const Layout& layout, uint64_t pc) {
  const std::vector<PcDesc> all = pc_descs_of(blob, layout);
  const auto first_after = [&](size_t position) {
    return std::ranges::upper_bound(all, position, {}, &PcDesc::position);
  };
  const size_t position = pc - blob.code_begin;
  const auto next = first_after(position);
  const DecodedScopes after = next != all.end() ? decode_scopes(blob, layout, *next) : DecodedScopes();
  // With -XX:+DebugNonSafepoints, a record without values describes exactly the instructions that lead up to it.
  if (!after.scopes.empty() && !after.has_values) return after.scopes;

  // In a loop the last record comes before the first, so a loop with only its safepoint belongs to that one's method.
  for (const Loop loop : loops_around(blob.code(), position)) {
    const auto first = std::ranges::lower_bound(all, loop.start, {}, &PcDesc::position);
    const auto end = first_after(loop.end);
    if (first == end) continue;
    return common_scopes(decode_scopes(blob, layout, *std::prev(next == first ? end : next)).scopes,
                         decode_scopes(blob, layout, *(next == end ? first : next)).scopes);
  }
  if (next != all.begin()) return common_scopes(decode_scopes(blob, layout, *std::prev(next)).scopes, after.scopes);
  return after.scopes.empty() ? Scopes() : Scopes{after.scopes.back()};
}

}  // namespace scorch::runtimes::hotspot
