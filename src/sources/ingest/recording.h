#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "code/process/machine.h"
#include "perf/file/reader.h"

namespace scorch::store {
class BinaryStore;
}
namespace scorch::symbols {
class Symbolizer;
}
namespace scorch::unwind {
class RuleLibrary;
}

namespace scorch::ingest {

struct Workspace;

struct ReadOptions {
  std::string path = "perf.data";
  /// A file that is read in place of `path`, which then only names it. It stays the caller's.
  int descriptor = -1;
  std::string symfs;
  std::string vmlinux;
  std::string kallsyms;
  /// Show the code that evaluates a language, and not the language's own functions.
  bool shows_native_stacks = false;
  bool demangles = true;
  /// 0 means one per usable CPU, up to 32.
  unsigned threads = 0;
  /// Files that the caller already holds open, as a recorder does. Otherwise the recording gets a store of its own.
  std::shared_ptr<store::BinaryStore> binaries;
  /// Called now and then during a read. `total` is 0 for a pipe.
  std::function<void(uint64_t done, uint64_t total)> on_progress;
};

/// An open recording, with all that it takes to give its samples stacks and names. Its records can be read once, by
/// `load_profile` or by `stream_samples`; the binaries and names stay available afterwards.
class Recording {
 public:
  static Result<Recording> open(ReadOptions options);
  /// For a second pass over the same files, whatever has become of their paths. Needs `reader().can_reopen()`.
  Result<Recording> reopen() const;
  Recording(Recording&&) noexcept;
  ~Recording();

  const ReadOptions& options() const;
  const perfdata::Header& header() const;
  perfdata::Reader& reader();
  const perfdata::Reader& reader() const;
  process::Machine& machine();
  store::BinaryStore& binaries();
  symbols::Symbolizer& symbolizer();
  unwind::RuleLibrary& rules();
  WorkerPool& pool();
  Workspace& workspace();

  /// What was damaged or skipped in the records and in the packed names, so far.
  std::vector<std::string> warnings() const;
  /// Whether any of those is about the records or their recording, and not only about names.
  bool may_lack_samples() const;

  /// For whoever reads the records, between chunks: takes in what the header has gained, and reports progress.
  void catch_up();

 private:
  struct State;
  explicit Recording(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace scorch::ingest
