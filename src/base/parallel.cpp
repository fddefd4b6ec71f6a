#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace scorch {
namespace {

/// Spins briefly before it sleeps. The next loop usually starts soon, and waking a sleeping CPU takes as long as a
/// task.
template <class Condition>
void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, WorkerPool::Waiting waiting,
                Condition holds) {
  if (waiting == WorkerPool::Waiting::sleeps) return changed.wait(lock, holds);
  const auto sleep_at = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  lock.unlock();
  while (!holds() && std::chrono::steady_clock::now() < sleep_at) {
    std::this_thread::yield();
  }
  lock.lock();
  changed.wait(lock, holds);
}

}  // namespace

unsigned usable_cpu_count() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return static_cast<unsigned>(CPU_COUNT(&cpus));
  return std::max(1U, std::thread::hardware_concurrency());
}

struct WorkerPool::State {
  Waiting waiting = Waiting::spins_first;
  std::mutex mutex;
  std::condition_variable work_posted;
  std::condition_variable helpers_idle;
  const Task* task = nullptr;
  /// Only `next` changes without the mutex. The others are atomic so that `wait_until` can look at them.
  std::atomic<size_t> count = 0;
  std::atomic<size_t> next = 0;
  std::atomic<unsigned> busy_helpers = 0;
  std::atomic<bool> closing = false;
  std::exception_ptr failure;
  std::vector<std::thread> helpers;

  void take_tasks(unsigned worker) {
    try {
      for (size_t index = next++; index < count; index = next++) {
        (*task)(index, worker);
      }
    } catch (...) {
      const std::lock_guard lock(mutex);
      failure = std::current_exception();
      next = count.load();
    }
  }

  void help(unsigned worker) {
    std::unique_lock lock(mutex);
    for (;;) {
      wait_until(work_posted, lock, waiting, [&] { return closing || next < count; });
      if (closing) return;
      ++busy_helpers;
      lock.unlock();
      take_tasks(worker);
      lock.lock();
      if (--busy_helpers == 0) helpers_idle.notify_one();
    }
  }

  /// Threads are started on first use, so a small input never pays for them. If one cannot start, the others do its
  /// work.
  void start_helpers(size_t wanted) {
    try {
      while (helpers.size() < wanted) {
        helpers.emplace_back(&State::help, this, static_cast<unsigned>(helpers.size() + 1));
      }
    } catch (const std::system_error&) {
      return;
    }
  }
};

WorkerPool::WorkerPool(unsigned threads, Waiting waiting)
    : size_(threads == 0 ? usable_cpu_count() : threads), state_(std::make_unique<State>()) {
  state_->waiting = waiting;
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(state_->mutex);
    state_->closing = true;
  }
  state_->work_posted.notify_all();
  for (std::thread& helper : state_->helpers) {
    helper.join();
  }
}

void WorkerPool::for_each(size_t count, const Task& task) {
  if (count == 0) return;
  State& state = *state_;
  state.start_helpers(std::min<size_t>(size_, count) - 1);

  std::unique_lock lock(state.mutex);
  state.task = &task;
  state.count = count;
  state.next = 0;
  lock.unlock();
  if (count > 1) state.work_posted.notify_all();
  state.take_tasks(0);

  lock.lock();
  wait_until(state.helpers_idle, lock, state.waiting, [&] { return state.busy_helpers == 0; });
  if (state.failure) std::rethrow_exception(std::exchange(state.failure, nullptr));
}

}  // namespace scorch
