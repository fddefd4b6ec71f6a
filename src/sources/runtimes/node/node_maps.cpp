#include "sources/runtimes/node/node_maps.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/file.h"
#include "base/text.h"
#include "perf/kernel/program_path.h"
#include "perf/records/sideband.h"

namespace scorch::runtimes {
namespace {

/// Plain --perf-basic-prof would also leave a log in the current folder. The second flag gives each interpreted
/// function an address of its own.
constexpr std::string_view node_flags = "--perf-basic-prof-only-functions --interpreted-frames-native-stack";

/// `text` is an argument, which may be a shell's whole script, or the first line of a script.
bool mentions_node(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return std::string_view(";&|(!\t\r\n").find(letter) != std::string_view::npos; }, ' ');
  return std::ranges::any_of(split(text, ' '), [](std::string_view word) {
    const std::string_view name = base_name(word);
    return name == "node" || name == "nodejs" || name == "npm" || name == "npx" || name == "yarn" || name == "pnpm";
  });
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The "#!" line of the program that `execvp` would run, or nothing.
std::string interpreter_line(const std::string& program) {
  const Result<FileDescriptor> file = open_regular_file(kernel::program_path(program).value_or(""));
  if (!file) return {};
  std::array<uint8_t, 256> start{};
  const std::string text(start.begin(), start.begin() + read_some(file->get(), start).value_or(0));
  return text.starts_with("#!") ? text.substr(0, text.find('\n')) : "";
}

bool asks_for_names(std::string text) {
  std::ranges::replace(text, '_', '-');
  return text.find("--perf-basic-prof") != std::string::npos || text.find("--perf-prof") != std::string::npos;
}

}  // namespace

NodeMaps::~NodeMaps() {
  for (const Pid pid : nodes_) {
    unlink(fmt::format("/tmp/perf-{}.map", pid).c_str());
  }
}

void NodeMaps::prepare(std::span<const std::string> command, kernel::LaunchOptions& launch) {
  const std::string options = variable("NODE_OPTIONS");
  if (command.empty() || asks_for_names(options) || std::ranges::any_of(command, asks_for_names)) return;
  is_active_ = std::ranges::any_of(command, mentions_node) || mentions_node(interpreter_line(command.front()));
  if (!is_active_) return;
  launch.environment.emplace_back("NODE_OPTIONS",
                                  fmt::format("{}{}{}", options, options.empty() ? "" : " ", node_flags));
  if (launch.say) launch.say(fmt::format("adding {} to NODE_OPTIONS, for names. --no-runtimes does not", node_flags));
}

void NodeMaps::note(records::RecordView record) {
  if (!is_active_) return;
  if (record.type() == records::RecordType::fork) {
    const std::optional<records::Task> task = parse_task(record);
    if (!task || task->pid == task->parent_pid) return;
    if (descendants_.contains(task->parent_pid)) {
      descendants_.insert(task->pid);
    } else if (task->parent_pid != getpid()) {
      // A stranger may get the id of one that has gone.
      descendants_.erase(task->pid);
      nodes_.erase(task->pid);
    }
  } else if (record.type() == records::RecordType::comm) {
    const std::optional<records::Comm> comm = parse_comm(record);
    if (comm && comm->is_exec && comm->name.starts_with("node") && descendants_.contains(comm->pid))
      nodes_.insert(comm->pid);
  }
}

}  // namespace scorch::runtimes
