// What Android's simpleperf adds to perf.data. The layouts are in its record.h and record_file_format.h.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "perf/file/header.h"
#include "perf/file/layout.h"

namespace scorch::perfdata {

class EventCatalog;
class InputFile;

/// The symbols of the sampled files, and their later form as protocol buffers.
inline constexpr Feature simpleperf_files_feature{128};
inline constexpr Feature simpleperf_files2_feature{132};
/// Pairs of a key and a value, each ended by a NUL.
inline constexpr Feature simpleperf_meta_feature{129};
/// The key under which scorch keeps the kallsyms of a KERNEL_SYMBOL record, so that a copy of the header has them.
inline constexpr std::string_view simpleperf_kallsyms_key = "kallsyms";

/// The symbols that a recording carries for one file. Its text points into the section that it came from.
struct SimpleperfFile {
  enum class Kind : uint32_t { kernel = 0, kernel_module = 1, elf = 2, dex = 3, symbol_map = 4 };
  struct Symbol {
    uint64_t address = 0;
    uint32_t size = 0;
    std::string_view name;
  };

  std::string_view path;
  Kind kind = Kind::kernel;
  /// The link address of its first code, and where that lies in the file, or for a kernel module in its memory.
  uint64_t code_address = 0;
  std::optional<uint64_t> code_offset;
  std::vector<Symbol> symbols;
};

/// Adds the files of either section. False if it is damaged; the files before the damage are kept.
bool decode_simpleperf_files(Feature feature, Bytes section, std::vector<SimpleperfFile>& files);

/// Empty if the meta section lacks the key.
std::string_view simpleperf_meta_value(Bytes section, std::string_view key);
/// Names the events from the meta section.
void name_simpleperf_events(Bytes section, EventCatalog& events);

/// Before 2019, simpleperf stored no `code_offset`, and meant the offset at which the file was mapped. This finds those
/// offsets in the records at `data`, and rewrites the section with them.
Result<> add_simpleperf_code_offsets(const InputFile& file, Section data, Features& features);

}  // namespace scorch::perfdata
