// Reading the fixed header with which every recording starts.
#pragma once

#include <vector>

#include "perf/file/input_file.h"

namespace scorch::perfdata {

inline constexpr uint64_t shortest_file_header = offsetof(FileHeader, features);
/// Far above any header or attribute that perf will write, and the kernel's own bound on the latter.
inline constexpr uint64_t longest_structure = 4096;

/// What the first 16 bytes say.
struct Signature {
  bool swapped = false;
  uint64_t header_size = 0;

  bool is_pipe() const { return header_size == pipe_header_size; }
};
Result<Signature> read_signature(Bytes start);

Result<FileHeader> read_file_header(const InputFile& file, const Signature& signature);
/// In the order of the table of sections.
std::vector<Feature> features_of(const FileHeader& layout);
/// perf sets the feature bits when it starts, so in a file that it never finished, records lie where the table would.
Result<bool> has_feature_table(const InputFile& file, const FileHeader& layout, bool swapped);

Section take_section(ByteCursor& cursor);

}  // namespace scorch::perfdata
