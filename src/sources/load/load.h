// The one door for reading: a source, a selection and a `Detail` go in, and a profile comes out.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/analysis/keys.h"
#include "model/profile/filter.h"
#include "model/profile/profile.h"
#include "perf/metrics/formula.h"
#include "sources/clickhouse/query.h"
#include "sources/ingest/recording.h"

namespace scorch::load {

/// A recording, or else a part of what a server holds.
struct Source {
  ingest::ReadOptions file;
  /// A URL. If it is given, `query` says what to ask for, and `file` is not read.
  std::string server;
  clickhouse::Query query;

  bool is_server() const { return !server.empty(); }
  /// Has a server keep apart the values of the labels among `keys`.
  void keep_labels_apart(const analysis::Keys& keys);
};

/// What the user wants to see, whichever view shows it.
struct Selection {
  profile::Filter filter;
  /// Terms such as "mem=dram": see `analysis::parse_key_conditions`.
  std::vector<std::string> conditions;
  /// Unless it is `samples`, it takes the place of `Detail::subject`.
  profile::Subject subject = profile::Subject::samples;
  /// See `WaitDetail`. Without a choice of events, they choose `off-cpu` and `wall`.
  bool by_waker = false;
  std::optional<Pid> path_end;
  /// False overrules `Detail::inlines`.
  bool inlines = true;
  /// The fields of tracepoints that are sort keys.
  std::vector<std::string> fields;
  /// Beside those that the recording holds.
  std::vector<metrics::OwnMetric> metrics;

  void keep_fields_apart(const analysis::Keys& keys);
  /// Whether the profile may hold only some of its source's samples.
  bool is_partial() const { return !filter.empty() || !conditions.empty() || by_waker || path_end; }
};

analysis::KeyContext key_context(const Source& source, const Selection& selection);

Result<profile::Profile> load_profile(const Source& source, const Selection& selection, profile::Detail detail);

/// The same from a recording that is open already. That suits a view which looks at the header first, or which needs
/// the recording's binaries afterwards.
Result<profile::Profile> load_profile(ingest::Recording& recording, const Selection& selection, profile::Detail detail);

/// Whether any event was recorded with call stacks, in any form.
bool has_stacks(const ingest::Recording& recording);
/// Whether it has what it takes for the event `wall`, and the filter leaves any of that.
bool has_waits(const ingest::Recording& recording, const Selection& selection);
bool has_allocations(const ingest::Recording& recording);
/// The subject under which a view of instructions also learns of their misses and latency, if the recording has any.
profile::Subject subject_for_instructions(const ingest::Recording& recording);

}  // namespace scorch::load
