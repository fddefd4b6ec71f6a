#include "perf/file/hardware.h"

namespace scorch::perfdata {
namespace {

template <class Read>
auto read_entries(ByteCursor& cursor, uint64_t count, Read&& read) {
  std::vector<decltype(read(cursor))> entries;
  for (; count != 0; --count) {
    auto entry = read(cursor);
    if (!cursor.ok()) break;
    entries.push_back(std::move(entry));
  }
  return entries;
}

/// Each version of perf added to the end.
void read_cpu_topology(ByteCursor cursor, uint32_t cpu_count, Hardware& hardware) {
  hardware.sockets = read_entries(cursor, cursor.u32(), read_section_string);
  hardware.cores = read_entries(cursor, cursor.u32(), read_section_string);
  hardware.cpus = read_entries(cursor, cpu_count, [](ByteCursor& in) { return Hardware::Cpu{in.i32(), in.i32(), {}}; });
  hardware.dies = read_entries(cursor, cursor.u32(), read_section_string);
  if (hardware.dies.empty()) return;
  for (Hardware::Cpu& cpu : hardware.cpus) {
    if (cursor.remaining() >= sizeof(int32_t)) cpu.die = cursor.i32();
  }
}

Hardware::MemoryNode read_memory_node(ByteCursor& cursor, uint64_t block_bytes) {
  Hardware::MemoryNode node = {.number = cursor.u64()};
  cursor.u64();
  const uint64_t bit_count = cursor.u64();
  const uint64_t word_count = bit_count / 64 + (bit_count % 64 != 0 ? 1 : 0);
  const auto words = read_entries(cursor, word_count, [](ByteCursor& in) { return in.u64(); });
  for (const uint64_t word : words) {
    node.size_bytes += block_bytes * static_cast<uint64_t>(std::popcount(word));
  }
  node.blocks = bit_ranges(Words(words).bytes());
  return node;
}

}  // namespace

uint64_t cache_line_bytes(const Features& features) {
  for (const Hardware::Cache& cache : hardware_of(features).caches) {
    if (std::has_single_bit(cache.line_size) && cache.line_size <= 4096) return cache.line_size;
  }
  return 64;
}

std::string bit_ranges(Bytes bits) {
  const auto is_set = [&](size_t bit) { return bit / 8 < bits.size() && (bits[bit / 8] >> bit % 8 & 1) != 0; };
  std::string text;
  for (size_t bit = 0; bit < bits.size() * 8; ++bit) {
    if (!is_set(bit)) continue;
    text += (text.empty() ? "" : ",") + std::to_string(bit);
    if (!is_set(bit + 1)) continue;
    while (is_set(bit + 1)) {
      ++bit;
    }
    text += '-' + std::to_string(bit);
  }
  return text;
}

ByteCursor section_cursor(const Features& features, Feature feature) {
  const auto found = features.sections.find(feature);
  return ByteCursor(found == features.sections.end() ? Bytes() : Bytes(found->second), features.byte_swapped);
}

std::string read_section_string(ByteCursor& cursor) {
  return std::string(text_before_nul(cursor.bytes(cursor.u32())));
}

Hardware hardware_of(const Features& features) {
  Hardware hardware;
  read_cpu_topology(section_cursor(features, Feature::cpu_topology), features.cpus_available, hardware);

  ByteCursor numa = section_cursor(features, Feature::numa_topology);
  hardware.numa_nodes = read_entries(numa, numa.u32(), [](ByteCursor& in) {
    return Hardware::NumaNode{in.u32(), in.u64(), in.u64(), read_section_string(in)};
  });

  if (ByteCursor caches = section_cursor(features, Feature::cache); caches.u32() == 1) {
    hardware.caches = read_entries(caches, caches.u32(), [](ByteCursor& in) {
      return Hardware::Cache{in.u32(),
                             in.u32(),
                             in.u32(),
                             in.u32(),
                             read_section_string(in),
                             read_section_string(in),
                             read_section_string(in)};
    });
  }

  if (ByteCursor memory = section_cursor(features, Feature::memory_topology); memory.u64() == 1) {
    hardware.memory_block_bytes = memory.u64();
    hardware.memory_nodes = read_entries(
        memory, memory.u64(), [&](ByteCursor& in) { return read_memory_node(in, hardware.memory_block_bytes); });
  }

  ByteCursor hybrid = section_cursor(features, Feature::hybrid_topology);
  hardware.core_types = read_entries(hybrid, hybrid.u32(), [](ByteCursor& in) {
    return Hardware::CoreType{read_section_string(in), read_section_string(in)};
  });
  return hardware;
}

}  // namespace scorch::perfdata
