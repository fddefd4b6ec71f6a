// One function's samples by instruction and by source line. A plain value: it points into no profile and no file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "model/analysis/metric_columns.h"
#include "model/analysis/side_by_side.h"

namespace scorch::annotate {

using profile::Weight;

enum class FileId : uint32_t {};
enum class LineId : uint32_t {};

struct SourceFile {
  /// As the debug information spells it.
  std::string path;
  /// From line `first_line` on, as far as the function needs them, and printable. Empty if the file cannot be read.
  std::vector<std::string> lines;
  uint32_t first_line = 1;

  /// Null where the text is not at hand.
  const std::string* text_of(uint32_t line) const {
    return line >= first_line && line - first_line < lines.size() ? &lines[line - first_line] : nullptr;
  }
};

/// A line of the function itself, or of one that was inlined into it.
struct SourceLine {
  /// Demangled; empty for the annotated function.
  std::string inlined_function;
  FileId file{};
  uint32_t number = 0;
  /// Of its instructions, with those that were inlined here.
  Weight weight;
  analysis::EventWeights metric_weights;
};

/// What sampled loads and stores say about an instruction.
struct MemoryUse {
  uint64_t accesses = 0;
  uint64_t misses = 0;
  /// The sum over the `timed_accesses` that came with a latency.
  uint64_t latency_cycles = 0;
  uint64_t timed_accesses = 0;

  MemoryUse& operator+=(const MemoryUse& other) {
    accesses += other.accesses;
    misses += other.misses;
    latency_cycles += other.latency_cycles;
    timed_accesses += other.timed_accesses;
    return *this;
  }
};

struct Instruction {
  /// What objdump would show.
  LinkAddress address{};
  /// In the kernel, where an address tells nobody anything: "function+0x12".
  std::string place;
  /// Empty where the code is not at hand: then only sampled addresses are listed.
  std::string text;
  /// Where a direct call or jump goes, and its name, such as "parse+0x1c", which `text` ends with.
  std::optional<LinkAddress> target;
  std::string target_name;
  /// The index of that instruction, if it is among this function's.
  std::optional<size_t> target_index;
  bool is_jump_target = false;
  /// One name can stand for several pieces of code: its cold part, or what a JIT compiled again.
  bool starts_body = false;
  /// Innermost first; all but the last were inlined. Empty where no line is known.
  std::vector<LineId> lines;
  Weight weight;
  /// What its metrics are worked out from. Empty if none of their events has a sample here.
  analysis::EventWeights metric_weights;
  MemoryUse memory;
};

struct Note {
  /// A whole sentence with the cause and the fix. It may hold names from a profile.
  std::string text;
  bool is_warning = true;
};

struct Annotation {
  /// As views show it, and as perf does. They differ for a function that has namesakes.
  std::string symbol;
  std::string plain_symbol;
  std::string dso;
  std::string event;
  profile::Unit unit = profile::Unit::events;
  /// The sum over `instructions`.
  Weight weight;
  /// Of the selected samples in all functions, and of those that a filter left out while loading.
  Weight whole;
  bool has_code = false;
  bool has_memory_use = false;
  analysis::MetricColumns metrics;
  analysis::EventWeights metric_weights;

  std::vector<Instruction> instructions;
  IdVector<LineId, SourceLine> lines;
  IdVector<FileId, SourceFile> files;
  std::vector<Note> notes;
};

}  // namespace scorch::annotate
