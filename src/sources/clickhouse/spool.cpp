#include "sources/clickhouse/spool.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <tuple>

#include "base/ids.h"
#include "base/sudo_user.h"
#include "base/text.h"
#include "sources/clickhouse/row_binary.h"

namespace scorch::clickhouse {
namespace {

/// Year to milliseconds, in UTC.
constexpr size_t stamp_digits = 17;
/// By `Spool::State`.
constexpr std::array<std::string_view, 3> state_endings = {".sent", ".unreadable", ""};

std::string labels_path(const std::string& path) {
  return path + ".labels";
}

uint64_t stamp_now() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  const int64_t milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(since_1970).count();
  const std::string text = fmt::format("{:%Y%m%d%H%M%S}{:03}", fmt::gmtime(milliseconds / 1000), milliseconds % 1000);
  return parse_integer<uint64_t>(text).value_or(0);
}

}  // namespace

Result<Spool> Spool::open(const std::string& base) {
  Spool spool;
  spool.base_ = base;
  if (auto created = open_file(base + ".lock", O_RDWR | O_CREAT | O_EXCL, 0600)) {
    if (const auto user = SudoUser::for_new_file(base)) user->give(created->get());
  }
  SCORCH_ASSIGN(spool.lock_, open_file(base + ".lock", O_RDWR | O_CREAT | O_NOFOLLOW, 0600));
  if (flock(spool.lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    return fail("another recorder rotates {}. Stop it, or choose another place with -o.", base);
  }
  for (const File& file : spool.files()) {
    const auto stamp = parse_integer<uint64_t>(file.path.substr(base.size() + 1, stamp_digits));
    spool.last_stamp_ = std::max(spool.last_stamp_, stamp.value_or(0));
  }
  return spool;
}

void Spool::remove_lock() const {
  unlink((base_ + ".lock").c_str());
}

Result<std::string> Spool::next_path(const Labels& labels) {
  last_stamp_ = std::max(last_stamp_ + 1, stamp_now());
  std::string path = fmt::format("{}.{}", base_, last_stamp_);
  if (labels.empty()) return path;

  RowWriter rows;
  for (const auto& [key, value] : labels) {
    rows.add(key, value);
  }
  SCORCH_ASSIGN(const FileDescriptor file, open_file(labels_path(path), O_WRONLY | O_CREAT | O_EXCL, 0600));
  SCORCH_TRY(write_all(file.get(), rows.bytes()));
  if (const auto user = SudoUser::for_new_file(path)) user->give(file.get());
  return path;
}

std::vector<Spool::File> Spool::files() const {
  const std::string prefix = std::string(base_name(base_)) + ".";
  const std::string folder = base_.substr(0, base_.size() + 1 - prefix.size());
  std::vector<File> found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder + ".", error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix) || name.size() < prefix.size() + stamp_digits) continue;
    const auto* const ending = std::ranges::find(state_endings, name.substr(prefix.size() + stamp_digits));
    if (ending == state_endings.end() || !parse_integer<uint64_t>(name.substr(prefix.size(), stamp_digits))) continue;
    std::error_code gone;
    const uint64_t bytes = entry->file_size(gone);
    if (!gone) found.push_back({static_cast<State>(ending - state_endings.begin()), folder + name, bytes});
  }
  std::ranges::sort(found, {}, [](const File& file) { return std::tie(file.state, file.path); });
  return found;
}

std::vector<std::string> Spool::trim(uint64_t limit, const std::string& newest) const {
  const std::vector<File> all = files();
  uint64_t total = 0;
  for (const File& file : all) {
    total += file.bytes;
  }
  std::vector<std::string> lost;
  for (const File& file : all) {
    if (total <= limit || file.path >= newest) continue;
    const bool removed = unlink(file.path.c_str()) == 0;
    // One that has just been marked as sent is met again next time.
    total -= file.bytes;
    if (!removed || file.state != State::waiting) continue;
    discard_labels(file.path);
    lost.push_back(file.path);
  }
  return lost;
}

Result<Labels> Spool::labels_of(const std::string& path) {
  const Result<std::string> text = read_file(labels_path(path));
  if (!text && text.error().system_code != ENOENT) return Failure(text.error());
  Labels labels;
  for (RowReader rows(text ? std::string_view(*text) : ""); !rows.at_end();) {
    Label label;
    if (!rows.read(label.first, label.second)) return fail("{} is damaged", labels_path(path));
    labels.insert(std::move(label));
  }
  return labels;
}

void Spool::discard_labels(const std::string& path) {
  unlink(labels_path(path).c_str());
}

Result<> Spool::mark(const std::string& path, State state) {
  const std::string marked = path + std::string(state_endings[raw(state)]);
  if (rename(path.c_str(), marked.c_str()) != 0 && errno != ENOENT) return fail_system(errno, "cannot rename {}", path);
  discard_labels(path);
  return {};
}

}  // namespace scorch::clickhouse
