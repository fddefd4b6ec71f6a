#include "sources/runtimes/prompt_reader.h"

#include <algorithm>
#include <cerrno>

#include "perf/kernel/event_clock.h"
#include "perf/kernel/priority.h"

namespace scorch::runtimes {
namespace {

/// A timer that is meant to fire right after a sample mostly gets a reading within this time.
constexpr Nanoseconds prompt_distance = 250'000;
/// More would be read too late to be of use.
constexpr size_t most_requests = 256;
/// This bounds the memory while the pipeline is behind.
constexpr size_t most_held_frames = 4 << 20;

}  // namespace

PromptReader::~PromptReader() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  has_requests_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void PromptReader::add_process(Pid pid, Instance instance) {
  const std::lock_guard lock(mutex_);
  processes_.add(pid, std::move(instance));
}

void PromptReader::follow(records::RecordView record) {
  const std::lock_guard lock(mutex_);
  processes_.follow(record);
}

std::optional<Instance> PromptReader::instance_of(Pid pid) const {
  const std::lock_guard lock(mutex_);
  const Instance* instance = processes_.find(pid);
  return instance != nullptr ? std::optional(*instance) : std::nullopt;
}

bool PromptReader::has_processes() const {
  const std::lock_guard lock(mutex_);
  return !processes_.empty();
}

bool PromptReader::read_soon(Request request) {
  std::unique_lock lock(mutex_);
  if (processes_.find(request.pid) == nullptr) return false;
  if (requests_.size() == most_requests || std::ranges::count(requests_, request) != 0) return true;
  requests_.push_back(request);
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  lock.unlock();
  has_requests_.notify_one();
  return true;
}

void PromptReader::run() {
  kernel::favour_this_thread(-15);
  std::unique_lock lock(mutex_);
  while (true) {
    has_requests_.wait(lock, [this] { return is_stopped_ || !requests_.empty(); });
    if (is_stopped_) return;
    const Request request = requests_.front();
    lock.unlock();
    read_now(request);
    lock.lock();
    requests_.pop_front();
    has_read_.notify_one();
  }
}

void PromptReader::read_now(Request request) {
  const std::optional<Instance> instance = instance_of(request.pid);
  if (!instance) return;
  const Timestamp time = kernel::event_time_now();
  Result<Stack> stack = instance->runtime->read({request.tid, instance->load_bias});
  if (!stack && stack.error().system_code == EPERM) was_refused_ = true;

  const std::lock_guard lock(mutex_);
  if (!stack || stack->frames.empty() || held_frames_ > most_held_frames) return;
  held_frames_ += stack->frames.size();
  std::deque<Reading>& readings = readings_[request.tid];
  readings.insert(std::ranges::upper_bound(readings, time, {}, &Reading::time), {time, std::move(*stack)});
}

std::vector<Stack> PromptReader::readings_near(Pid tid, Timestamp time) {
  std::unique_lock lock(mutex_);
  // The pipeline can be so prompt that the reading is still under way.
  const Nanoseconds age = kernel::event_time_now() - time;
  if (age < longest_distance) {
    has_read_.wait_for(lock, std::chrono::nanoseconds(longest_distance - age),
                       [&] { return std::ranges::count(requests_, tid, &Request::tid) == 0; });
  }
  const auto thread = readings_.find(tid);
  if (thread == readings_.end()) return {};

  const std::deque<Reading>& readings = thread->second;
  const auto later = std::ranges::lower_bound(readings, time, {}, &Reading::time);
  const Nanoseconds to_later = later != readings.end() ? later->time - time : UINT64_MAX;
  const Nanoseconds to_earlier = later != readings.begin() ? time - std::prev(later)->time : UINT64_MAX;
  // With a reading on each side, neither of them prompt, the thread's function is known only if it has not changed.
  const bool has_moved =
      std::max(to_later, to_earlier) <= longest_distance &&
      !std::ranges::equal(later->stack.frames, std::prev(later)->stack.frames, {}, &Frame::function, &Frame::function);
  const Nanoseconds limit = has_moved ? prompt_distance : longest_distance;
  std::vector<Stack> stacks;
  if (to_later <= limit) stacks.push_back(later->stack);
  if (to_earlier <= limit) stacks.push_back(std::prev(later)->stack);
  if (to_earlier < to_later) std::ranges::reverse(stacks);
  return stacks;
}

void PromptReader::forget_before(Timestamp time) {
  const std::lock_guard lock(mutex_);
  for (auto& [tid, readings] : readings_) {
    while (!readings.empty() && readings.front().time + longest_distance < time) {
      held_frames_ -= readings.front().stack.frames.size();
      readings.pop_front();
    }
  }
  erase_if(readings_, [](const auto& thread) { return thread.second.empty(); });
}

}  // namespace scorch::runtimes
