// The rotated recordings on disk. All state is in the files' names, so it outlives the recorder:
//
//   BASE.TIME             waits to be pushed, or is being written
//   BASE.TIME.labels      the labels that it was recorded under, until it is pushed
//   BASE.TIME.sent        is on the server
//   BASE.TIME.unreadable  cannot be pushed
#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "sources/clickhouse/labels.h"

namespace scorch::clickhouse {

/// `next_path` is for one thread at a time; the rest may be called from any.
class Spool {
 public:
  enum class State : uint8_t { sent, unreadable, waiting };
  struct File {
    State state{};
    std::string path;
    uint64_t bytes = 0;
  };

  /// Fails if another recorder has the same `base`.
  static Result<Spool> open(const std::string& base);

  /// A name that sorts after all others, even if the clock was set back.
  Result<std::string> next_path(const Labels& labels);
  /// In the order in which they are given up: by state, then oldest first.
  std::vector<File> files() const;
  /// Removes files from before `newest` until all fit in `limit`. Returns those that were still waiting.
  std::vector<std::string> trim(uint64_t limit, const std::string& newest) const;
  /// For a recorder that has written its last file.
  void remove_lock() const;

  static Result<Labels> labels_of(const std::string& path);
  static void discard_labels(const std::string& path);
  static Result<> mark(const std::string& path, State state);

 private:
  Spool() = default;

  std::string base_;
  FileDescriptor lock_;
  uint64_t last_stamp_ = 0;
};

}  // namespace scorch::clickhouse
