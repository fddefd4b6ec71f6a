// Files laid out field by field from the format's description, in either byte order, without the product's writer.
#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace scorch::test {

class Fields {
 public:
  explicit Fields(std::endian order) : order_(order) {}

  Fields& integer(uint64_t value, size_t size) {
    for (size_t index = 0; index < size; ++index) {
      bytes.push_back(static_cast<uint8_t>(value >> (8 * (order_ == std::endian::big ? size - 1 - index : index))));
    }
    return *this;
  }
  Fields& u16(uint64_t value) { return integer(value, 2); }
  Fields& u32(uint64_t value) { return integer(value, 4); }
  Fields& u64(uint64_t value) { return integer(value, 8); }
  Fields& words(std::initializer_list<uint64_t> values) {
    for (const uint64_t value : values) {
      u64(value);
    }
    return *this;
  }
  Fields& text(std::string_view text, size_t size) {
    bytes.insert(bytes.end(), text.begin(), text.end());
    bytes.resize(bytes.size() + size - text.size());
    return *this;
  }
  Fields& add(const Fields& more) {
    bytes.insert(bytes.end(), more.bytes.begin(), more.bytes.end());
    return *this;
  }

  struct BitField {
    unsigned position;
    unsigned width;
    uint64_t value;
  };
  /// As a C compiler for this byte order lays them out.
  Fields& bit_fields(std::initializer_list<BitField> fields) {
    uint64_t word = 0;
    for (const BitField& field : fields) {
      word |= field.value << (order_ == std::endian::big ? 64 - field.position - field.width : field.position);
    }
    return u64(word);
  }

  Fields& record(uint32_t type, uint16_t misc, const Fields& body) {
    return u32(type).u16(misc).u16(8 + body.bytes.size()).add(body);
  }

  ByteBuffer bytes;

 private:
  std::endian order_;
};

/// Two events with every sample field, an MMAP2, a COMM, a FORK and one sample of the second event.
struct ForeignFile {
  std::endian order = std::endian::little;
  size_t attr_size = 128;
  /// The size of a `long`, of which the feature bitmap is made.
  size_t word_size = 8;
  bool old_magic = false;

  Fields fields() const { return Fields(order); }

  Fields attr(uint64_t config) const {
    constexpr uint64_t every_field = (PERF_SAMPLE_WEIGHT_STRUCT - 1);
    constexpr uint64_t every_read_format = 0x1f;
    Fields out = fields();
    out.u32(PERF_TYPE_HARDWARE).u32(attr_size).words({config, 4000, every_field, every_read_format});
    // exclude_kernel, precise_ip, sample_id_all
    out.bit_fields({{5, 1, 1}, {15, 2, 2}, {18, 1, 1}});
    out.u32(0).u32(0).words({0, 0, PERF_SAMPLE_BRANCH_HW_INDEX, 0b101}).u32(8192).u32(1).u64(0b10);
    out.u32(0).u16(127).u16(0);
    out.bytes.resize(attr_size);
    return out;
  }

  Fields sample() const {
    Fields out = fields();
    out.words({22, 0x401234}).u32(7).u32(8).words({5000, 0xdead0000, 22, 23}).u32(3).u32(0).u64(999);
    out.words({2, 10, 11, 100, 21, 1, 200, 22, 2});
    out.words({2, PERF_CONTEXT_USER, 0x401234});
    out.u32(4).text("raw!", 4);
    // predicted, cycles, type
    out.words({1, 6, 0x401000, 0x402000}).bit_fields({{1, 1, 1}, {4, 16, 300}, {20, 4, 5}});
    out.words({PERF_SAMPLE_REGS_ABI_32, 0x11, 0x22});
    out.u64(16).text("stack me", 16).u64(8);
    out.words({31, 32, 33, PERF_SAMPLE_REGS_ABI_64, 0x33, 34, 35, 4096, 8192});
    out.u64(8).text("aux data", 8);
    return out;
  }

  Fields records() const {
    const Fields trailer = fields().u32(7).u32(8).words({4000, 21, 21}).u32(2).u32(0).u64(21);
    Fields mmap = fields();
    mmap.u32(7).u32(8).words({0x400000, 0x3000, 0x1000}).u32(254).u32(1).words({77, 78}).u32(5).u32(2);
    Fields out = fields();
    out.record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, mmap.text("/bin/app", 16).add(trailer));
    out.record(PERF_RECORD_COMM, 0, fields().u32(7).u32(8).text("app", 8).add(trailer));
    out.record(PERF_RECORD_FORK, 0, fields().u32(9).u32(7).u32(9).u32(8).u64(4000).add(trailer));
    out.record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sample());
    return out;
  }

  Fields build_id() const {
    const Fields body = fields().u32(UINT32_MAX).text("12345678", 20).integer(8, 1).text("", 3).text("/bin/app", 12);
    return fields().record(67, PERF_RECORD_MISC_USER | 0x8000, body);
  }
  Fields hostname() const { return fields().u32(8).text("abroad", 8); }
  Fields magic() const { return old_magic ? fields().text("PERFFILE", 8) : fields().u64(0x32454c4946524550); }

  ByteBuffer file() const {
    const size_t entry_size = attr_size + 16;
    const size_t data_offset = 120 + 2 * entry_size;
    const size_t data_size = records().bytes.size();
    Fields out = magic().words({104, entry_size, 120, 2 * entry_size, data_offset, data_size, 0, 0});
    out.integer(0b1100, word_size).text("", 32 - word_size);
    out.words({21, 22}).add(attr(0)).words({104, 8}).add(attr(1)).words({112, 8}).add(records());
    const size_t sections = out.bytes.size() + 32;
    const size_t build_id_size = build_id().bytes.size();
    out.words({sections, build_id_size, sections + build_id_size, hostname().bytes.size()});
    return out.add(build_id()).add(hostname()).bytes;
  }

  ByteBuffer pipe() const {
    Fields out = magic().u64(16);
    out.record(80, 0, fields().u64(3).add(hostname()));
    out.record(64, 0, attr(0).u64(21)).record(64, 0, attr(1).u64(22));
    return out.add(build_id()).add(records()).bytes;
  }
};

}  // namespace scorch::test
