// Decoded IBS registers as text and as JSON, all from one list of fields.
#pragma once

#include "base/json_writer.h"
#include "sources/ingest/ibs_events.h"
#include "views/script/line_buffer.h"

namespace scorch::script {

/// "key=value key=value", with the keys of the JSON form.
void write_ibs_pairs(LineBuffer& line, const ingest::IbsSample& sample);
/// The members of an object that the caller has begun.
void write_ibs_members(JsonWriter& json, const ingest::IbsSample& sample);
/// A line per register, with AMD's names, as in `perf report -D`.
void write_ibs_registers(LineBuffer& line, const ingest::IbsSample& sample);

}  // namespace scorch::script
