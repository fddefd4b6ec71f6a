#include "sources/clickhouse/push.h"

#include <sys/stat.h>

#include <algorithm>
#include <boost/uuid/name_generator_sha1.hpp>
#include <ctime>
#include <map>
#include <random>
#include <tuple>

#include "base/hash_map.h"
#include "base/text.h"
#include "model/profile/recorded_events.h"
#include "sources/clickhouse/row_binary.h"
#include "sources/clickhouse/tables.h"

namespace scorch::clickhouse {
namespace {

using profile::LocationId;
using profile::Profile;

boost::uuids::uuid digest_of(Bytes bytes) {
  return boost::uuids::name_generator_sha1(boost::uuids::uuid{})(bytes.data(), bytes.size());
}

/// The same on every host. Readers notice if two contents have one id.
uint64_t content_id(Bytes content) {
  const boost::uuids::uuid digest = digest_of(content);
  return load_unaligned<uint64_t>(digest.begin()) ^ load_unaligned<uint64_t>(digest.begin() + 8);
}

/// Leaves names out, so that a recording is the same one after it has been packed, or has lost its binaries.
std::string recording_id(const Profile& profile) {
  const profile::Metadata& metadata = profile.metadata;
  RowWriter facts;
  facts.add(metadata.hostname, metadata.wall_time.value_or(0), metadata.first_sample, metadata.last_sample);
  // The id of a released recording goes by the kinds of core apart, and must not change.
  for (const auto& [id, part] : profile::recorded_events(profile)) {
    const profile::Weight total = part != nullptr ? part->total : profile.events[id].total;
    facts.add(part != nullptr ? part->name : profile.events[id].name, total.samples, total.period);
  }
  uint64_t thread_sum = 0;
  for (const profile::Entry& entry : profile.entries) {
    thread_sum += entry.weight.samples * static_cast<uint32_t>(profile.threads[entry.thread].tid);
  }
  facts.add(thread_sum);
  const boost::uuids::uuid digest = digest_of(facts.bytes());
  return to_hex({digest.begin(), digest.size()});
}

uint32_t start_of(const profile::Metadata& metadata) {
  if (metadata.wall_time) return static_cast<uint32_t>(*metadata.wall_time / 1'000'000'000);
  struct stat file {};
  return static_cast<uint32_t>(stat(metadata.source.c_str(), &file) == 0 ? file.st_mtime : std::time(nullptr));
}

/// The rows of one attempt.
class PushRows {
 public:
  PushRows(const Profile& profile, Labels labels) : profile_(profile), time_(start_of(profile.metadata)) {
    std::random_device random;
    attempt_ = std::uniform_int_distribution<uint64_t>()(random);
    sends_command_lines_ = labels.erase(send_command_lines) != 0;
    const auto host = labels.extract("host");
    host_ = host ? host.mapped() : profile.metadata.hostname;
    for (const auto& [key, value] : labels) {
      label_keys_.push_back(key);
      label_values_.push_back(value);
    }
    for (const LocationId id : profile.locations.ids()) {
      location_ids_.add(add_location(id));
    }
    add_samples();
  }

  Result<> send(const Server& server, const std::string& recording) const {
    SCORCH_ASSIGN(const bool keeps_signatures, has_signatures_table(server));
    if (keeps_signatures) SCORCH_TRY(server.insert(signatures_table, signatures_.bytes()));
    SCORCH_TRY(server.insert(locations_table, locations_.bytes()));
    SCORCH_TRY(server.insert(stacks_table, stacks_.bytes()));
    SCORCH_TRY(server.insert(samples_table, samples_.bytes()));
    return server.insert(recordings_table, recording_row(recording).bytes());
  }

 private:
  /// Addresses are left out: they differ between hosts and builds, and would keep equal stacks apart.
  uint64_t add_location(LocationId id) {
    const ModuleId module_id = profile_.locations[id].address.module;
    const Module& module = profile_.modules[module_id];
    std::string_view problem;
    for (const auto& [troubled, text] : profile_.health.name_problems) {
      if (troubled == module_id) problem = text;
    }
    std::vector<std::string_view> functions;
    std::vector<std::string_view> files;
    std::vector<uint32_t> lines;
    std::vector<std::string_view> linkage_names;
    std::vector<std::string_view> units;
    std::vector<uint8_t> own_symbols;
    for (const profile::Frame& frame : profile_.frames_at(id)) {
      const profile::Function& function = profile_.functions[frame.function];
      functions.push_back(function.symbol);
      linkage_names.push_back(function.linkage_name);
      units.push_back(function.unit);
      own_symbols.push_back(function.has_own_symbol ? 1 : 0);
      files.push_back(frame.file);
      lines.push_back(frame.line);
    }

    RowWriter content;
    content.add(module.kind, module.path, module.name, as_text(module.build_id.bytes()), problem, functions, files,
                lines);
    content.add(linkage_names, units, own_symbols);
    const uint64_t location = content_id(content.bytes());
    if (!added_.insert(location).second) return location;
    locations_.add(time_, location, module.kind, module.path, module.name, as_text(module.build_id.bytes()), problem);
    locations_.add(functions, files, lines);
    signatures_.add(time_, location, linkage_names, units, own_symbols);
    return location;
  }

  uint64_t add_stack(const profile::Entry& entry, const std::vector<uint64_t>& locations) {
    const std::string& event = profile_.events[entry.event].name;
    const std::string_view comm = profile_.threads[entry.thread].comm;
    RowWriter content;
    content.add(event, comm, entry.level, locations);
    const uint64_t stack = content_id(content.bytes());
    if (added_.insert(stack).second) stacks_.add(time_, stack, event, comm, entry.level, locations);
    return stack;
  }

  /// The kind of core and the command line are further labels. If the user has one of such a name, it comes first, and
  /// so is the one found.
  void add_sample_labels(std::string_view pmu, const profile::Thread& thread) {
    if (pmu.empty() && !sends_command_lines_) {
      samples_.add(label_keys_, label_values_);
      return;
    }
    std::vector<std::string> keys = label_keys_;
    std::vector<std::string> values = label_values_;
    if (!pmu.empty()) {
      keys.emplace_back(profile::attribute::pmu);
      values.emplace_back(pmu);
    }
    if (sends_command_lines_) {
      keys.emplace_back(profile::attribute::command_line);
      values.emplace_back(thread.command_line);
    }
    samples_.add(keys, values);
  }

  void add_samples() {
    // In this order like values stand together, which the server compresses best.
    using Group = std::tuple<EventId, profile::ThreadId, uint64_t, uint64_t, int32_t, std::string_view>;
    const profile::AttributeSets::Column pmus = profile_.attributes.column(profile::attribute::pmu);
    std::map<Group, profile::Weight> groups;
    std::vector<uint64_t> stack;
    for (const profile::Entry& entry : profile_.entries) {
      stack.clear();
      profile_.walk_stack(entry, [&](LocationId id) { stack.push_back(location_ids_[id]); });
      const uint64_t stack_id = add_stack(entry, stack);
      stack.resize(1);
      groups[{entry.event, entry.thread, add_stack(entry, stack), stack_id, entry.cpu, pmus.text(entry.attributes)}] +=
          entry.weight;
    }
    for (const auto& [group, weight] : groups) {
      const auto& [event, thread_id, leaf, stack_id, cpu, pmu] = group;
      const profile::Thread& thread = profile_.threads[thread_id];
      samples_.add(time_, attempt_, host_);
      add_sample_labels(pmu, thread);
      samples_.add(profile_.events[event].name, thread.comm, thread.pid, thread.tid, cpu, leaf, stack_id);
      samples_.add(weight.samples, weight.period);
    }
  }

  RowWriter recording_row(const std::string& recording) const {
    std::vector<std::string_view> names;
    std::vector<uint8_t> flags;
    uint64_t samples = 0;
    for (const profile::Event& event : profile_.events) {
      names.emplace_back(event.name);
      flags.push_back(
          static_cast<uint8_t>((event.unit == profile::Unit::nanoseconds ? event_counts_time : 0) |
                               (event.kind == profile::EventKind::cpu_time ? event_is_cpu_time : 0) |
                               (has_waits(event.kind) ? event_is_blocked_time : 0) |
                               (event.kind == profile::EventKind::runnable_time ? event_is_runnable_time : 0) |
                               (profile_.health.is_thinned ? event_is_thinned : 0) |
                               (event.precise ? event_is_precise : 0) | (event.has_stacks ? event_has_stacks : 0)));
      samples += event.total.samples;
    }
    const profile::Metadata& metadata = profile_.metadata;
    const profile::Health& health = profile_.health;
    RowWriter row;
    row.add(time_, attempt_, host_, label_keys_, label_values_);
    row.add(recording, names, flags, samples, metadata.last_sample - metadata.first_sample);
    row.add(metadata.os_release, metadata.cpu_description, metadata.architecture);
    row.add(health.lost_samples, health.throttles, health.shortened_stacks, health.stack_size);
    row.add(health.frame_pointer_stacks, health.target_cpu_time, health.warnings);
    return row;
  }

  const Profile& profile_;
  uint32_t time_;
  uint64_t attempt_ = 0;
  bool sends_command_lines_ = false;
  std::string host_;
  std::vector<std::string> label_keys_;
  std::vector<std::string> label_values_;
  IdVector<LocationId, uint64_t> location_ids_;
  HashSet<uint64_t> added_;
  RowWriter locations_;
  RowWriter signatures_;
  RowWriter stacks_;
  RowWriter samples_;
};

}  // namespace

profile::Detail pushed_detail_for(const Labels& labels) {
  profile::Detail detail = pushed_detail;
  detail.command_lines = labels.contains(send_command_lines);
  return detail;
}

Result<Pushed> push_profile(const Server& server, const Profile& profile, Labels labels) {
  if (profile.entries.empty()) return Pushed::empty;
  const std::string recording = recording_id(profile);
  // A file without a clock has a time that changes when it is copied.
  const std::string at_its_time =
      profile.metadata.wall_time ? fmt::format(" AND time = toDateTime({})", start_of(profile.metadata)) : "";
  SCORCH_ASSIGN(const std::string answer, server.select(fmt::format("SELECT recording FROM {} WHERE recording = '{}'{}",
                                                                    recordings_table, recording, at_its_time)));
  if (!answer.empty()) {
    std::string_view found;
    SCORCH_TRY(RowReader(answer).read(found));
    if (found != recording) return RowReader::malformed();
    return Pushed::already_there;
  }
  SCORCH_TRY(PushRows(profile, std::move(labels)).send(server, recording));
  return Pushed::stored;
}

}  // namespace scorch::clickhouse
