// The fields of a tracepoint, as its `format` file in tracefs describes them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace scorch::records {

struct TraceField {
  enum class Kind : uint8_t { unsigned_number, signed_number, pointer, text, bytes };
  /// A field of varying length holds only where its data lies: counted from the start, or from the field's own end.
  enum class Place : uint8_t { inside, from_start, from_field };

  std::string name;
  size_t offset = 0;
  size_t size = 0;
  Kind kind = Kind::unsigned_number;
  Place place = Place::inside;

  /// Its value in a sample's raw data. Empty if the data is too short for it.
  std::string text_in(Bytes raw, bool byte_swapped) const;
};

/// Without those that all tracepoints have.
std::vector<TraceField> parse_trace_fields(std::string_view format);

}  // namespace scorch::records
