#include "sources/capture/command_line_ledger.h"

#include <algorithm>
#include <utility>

#include "perf/records/sideband.h"
#include "sources/capture/ring_layout.h"

namespace scorch::capture {

void CommandLineLedger::want(Request request, std::string_view name) {
  open_[request].names.emplace_back(name);
}

bool CommandLineLedger::follow(Bytes round) {
  std::vector<Ending> endings;
  std::vector<records::Comm> renamings;
  bool has_exec = false;
  for (const records::RecordView record : records::RecordRange(round)) {
    if (record.type() == records::RecordType::exit) {
      const auto task = parse_task(record);
      if (task && task->tid == task->pid) endings.push_back({task->pid, ring_record_time(record)});
    } else if (record.type() == records::RecordType::comm) {
      const auto comm = parse_comm(record);
      if (comm && comm->is_exec) {
        endings.push_back({comm->pid, ring_record_time(record)});
        open_[endings.back()] = {.names = {std::string(comm->name)}, .is_of_exec = true};
        has_exec = true;
      } else if (comm && comm->tid == comm->pid) {
        renamings.push_back(*comm);
      }
    }
  }
  // A round is not in time order, so these wait until all of its requests have been made.
  for (const records::Comm& comm : renamings) {
    note_name(comm.pid, comm.name);
  }
  for (const std::vector<Ending>* list : {&endings_of_last_round_, &endings}) {
    for (const Ending ending : *list) {
      drop_overtaken(ending);
    }
  }
  endings_of_last_round_ = std::move(endings);
  return has_exec;
}

void CommandLineLedger::note_name(Pid pid, std::string_view name) {
  for (auto open = open_.lower_bound({pid, 0}); open != open_.end() && open->first.pid == pid; ++open) {
    std::vector<std::string>& names = open->second.names;
    if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
  }
}

void CommandLineLedger::drop_overtaken(Ending ending) {
  for (auto open = open_.lower_bound({ending.pid, 0}); open != open_.end() && open->first.pid == ending.pid;) {
    const Progress& progress = open->second;
    const bool is_of_later_program = progress.is_of_exec && open->first.time >= ending.time;
    const bool was_in_time = progress.reading && progress.reading->ended_at < ending.time;
    open = is_of_later_program || was_in_time ? std::next(open) : open_.erase(open);
  }
}

std::vector<CommandLineLedger::Request> CommandLineLedger::unanswered() const {
  std::vector<Request> requests;
  for (const auto& [request, progress] : open_) {
    if (!progress.reading) requests.push_back(request);
  }
  return requests;
}

void CommandLineLedger::answer(Request request, std::optional<Reading> reading) {
  const auto open = open_.find(request);
  if (open == open_.end() || open->second.reading) return;
  if (reading) {
    open->second.reading = std::move(reading);
  } else {
    open_.erase(open);
  }
}

std::vector<records::CommandLine> CommandLineLedger::settle(Timestamp time) {
  std::vector<records::CommandLine> sound;
  for (auto open = open_.begin(); open != open_.end();) {
    const std::vector<std::string>& names = open->second.names;
    std::optional<Reading>& reading = open->second.reading;
    if (!reading || reading->ended_at >= time) {
      ++open;
      continue;
    }
    if (!reading->text.empty() && std::ranges::find(names, reading->name) != names.end()) {
      sound.push_back({open->first.time, open->first.pid, std::move(reading->text)});
    }
    open = open_.erase(open);
  }
  return sound;
}

}  // namespace scorch::capture
