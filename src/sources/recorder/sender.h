#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "sources/clickhouse/server.h"
#include "sources/clickhouse/spool.h"

namespace scorch::recorder {

using Warn = std::function<void(std::string_view)>;

/// Pushes a spool's waiting files on a thread of its own, one at a time, and backs off while that fails.
class Sender {
 public:
  /// Only files from before `open_path` are finished. `warn` is called on the sender's thread.
  Sender(clickhouse::Server server, const clickhouse::Spool& spool, std::string open_path, Warn warn);
  /// Makes one last try at what is waiting, for a few seconds at most.
  ~Sender();

  void finished_before(std::string open_path);

 private:
  void work();
  Result<> send_waiting(const std::string& open_path, size_t failures) const;
  Result<> send(const std::string& path) const;

  clickhouse::Server server_;
  const clickhouse::Spool& spool_;
  Warn warn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string open_path_;
  bool closing_ = false;
  bool closed_ = false;
  std::atomic<bool> cancelled_ = false;
  std::thread thread_;
};

}  // namespace scorch::recorder
