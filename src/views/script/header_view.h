// `report --header`: what a recording says of itself and of its machine.
#pragma once

#include "base/output.h"
#include "perf/file/header.h"

namespace scorch::script {

/// Comment lines, in the words of `perf report --header -I`.
void write_header_text(Output& output, const perfdata::Header& header);
void write_header_json(Output& output, const perfdata::Header& header);

}  // namespace scorch::script
