#include "perf/kernel/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>

#include "base/file.h"
#include "base/text.h"

namespace scorch::kernel {
namespace {

std::vector<Pid> numbered_entries(const std::string& folder) {
  std::vector<Pid> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return numbers;
  while (const dirent* entry = readdir(listing.get())) {
    if (const auto number = parse_integer<Pid>(entry->d_name)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

/// Takes the text before `separator`, and the separator, off the front of `text`.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

/// The status file spells a newline and a backslash in a thread's name as `\n` and `\\`.
std::string unescaped_thread_name(std::string_view text) {
  std::string name;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool escaped = text[at] == '\\' && at + 1 < text.size();
    if (escaped) ++at;
    name += escaped && text[at] == 'n' ? '\n' : text[at];
  }
  return name;
}

std::optional<ProcMapping> parse_maps_line(std::string_view line) {
  const auto start = parse_integer<uint64_t>(take_until(line, '-'), 16);
  const auto end = parse_integer<uint64_t>(take_until(line, ' '), 16);
  const std::string_view access = take_until(line, ' ');
  const auto offset = parse_integer<uint64_t>(take_until(line, ' '), 16);
  const auto major = parse_integer<uint32_t>(take_until(line, ':'), 16);
  const auto minor = parse_integer<uint32_t>(take_until(line, ' '), 16);
  const auto inode = parse_integer<uint64_t>(take_until(line, ' '));
  if (!start || !end || access.size() != 4 || !offset || !major || !minor || !inode) return std::nullopt;

  ProcMapping mapping{.start = *start, .end = *end, .offset = *offset};
  if (access[0] == 'r') mapping.protection |= PROT_READ;
  if (access[1] == 'w') mapping.protection |= PROT_WRITE;
  if (access[2] == 'x') mapping.protection |= PROT_EXEC;
  mapping.flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
  mapping.inode = {.major = *major, .minor = *minor, .number = *inode};
  mapping.path = line.substr(std::min(line.size(), line.find_first_not_of(' ')));
  return mapping;
}

}  // namespace

std::vector<Pid> Proc::processes() const {
  return numbered_entries(root_);
}

std::vector<Pid> Proc::threads(Pid pid) const {
  return numbered_entries(fmt::format("{}/{}/task", root_, pid));
}

std::vector<Pid> Proc::descendants(std::span<const Pid> ancestors) const {
  std::multimap<Pid, Pid> children;
  for (const Pid pid : processes()) {
    const auto found = status(pid);
    if (found && pid != getpid()) children.emplace(found->parent_pid, pid);
  }
  std::vector<Pid> below;
  for (std::vector<Pid> parents(ancestors.begin(), ancestors.end()); !parents.empty();) {
    if (const auto child = children.extract(parents.back())) {
      parents.push_back(child.mapped());
      below.push_back(child.mapped());
    } else {
      parents.pop_back();
    }
  }
  return below;
}

std::vector<Pid> Proc::with_children_since(const std::set<Pid>& parents, std::span<const Pid> earlier) const {
  std::vector<Pid> family(parents.begin(), parents.end());
  if (family.empty()) return family;
  std::multimap<Pid, Pid> children;
  for (const Pid pid : processes()) {
    if (parents.contains(pid) || std::ranges::binary_search(earlier, pid)) continue;
    if (const auto found = status(pid)) children.emplace(found->parent_pid, pid);
  }
  for (size_t parent = 0; parent < family.size(); ++parent) {
    while (const auto child = children.extract(family[parent])) {
      family.push_back(child.mapped());
    }
  }
  return family;
}

std::optional<Nanoseconds> Proc::cpu_time(Pid pid) const {
  // utime, stime, cutime and cstime are fields 14 to 17. Field 2 is the name, which ends at the last parenthesis.
  constexpr size_t first_after_name = 12;
  constexpr size_t count = 4;
  const std::string text = read_file(fmt::format("{}/{}/stat", root_, pid)).value_or("");
  const std::vector<std::string_view> fields = split(std::string_view(text).substr(text.rfind(')') + 1), ' ');
  if (fields.size() < first_after_name + count) return std::nullopt;
  uint64_t ticks = 0;
  for (const std::string_view field : std::span(fields).subspan(first_after_name, count)) {
    ticks += parse_integer<uint64_t>(field).value_or(0);
  }
  return ticks * (1'000'000'000 / static_cast<Nanoseconds>(sysconf(_SC_CLK_TCK)));
}

std::optional<Nanoseconds> Proc::run_queue_time(Pid tid) const {
  const std::string text = read_file(fmt::format("{}/{}/schedstat", root_, tid)).value_or("");
  const std::vector<std::string_view> fields = split(text, ' ');
  return fields.size() > 1 ? parse_integer<Nanoseconds>(fields[1]) : std::nullopt;
}

std::optional<ThreadStatus> Proc::status(Pid tid) const {
  const auto text = read_file(fmt::format("{}/{}/status", root_, tid));
  if (!text) return std::nullopt;

  ThreadStatus status;
  for (std::string_view line : split(*text, '\n')) {
    const std::string_view key = take_until(line, '\t');
    if (key == "Name:") status.name = unescaped_thread_name(line);
    if (key == "State:") {
      status.is_zombie = line.starts_with('Z') || line.starts_with('X');
      status.is_stopped = line.starts_with('T') || line.starts_with('t');
      status.is_runnable = line.starts_with('R');
    }
    if (key == "SigIgn:") status.ignored_signals = parse_integer<uint64_t>(line, 16).value_or(0);
    if (key == "Tgid:") status.pid = parse_integer<Pid>(line).value_or(0);
    if (key == "PPid:") status.parent_pid = parse_integer<Pid>(line).value_or(0);
    if (key == "Uid:") status.user = parse_integer<uint32_t>(take_until(line, '\t')).value_or(0);
  }
  if (status.pid == 0) return std::nullopt;
  return status;
}

std::optional<std::string> Proc::name(Pid pid) const {
  auto text = read_file(fmt::format("{}/{}/comm", root_, pid));
  if (!text || !text->ends_with('\n')) return std::nullopt;
  text->pop_back();
  return std::move(*text);
}

std::optional<std::string> Proc::arguments(Pid pid, size_t most_bytes) const {
  const auto file = open_file(fmt::format("{}/{}/cmdline", root_, pid), O_RDONLY);
  if (!file) return std::nullopt;
  // A second read could be of another program than the first.
  ByteBuffer bytes(most_bytes);
  const auto size = read_some(file->get(), bytes);
  if (!size) return std::nullopt;
  return std::string(as_text(Bytes(bytes).first(*size)));
}

std::vector<ProcMapping> Proc::mappings(Pid pid) const {
  std::vector<ProcMapping> mappings;
  for (const Pid tid : threads(pid)) {
    const auto text = read_file(fmt::format("{}/{}/task/{}/maps", root_, pid, tid));
    if (!text) continue;
    for (const std::string_view line : split(*text, '\n')) {
      if (auto mapping = parse_maps_line(line)) mappings.push_back(std::move(*mapping));
    }
    if (!mappings.empty()) break;
  }
  return mappings;
}

bool Proc::thread_is_alive(Pid tid) const {
  const auto found = status(tid);
  return found && !found->is_zombie;
}

bool Proc::process_is_alive(Pid pid) const {
  return thread_is_alive(pid) || std::ranges::any_of(threads(pid), [this](Pid tid) { return thread_is_alive(tid); });
}

std::optional<int64_t> Proc::setting(std::string_view name) const {
  const auto text = read_file(fmt::format("{}/sys/{}", root_, name));
  return text ? parse_integer<int64_t>(trimmed(*text)) : std::nullopt;
}

}  // namespace scorch::kernel
