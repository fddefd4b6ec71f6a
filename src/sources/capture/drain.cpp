#include "sources/capture/drain.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "perf/kernel/event_clock.h"
#include "perf/kernel/priority.h"

namespace scorch::capture {
namespace {

/// After sideband has woken us, more is likely to follow, and is left to gather for this long.
constexpr int sideband_rest_ms = 10;
/// A sleeping worker is woken for sideband, at the end of a batch, and once this much has gathered.
constexpr size_t worker_backlog_bytes = 4 << 20;
/// Small rings are read hundreds of times a second. Each round takes a buffer, so one gathers several such readings.
constexpr Nanoseconds longest_round = 20'000'000;
constexpr int prompt_wait_ms = longest_round / 1'000'000;
constexpr size_t full_round_bytes = 256 << 10;
/// A machine with several lanes also unwinds on several threads, and a round must have work for all of them.
constexpr size_t full_round_bytes_of_a_lane = 1 << 20;

}  // namespace

Drain::Drain(DrainSources sources, const records::EventTable& events, RoundQueue& queue, Nanoseconds batch_time)
    : sources_(std::move(sources)),
      queue_(queue),
      batch_time_(batch_time),
      helpers_(static_cast<unsigned>(sources_.further_lanes.size() + 1), WorkerPool::Waiting::sleeps) {
  const bool shares_rings = sources_.sideband == nullptr;
  lanes_.emplace_back(sources_.samples, events, shares_rings);
  for (SampleSource* source : sources_.further_lanes) {
    lanes_.emplace_back(std::vector{source}, events, shares_rings);
  }
}

Result<> Drain::start(int realtime_priority) {
  stop_request_ = FileDescriptor(eventfd(0, EFD_CLOEXEC));
  if (!stop_request_) return fail_system(errno, "cannot start reading samples");
  const std::lock_guard lock(starting_);
  thread_ = std::thread([this, realtime_priority] {
    if (realtime_priority == 0) kernel::favour_this_thread(-20);
    { const std::lock_guard started(starting_); }
    run();
  });
  if (realtime_priority != 0) return kernel::make_realtime(thread_, realtime_priority);
  return {};
}

void Drain::stop() {
  if (thread_.joinable()) {
    eventfd_write(stop_request_.get(), 1);
    thread_.join();
  }
  queue_.close();
}

void Drain::run() {
  std::vector<pollfd> watched{{stop_request_.get(), POLLIN, 0}};
  const auto watch = [&](const SampleSource& source) {
    for (const int descriptor : source.descriptors()) {
      watched.push_back({descriptor, POLLIN, 0});
    }
  };
  for (const SampleSource* source : sources_.samples) {
    watch(*source);
  }
  for (const SampleSource* source : sources_.further_lanes) {
    watch(*source);
  }
  const size_t without_sideband = watched.size();
  if (sources_.sideband != nullptr) watch(*sources_.sideband);

  last_read_at_ = kernel::event_time_now();
  batch_started_at_ = last_read_at_;
  begin_round();
  const auto idle_wait_ms = static_cast<int>(sources_.longest_pause / 1'000'000);
  size_t sideband_bytes = 0;
  while (true) {
    if (sideband_bytes == 0) {
      poll(watched.data(), watched.size(), is_prompt() ? std::min(prompt_wait_ms, idle_wait_ms) : idle_wait_ms);
    } else {
      const bool flooding = sideband_bytes > sources_.sideband_bytes / 64;
      poll(watched.data(), without_sideband, flooding ? 1 : std::min(sideband_rest_ms, idle_wait_ms));
    }
    // The sorter releases sideband a round later, and the files of a JIT runtime must be opened while it lives.
    const bool follows_sideband = sideband_bytes != 0;
    sideband_bytes = read_sources();
    const bool is_urgent = sideband_bytes != 0 || follows_sideband;
    if (watched[0].revents != 0) return end_round(is_urgent);
    if (is_urgent || round_is_due()) {
      end_round(is_urgent);
      begin_round();
    }
    if (sources_.rest != 0 && !is_urgent) std::this_thread::sleep_for(std::chrono::nanoseconds(sources_.rest));
  }
}

void Drain::begin_round() {
  const size_t queued_bytes = queue_.queued_bytes();
  for (DrainLane& lane : lanes_) {
    lane.begin_round(queue_.take_buffer(), queued_bytes / lanes_.size());
  }
  round_started_at_ = last_read_at_;
}

size_t Drain::read_sources() {
  last_read_from_ = kernel::event_time_now();
  if (sources_.sideband != nullptr) lanes_.front().read_sideband(*sources_.sideband);
  helpers_.for_each(lanes_.size(), [this](size_t lane, unsigned /*worker*/) { lanes_[lane].read(); });
  size_t sideband_bytes = 0;
  for (DrainLane& lane : lanes_) {
    sideband_bytes += lane.take_sideband_bytes();
  }
  const Timestamp now = kernel::event_time_now();
  longest_gap_ = std::max(longest_gap_, now - last_read_at_);
  last_read_at_ = now;
  ++wakeups_;
  return sideband_bytes;
}

bool Drain::is_prompt() const {
  return sources_.prompt_until != nullptr && last_read_at_ < sources_.prompt_until->load(std::memory_order_relaxed);
}

bool Drain::round_is_due() const {
  size_t bytes = 0;
  for (const DrainLane& lane : lanes_) {
    bytes += lane.bytes();
  }
  const size_t full_bytes = lanes_.size() == 1 ? full_round_bytes : lanes_.size() * full_round_bytes_of_a_lane;
  return bytes >= full_bytes || last_read_at_ - round_started_at_ >= longest_round ||
         last_read_at_ - batch_started_at_ >= batch_time_;
}

void Drain::end_round(bool is_urgent) {
  Round round;
  for (DrainLane& lane : lanes_) {
    lane.end_round(round);
  }
  if (sources_.command_lines != nullptr) sources_.command_lines->exchange(round, last_read_from_);
  round.ends_batch = last_read_at_ - batch_started_at_ >= batch_time_;
  if (round.ends_batch) batch_started_at_ = last_read_at_;
  const bool wake =
      round.ends_batch || is_urgent || is_prompt() || queue_.queued_bytes() + round.bytes() >= worker_backlog_bytes;
  queue_.push(std::move(round), wake);
}

}  // namespace scorch::capture
