#pragma once

#include "apps/pmcstat/arguments.h"
#include "apps/pmcstat/status.h"
#include "base/output.h"
#include "sources/ingest/recording.h"

namespace scorch::pmcstat {

/// What a run needs besides its flags.
struct Context {
  const Arguments& arguments;
  /// Where names come from, by -k and -r.
  ingest::ReadOptions reading;
  Output& text;
  /// Silent under -q.
  Warn warn;
  /// Never silent.
  Warn say;
};

/// Counts and samples until the targets end or a signal comes.
Result<> measure(const Context& context);

}  // namespace scorch::pmcstat
