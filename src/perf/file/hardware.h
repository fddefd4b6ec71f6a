// The feature sections that describe the recorded machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perf/file/header.h"

namespace scorch::perfdata {

/// Sets of CPUs and of memory blocks are text such as "0-3,8". A damaged section gives the entries before the damage.
struct Hardware {
  struct Cpu {
    int32_t core = 0;
    int32_t socket = 0;
    std::optional<int32_t> die;
  };
  struct NumaNode {
    uint32_t number = 0;
    uint64_t total_kb = 0;
    uint64_t free_kb = 0;
    std::string cpus;
  };
  struct Cache {
    uint32_t level = 0;
    uint32_t line_size = 0;
    uint32_t sets = 0;
    uint32_t ways = 0;
    std::string type;
    std::string size;
    std::string cpus;
  };
  struct MemoryNode {
    uint64_t number = 0;
    uint64_t size_bytes = 0;
    std::string blocks;
  };
  struct CoreType {
    std::string pmu;
    std::string cpus;
  };

  /// The CPUs of each socket, die and core.
  std::vector<std::string> sockets;
  std::vector<std::string> dies;
  std::vector<std::string> cores;
  std::vector<Cpu> cpus;
  std::vector<NumaNode> numa_nodes;
  std::vector<Cache> caches;
  uint64_t memory_block_bytes = 0;
  std::vector<MemoryNode> memory_nodes;
  std::vector<CoreType> core_types;
};

Hardware hardware_of(const Features& features);

/// Gives a new recording the section that lists the kinds of core.
void set_core_types(const std::vector<Hardware::CoreType>& types, Features& features);

/// The size of the first cache whose line size is plausible, or else 64.
uint64_t cache_line_bytes(const Features& features);

/// The numbers of the bits that are set, as in "0-3,8".
std::string bit_ranges(Bytes bits);

/// Over no bytes, if the recording lacks the section.
ByteCursor section_cursor(const Features& features, Feature feature);
std::string read_section_string(ByteCursor& cursor);

}  // namespace scorch::perfdata
