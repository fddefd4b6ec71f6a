#include "sources/capture/command_line_reader.h"

#include <algorithm>
#include <chrono>

#include "perf/kernel/event_clock.h"
#include "perf/kernel/priority.h"
#include "sources/capture/ring_layout.h"

namespace scorch::capture {
namespace {

/// The kernel reports an exec a little before it has set the arguments up. The pause between tries doubles from the
/// first of these to the second.
constexpr std::chrono::microseconds first_retry_pause{100};
constexpr std::chrono::microseconds longest_retry_pause{100'000};

/// Each argument ends in a zero, and a program that rewrites them may pad them with more.
std::string joined_by_spaces(std::string arguments) {
  arguments.erase(arguments.find_last_not_of('\0') + 1);
  std::ranges::replace(arguments, '\0', ' ');
  if (arguments.size() > CommandLineReader::longest_text) {
    arguments.replace(CommandLineReader::longest_text, std::string::npos, "...");
  }
  return arguments;
}

/// Two bytes more than are kept tell that there is more, even if the first of them only ends an argument.
constexpr size_t bytes_to_read = CommandLineReader::longest_text + 2;

}  // namespace

CommandLineReader::CommandLineReader(records::EventTable opened, bool shares_rings)
    : opened_(std::move(opened)), shares_rings_(shares_rings), thread_([this] { run(); }) {}

CommandLineReader::~CommandLineReader() {
  stop();
  thread_.join();
}

void CommandLineReader::stop() {
  const std::lock_guard lock(mutex_);
  is_stopped_ = true;
  changed_.notify_one();
}

void CommandLineReader::read_running(Pid pid) {
  const std::optional<std::string> name = proc_.name(pid);
  if (!name) return;
  std::unique_lock lock(mutex_);
  const CommandLineLedger::Request request{pid, kernel::event_time_now()};
  ledger_.want(request, *name);
  lock.unlock();
  if (try_to_answer(request)) return;
  // Kernel threads never have arguments.
  lock.lock();
  ledger_.answer(request, std::nullopt);
}

void CommandLineReader::exchange(Round& round, Timestamp read_at) {
  const bool has_loss = may_have_lost_sideband(round.records);
  std::unique_lock lock(mutex_);
  const bool has_exec = ledger_.follow(round.records);
  if (has_loss) ledger_.forget_all();
  round.command_lines = ledger_.settle(read_at);
  has_new_requests_ |= has_exec;
  lock.unlock();
  if (has_exec) changed_.notify_one();
}

bool CommandLineReader::may_have_lost_sideband(Bytes round) const {
  const auto sideband_event = static_cast<EventId>(opened_.size() - 1);
  for (const records::RecordView record : records::RecordRange(round)) {
    if (record.type() != records::RecordType::lost) continue;
    if (shares_rings_ || opened_.owner_of_id(ring_record_id(record)).value_or(sideband_event) == sideband_event) {
      return true;
    }
  }
  return false;
}

void CommandLineReader::run() {
  kernel::favour_this_thread(-15);
  const auto has_news = [this] { return has_new_requests_ || is_stopped_; };
  std::chrono::microseconds pause = first_retry_pause;
  for (bool must_retry = false;;) {
    std::unique_lock lock(mutex_);
    if (must_retry) {
      changed_.wait_for(lock, pause, has_news);
    } else {
      changed_.wait(lock, has_news);
    }
    if (is_stopped_) return;
    pause = std::exchange(has_new_requests_, false) ? first_retry_pause : std::min(2 * pause, longest_retry_pause);
    const std::vector<CommandLineLedger::Request> requests = ledger_.unanswered();
    lock.unlock();

    must_retry = false;
    for (const CommandLineLedger::Request request : requests) {
      if (!try_to_answer(request)) must_retry = true;
    }
  }
}

bool CommandLineReader::try_to_answer(CommandLineLedger::Request request) {
  std::optional<std::string> arguments = proc_.arguments(request.pid, bytes_to_read);
  if (arguments && arguments->empty()) return false;
  std::optional<std::string> name = proc_.name(request.pid);
  std::optional<CommandLineLedger::Reading> reading;
  if (arguments && name) reading = {.text = joined_by_spaces(std::move(*arguments)), .name = std::move(*name)};

  // The clock is read under the lock, so every round that the ledger has already followed is older than the reading.
  const std::lock_guard lock(mutex_);
  if (reading) reading->ended_at = kernel::event_time_now();
  if (!is_stopped_) ledger_.answer(request, std::move(reading));
  return true;
}

}  // namespace scorch::capture
