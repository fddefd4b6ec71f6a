#include "sources/capture/drain.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>

#include "perf/kernel/event_clock.h"
#include "perf/kernel/priority.h"

namespace scorch::capture {
namespace {

constexpr size_t queue_limit_bytes = 128 << 20;
/// Bounds how stale a quiet recording or a live view can be.
constexpr int idle_wait_ms = 125;
/// After sideband has woken us, more is likely to follow, and is left to gather for this long.
constexpr int sideband_rest_ms = 10;
/// A sleeping worker is woken for sideband, at the end of a batch, and once this much has gathered.
constexpr size_t worker_backlog_bytes = 4 << 20;

}  // namespace

Drain::Drain(DrainSources sources, const records::EventTable& events, RoundQueue& queue, Nanoseconds batch_time)
    : sources_(std::move(sources)), queue_(queue), batch_time_(batch_time), builder_(events, queue_limit_bytes) {}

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
  watch(*sources_.sideband);

  batch_started_at_ = kernel::event_time_now();
  last_round_at_ = batch_started_at_;
  size_t sideband_bytes = 0;
  while (watched[0].revents == 0) {
    if (sideband_bytes == 0) {
      poll(watched.data(), watched.size(), idle_wait_ms);
    } else {
      const bool flooding = sideband_bytes > sources_.sideband_bytes / 64;
      poll(watched.data(), without_sideband, flooding ? 1 : sideband_rest_ms);
    }
    sideband_bytes = read_round(sideband_bytes != 0);
  }
}

size_t Drain::read_round(bool follows_sideband) {
  const size_t queued_bytes = queue_.queued_bytes();
  builder_.begin(queue_.take_buffer(), queued_bytes);
  sources_.sideband->drain(builder_);
  const size_t sideband_bytes = builder_.size();
  for (SampleSource* source : sources_.samples) {
    source->drain(builder_);
  }

  Round round = builder_.end();
  const Timestamp now = kernel::event_time_now();
  longest_gap_ = std::max(longest_gap_, now - last_round_at_);
  last_round_at_ = now;
  round.ends_batch = now - batch_started_at_ >= batch_time_;
  if (round.ends_batch) batch_started_at_ = now;
  // The sorter releases sideband a round later, and the files of a JIT runtime must be opened while it lives.
  const bool is_urgent = sideband_bytes != 0 || follows_sideband;
  const bool wake = round.ends_batch || is_urgent || queued_bytes + round.records.size() >= worker_backlog_bytes;
  queue_.push(std::move(round), wake);
  return sideband_bytes;
}

}  // namespace scorch::capture
