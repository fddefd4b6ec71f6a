#pragma once

#include <string>
#include <vector>

#include "perf/file/input_file.h"

namespace scorch::perfdata {

/// A file of bare records in a directory recording.
struct DataPart {
  uint64_t number = 0;
  std::string path;
  /// Opened along with the header, so that all parts are of one recording even if the directory is replaced.
  Result<InputFile> file;
};

/// In the order of their numbers.
Result<std::vector<DataPart>> open_data_parts(const std::string& folder);

}  // namespace scorch::perfdata
