// Reads the samples of derived events (model/profile/derived_events.h) out of a recorded sample.
#pragma once

#include <memory>
#include <vector>

#include "base/numbering.h"
#include "sources/ingest/sample_resolver.h"
#include "sources/ingest/stack_tree.h"

namespace scorch::ingest {

/// A sample as it is counted. Its ids are those of the worker's own tables.
struct DerivedSample {
  profile::EventKind kind = profile::EventKind::occurrences;
  uint64_t period = 0;
  CodeAddress leaf;
  profile::StackId callers = profile::StackId::none;
  records::StackEnd stack_end = records::StackEnd::root;
  profile::AttributeSetId attributes = profile::AttributeSetId::none;
  profile::MeasuresId measures = profile::MeasuresId::none;
};

/// The tables and the tools of one worker. They all outlive its deriver.
struct DeriverSetup {
  Workspace& workspace;
  const perfdata::Header& header;
  const profile::Detail& detail;
  SampleResolver& resolver;
  StackTree& tree;
  profile::AttributeSets& attributes;
  Numbering<profile::Measures>& measures;
  Tally& tally;

  profile::MeasuresId measured(profile::Measure measure, uint64_t value) const {
    return static_cast<profile::MeasuresId>(measures({measure, value}));
  }
};

/// Each worker has its own.
class Deriver {
 public:
  virtual ~Deriver() = default;

  /// Appends to `derived`. `itself` has the period and the stack of `sample`, which the resolver has selected.
  virtual void derive(const ParsedSample& sample, const DerivedSample& itself, std::vector<DerivedSample>& derived) = 0;
};

/// Loads and stores from any source, and the fetches and ops of IBS.
std::unique_ptr<Deriver> memory_deriver(const DeriverSetup& setup);
/// Whether any event's samples tell where data came from, or what it cost.
bool tells_of_memory(const perfdata::Header& header);

/// One sample per taken branch, at the branch's source.
std::unique_ptr<Deriver> branch_deriver(const DeriverSetup& setup);

}  // namespace scorch::ingest
