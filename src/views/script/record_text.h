// Records other than samples, in perf's words.
#pragma once

#include <string>

#include "perf/records/record.h"
#include "views/script/line_buffer.h"

namespace scorch::script {

/// "MMAP2"; "UNKNOWN_200" for a type that is newer than scorch.
std::string record_label(records::RecordType type);

/// "PERF_RECORD_COMM exec: sh:12/12", without the last newline.
void write_record_text(LineBuffer& line, records::RecordView record);

}  // namespace scorch::script
