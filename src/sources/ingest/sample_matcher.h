#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "code/process/locator.h"
#include "model/profile/filter.h"
#include "model/profile/filter_matches.h"
#include "sources/ingest/parsed_sample.h"
#include "sources/ingest/recording.h"

namespace scorch::ingest {

/// A thread's name as perf shows it. `storage` may come to hold the text.
std::string_view comm_text(const process::Machine& machine, process::CommId comm, Pid tid, std::string& storage);

/// Applies a filter. All workers share one.
class SampleMatcher {
 public:
  /// Lets everything through.
  SampleMatcher() = default;
  /// Works out the filter's shares of time, for which it may have to read the recording an extra time.
  static Result<SampleMatcher> create(const profile::Filter& filter, const Recording& recording);

  using Verdict = profile::Filter::Verdict;

  /// Tests all but the binary and the symbol. `locator` has the sample selected.
  Verdict judge(const ParsedSample& sample, const records::EventTable& events, const process::Locator& locator) const {
    return tests_samples_ ? test(sample, events, locator) : Verdict::wanted;
  }

  bool tests_samples() const { return tests_samples_; }
  const profile::Filter& filter() const { return filter_; }
  profile::FilterMatches& matches() const { return *matches_; }

 private:
  Verdict test(const ParsedSample& sample, const records::EventTable& events, const process::Locator& locator) const;

  profile::Filter filter_;
  bool tests_samples_ = false;
  std::shared_ptr<profile::FilterMatches> matches_ = std::make_shared<profile::FilterMatches>(filter_);
};

/// Applies a filter's binaries and symbols to one sample at a time. A profile does without it, and tests each function
/// once, after naming. Used by one thread.
class CodeMatcher {
 public:
  /// Both must outlive it.
  CodeMatcher(const SampleMatcher& matcher, Workspace& workspace)
      : filter_(matcher.filter()), matches_(matcher.matches()), workspace_(workspace) {}

  bool wants(const CodeAddress& sampled);

 private:
  bool wants_inlined(const Module& module, const CodeAddress& sampled);

  const profile::Filter& filter_;
  profile::FilterMatches& matches_;
  Workspace& workspace_;
  HashMap<CodeAddress, bool> verdicts_;
};

}  // namespace scorch::ingest
