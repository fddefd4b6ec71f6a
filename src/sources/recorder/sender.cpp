#include "sources/recorder/sender.h"

#include <algorithm>
#include <random>

#include "sources/clickhouse/push.h"
#include "sources/load/load.h"

namespace scorch::recorder {
namespace {

constexpr std::chrono::seconds closing_patience{10};

/// Doubles from one second to about four minutes. Its random part keeps hosts from coming back all at once.
std::chrono::milliseconds pause_after(size_t failures) {
  const int64_t longest = int64_t{500} << std::min<size_t>(failures, 9);
  std::random_device random;
  return std::chrono::milliseconds(std::uniform_int_distribution<int64_t>(longest / 2, longest)(random));
}

Result<profile::Profile> load_for_push(const std::string& path, const clickhouse::Labels& labels) {
  return load::load_profile({.file = {.path = path, .threads = 1}}, {}, clickhouse::pushed_detail_for(labels));
}

}  // namespace

Sender::Sender(clickhouse::Server server, const clickhouse::Spool& spool, std::string open_path, Warn warn)
    : server_(std::move(server)), spool_(spool), warn_(std::move(warn)), open_path_(std::move(open_path)) {
  server_.cancel_on(cancelled_);
  thread_ = std::thread([this] { work(); });
}

Sender::~Sender() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, closing_patience, [this] { return closed_; });
  cancelled_ = true;
  lock.unlock();
  thread_.join();
}

void Sender::finished_before(std::string open_path) {
  const std::scoped_lock lock(mutex_);
  open_path_ = std::move(open_path);
  changed_.notify_all();
}

void Sender::work() {
  std::unique_lock lock(mutex_);
  for (size_t failures = 0; !closed_;) {
    const std::string open_path = open_path_;
    const bool last_try = closing_;
    lock.unlock();
    const Result<> sent = send_waiting(open_path, failures);
    if (!sent && !cancelled_) warn_(sent.error().message + " The recordings wait on disk.");
    lock.lock();

    failures = sent ? 0 : failures + 1;
    closed_ = last_try;
    if (sent) {
      changed_.wait(lock, [&] { return closing_ || open_path_ != open_path; });
    } else {
      changed_.wait_for(lock, pause_after(failures), [this] { return closing_; });
    }
  }
  changed_.notify_all();
}

Result<> Sender::send_waiting(const std::string& open_path, size_t failures) const {
  std::vector<clickhouse::Spool::File> files = spool_.files();
  std::erase_if(files, [&](const auto& file) {
    return file.state != clickhouse::Spool::State::waiting || file.path >= open_path;
  });
  // Each try starts elsewhere, so that a file which the server always refuses does not hold up the others.
  for (size_t index = 0; index < files.size() && !cancelled_; ++index) {
    SCORCH_TRY(send(files[(index + failures) % files.size()].path));
  }
  return {};
}

Result<> Sender::send(const std::string& path) const {
  // The labels are read first. `Spool::trim` removes them last, so a file that is still there has had them.
  const Result<clickhouse::Labels> labels = clickhouse::Spool::labels_of(path);
  const Result<profile::Profile> profile = labels ? load_for_push(path, *labels) : Failure(labels.error());
  if (!profile) {
    if (profile.error().system_code == ENOENT) return {};
    if (profile.error().system_code != 0) return Failure(profile.error());
    warn_(fmt::format("{} cannot be pushed, and is set aside: {}", path, profile.error().message));
    return clickhouse::Spool::mark(path, clickhouse::Spool::State::unreadable);
  }
  SCORCH_TRY(clickhouse::push_profile(server_, *profile, *labels));
  return clickhouse::Spool::mark(path, clickhouse::Spool::State::sent);
}

}  // namespace scorch::recorder
