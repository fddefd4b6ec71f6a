// The fields of tracepoints as attributes, so that they can be sort keys.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/profile/attributes.h"
#include "perf/file/header.h"
#include "perf/records/trace_fields.h"

namespace scorch::ingest {

/// Each worker has its own.
class FieldReader {
 public:
  /// Each name is FIELD, or EVENT.FIELD for that of one tracepoint only.
  FieldReader(const perfdata::Header& header, std::span<const std::string> names);

  /// Has an attribute under each name that stands for a field of the event.
  profile::AttributeSetId attributes_of(EventId event, Bytes raw_data, profile::AttributeSets& sets) const;

  /// Fails, as for any unknown sort key, unless each name stands for a field of some event.
  static Result<> check(const perfdata::Header& header, std::span<const std::string> names);

 private:
  /// By event. Each field goes by the name that the user gave for it.
  std::vector<std::vector<records::TraceField>> fields_;
  bool byte_swapped_;
};

}  // namespace scorch::ingest
