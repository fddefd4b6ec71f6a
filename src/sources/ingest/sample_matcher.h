#pragma once

#include <string>
#include <vector>

#include "code/process/locator.h"
#include "sources/ingest/parsed_sample.h"
#include "sources/ingest/recording.h"
#include "sources/ingest/sample_filter.h"

namespace scorch::ingest {

/// A thread's name as perf shows it. `storage` may come to hold the text.
std::string_view comm_text(const process::Machine& machine, process::CommId comm, Pid tid, std::string& storage);

/// Applies a filter. It holds no state, so all workers share one.
class SampleMatcher {
 public:
  /// Lets everything through.
  SampleMatcher() = default;
  /// Works out the filter's shares of time, for which it may have to read the recording an extra time.
  static Result<SampleMatcher> create(const SampleFilter& filter, const Recording& recording);

  /// As in perf, shares are still of the whole when threads are hidden, but not when times or CPUs are left out.
  enum class Verdict : uint8_t { wanted, hidden, left_out };

  /// Tests all but the binary and the symbol. `locator` has the sample selected.
  Verdict judge(const ParsedSample& sample, const records::EventTable& events, const process::Locator& locator) const {
    return tests_samples_ ? test(sample, events, locator) : Verdict::wanted;
  }

  bool tests_samples() const { return tests_samples_; }
  bool tests_code() const { return !filter_.dsos.empty() || !filter_.symbols.empty(); }
  bool tests_symbols() const { return !filter_.symbols.empty(); }
  bool wants_module(const Module& module) const;
  bool wants_symbol(std::string_view name) const;

 private:
  Verdict test(const ParsedSample& sample, const records::EventTable& events, const process::Locator& locator) const;

  SampleFilter filter_;
  bool tests_samples_ = false;
};

}  // namespace scorch::ingest
