#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace scorch {

/// The CPUs that this process may run on.
unsigned usable_cpu_count();

/// Runs loops on several threads, the caller's among them. One loop at a time: tasks must not start another.
class WorkerPool {
 public:
  /// `worker` is below `size()` and names the thread, so that a task can use that thread's private state.
  using Task = std::function<void(size_t index, unsigned worker)>;

  /// How a thread waits. Spinning starts the next loop sooner, but takes CPU time from whatever else runs.
  enum class Waiting : bool { spins_first, sleeps };

  /// 0 means one thread per usable CPU.
  explicit WorkerPool(unsigned threads = 0, Waiting waiting = Waiting::spins_first);
  ~WorkerPool();

  unsigned size() const { return size_; }

  /// Starts the tasks in order of index and returns when all have ended. An exception from one is rethrown here.
  void for_each(size_t count, const Task& task);

 private:
  struct State;
  unsigned size_;
  std::unique_ptr<State> state_;
};

}  // namespace scorch
