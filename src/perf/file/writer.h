#pragma once

#include <memory>

#include "base/file.h"
#include "perf/file/header.h"
#include "perf/records/record.h"

namespace scorch::perfdata {

/// For while the target runs: a fifth of the CPU time of `thorough_compression_level`, for 15% more bytes.
inline constexpr int default_compression_level = 3;
/// Higher levels gain almost nothing on unwound stacks.
inline constexpr int thorough_compression_level = 7;

struct WriterOptions {
  /// zstd's level; 0 writes plain records.
  int compression_level = default_compression_level;
  /// perf's pipe layout, for a descriptor that cannot seek. It has no room for names.
  bool pipe = false;
};

/// Writes a recording that perf 6.1 opens. After every `commit` the file is valid as it stands, whatever happens to
/// the process or the disk next. Used by one thread.
class Writer final : public records::RecordSink {
 public:
  static Result<Writer> create(FileDescriptor file, const records::EventTable& events, const Features& features,
                               const WriterOptions& options);

  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) noexcept;
  ~Writer() override;

  /// A failure to write shows in the next `commit`.
  void add(records::RecordView record) override;
  /// Ends a round and makes all that was added part of the file. After a failure the file ends at the last success,
  /// and tells its readers why.
  Result<> commit();
  /// Commits and writes the feature sections.
  Result<> finish(const Features& features);
  /// After `finish`, and optional. A pipe takes notes only. A file keeps why recording ended even if this fails.
  Result<> append_trailer(const Trailer& trailer);

  uint64_t bytes_written() const;

 private:
  struct State;
  explicit Writer(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace scorch::perfdata
