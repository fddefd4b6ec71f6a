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

constexpr size_t queue_limit_bytes = 128 << 20;
/// After sideband has woken us, more is likely to follow, and is left to gather for this long.
constexpr int sideband_rest_ms = 10;
/// A sleeping worker is woken for sideband, at the end of a batch, and once this much has gathered.
constexpr size_t worker_backlog_bytes = 4 << 20;
/// Small rings are read hundreds of times a second. Each round takes a buffer, so one gathers several such readings.
constexpr Nanoseconds longest_round = 20'000'000;
constexpr int prompt_wait_ms = longest_round / 1'000'000;
constexpr size_t full_round_bytes = 256 << 10;

}  // namespace

Drain::Drain(DrainSources sources, const records::EventTable& events, RoundQueue& queue, Nanoseconds batch_time)
    : sources_(std::move(sources)),
      queue_(queue),
      batch_time_(batch_time),
      builder_(events, queue_limit_bytes),
      shared_reader_(events, builder_) {}

Result<> Drain::start(int realtime_priority) {
  stop_request_ = FileDescriptor(eventfd(0, EFD_CLOEXEC));
  if (!stop_request_) return fail_system(errno, "cannot start reading samples");
  thread_ = std::thread([this, realtime_priority] {
    if (realtime_priority == 0) kernel::favour_this_thread(-20);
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
  builder_.begin(queue_.take_buffer(), queue_.queued_bytes());
  round_started_at_ = last_read_at_;
}

size_t Drain::read_sources() {
  last_read_from_ = kernel::event_time_now();
  size_t sideband_bytes = 0;
  if (sources_.sideband != nullptr) {
    const size_t before = builder_.size();
    sources_.sideband->drain(builder_);
    sideband_bytes = builder_.size() - before;
  }
  for (SampleSource* source : sources_.samples) {
    if (sources_.sideband != nullptr) {
      source->drain(builder_);
    } else {
      sideband_bytes += shared_reader_.read(*source);
    }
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
  return builder_.size() >= full_round_bytes || last_read_at_ - round_started_at_ >= longest_round ||
         last_read_at_ - batch_started_at_ >= batch_time_;
}

void Drain::end_round(bool is_urgent) {
  Round round = builder_.end();
  if (sources_.command_lines != nullptr) sources_.command_lines->exchange(round, last_read_from_);
  round.ends_batch = last_read_at_ - batch_started_at_ >= batch_time_;
  if (round.ends_batch) batch_started_at_ = last_read_at_;
  const bool wake = round.ends_batch || is_urgent || is_prompt() ||
                    queue_.queued_bytes() + round.records.size() >= worker_backlog_bytes;
  queue_.push(std::move(round), wake);
}

}  // namespace scorch::capture
