#pragma once

#include <functional>
#include <string>

#include "perf/file/reader.h"

namespace scorch::script {

/// Gets a record and the header as far as it is known. False ends the walk soon after.
using RecordVisitor = std::function<bool(const perfdata::SeenRecord&, const perfdata::Header&)>;

/// Shows every record of a recording in the file's order. Returns the reader, for its header and its warnings;
/// it must not be read any further.
Result<perfdata::Reader> walk_records(const std::string& path, const RecordVisitor& visit);

}  // namespace scorch::script
