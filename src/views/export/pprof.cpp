#include "views/export/pprof.h"

#include <algorithm>
#include <deque>
#include <map>
#include <protozero/pbf_builder.hpp>
#include <set>
#include <utility>

#include "base/gzip.h"
#include "base/numbering.h"
#include "base/text.h"
#include "model/analysis/heap_estimates.h"
#include "views/export/callgrind.h"
#include "views/export/gmon.h"

namespace scorch::exports {
namespace {

/// The field numbers of profile.proto.
namespace proto {
using Tag = protozero::pbf_tag_type;
enum class Profile : Tag {
  sample_type = 1,
  sample,
  mapping,
  location,
  function,
  string_table,
  time_nanos = 9,
  duration_nanos,
  period_type,
  period,
  default_sample_type = 14,
};
enum class ValueType : Tag { type = 1, unit };
enum class Sample : Tag { location_id = 1, value, label };
enum class Label : Tag { key = 1, str, num };
enum class Mapping : Tag {
  id = 1,
  memory_start,
  memory_limit,
  file_offset,
  filename,
  build_id,
  has_functions,
  has_filenames,
  has_line_numbers,
  has_inline_frames,
};
enum class Location : Tag { id = 1, mapping_id, address, line };
enum class Line : Tag { function_id = 1, line };
enum class Function : Tag { id = 1, name, system_name, filename };
}  // namespace proto

/// Ids in the file start at 1. Every number is written as unsigned, which is the same on the wire.
class PprofWriter {
 public:
  PprofWriter(Output& output, const profile::Profile& profile, PprofTypeNames names)
      : gzip_(output), profile_(profile), type_names_(names) {
    strings_("");
  }

  Result<> write() {
    write_sample_types();
    for (const profile::Entry& entry : profile_.entries) {
      write_sample(entry);
      drain();
    }
    for (const profile::LocationId id : locations_.values()) {
      write_location(id);
      drain();
    }
    write_mappings();
    write_functions();
    for (const std::string_view text : strings_.values()) {
      message_.add_string(proto::Profile::string_table, printable(text));
    }
    const profile::Metadata& metadata = profile_.metadata;
    if (metadata.wall_time) message_.add_uint64(proto::Profile::time_nanos, *metadata.wall_time);
    message_.add_uint64(proto::Profile::duration_nanos, metadata.last_sample - metadata.first_sample);
    gzip_.write(buffer_);
    return gzip_.finish();
  }

 private:
  template <class Fields>
  using Message = protozero::pbf_builder<Fields>;

  struct Extent {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    uint64_t file_offset = 0;
    bool has_lines = false;
  };

  void drain() {
    if (buffer_.size() < 64 << 10) return;
    gzip_.write(buffer_);
    buffer_.clear();
  }

  uint32_t copied(std::string_view text) { return strings_(own_text_.emplace_back(text)); }

  void write_value_type(proto::Profile field, uint32_t type, std::string_view unit) {
    Message<proto::ValueType> value(message_, field);
    value.add_uint64(proto::ValueType::type, type);
    value.add_uint64(proto::ValueType::unit, strings_(unit));
  }

  /// Events that differ only in their punctuation must not get the same plain name.
  std::string type_name(const profile::Event& event, std::set<std::string>& taken) const {
    if (type_names_ == PprofTypeNames::as_events) return event.name;
    std::string name = callgrind_event_name(event.name);
    while (taken.contains(name) || taken.contains(name + "_samples")) {
      name += '_';
    }
    taken.insert({name, name + "_samples"});
    return name;
  }

  /// pprof's own names for the heap start like this. Empty for any other event.
  static std::string_view heap_prefix(profile::EventKind kind) {
    using enum profile::EventKind;
    return kind == allocated_bytes ? "alloc" : kind == live_bytes ? "inuse" : kind == bytes_at_peak ? "peak" : "";
  }

  /// Each event has two values: its samples, or on the heap its blocks, and then its period.
  void write_sample_types() {
    std::set<std::string> taken;
    for (const EventId id : profile_.events.ids()) {
      const profile::Event& event = profile_.events[id];
      first_value_.add(value_count_);
      if (event.total.samples == 0) continue;
      const std::string_view heap = heap_prefix(event.kind);
      const std::string name = heap.empty() ? type_name(event, taken) : fmt::format("{}_space", heap);
      const uint32_t samples = copied(heap.empty() ? name + "_samples" : fmt::format("{}_objects", heap));
      const std::string_view unit = event.unit == profile::Unit::events ? "count" : profile::name_of(event.unit);
      write_value_type(proto::Profile::sample_type, samples, "count");
      write_value_type(proto::Profile::sample_type, copied(name), unit);
      if (value_count_ == 0) {
        write_value_type(proto::Profile::period_type, copied(name), unit);
        message_.add_uint64(proto::Profile::period, event.total.period / event.total.samples);
        message_.add_uint64(proto::Profile::default_sample_type, event.total.period > 0 ? copied(name) : samples);
        main_binary_ = hottest_binary(profile_, id);
      }
      value_count_ += 2;
    }
    if (value_count_ == 0) write_value_type(proto::Profile::sample_type, strings_("samples"), "count");
  }

  void write_sample(const profile::Entry& entry) {
    Message<proto::Sample> sample(message_, proto::Profile::sample);
    numbers_.clear();
    profile_.walk_stack(entry, [&](profile::LocationId id) { numbers_.push_back(locations_(id) + 1); });
    sample.add_packed_uint64(proto::Sample::location_id, numbers_.begin(), numbers_.end());
    numbers_.assign(value_count_, 0);
    numbers_[first_value_[entry.event]] = is_of_heap(profile_.events[entry.event].kind)
                                              ? analysis::HeapEstimate::of(profile_, entry).whole_blocks()
                                              : entry.weight.samples;
    numbers_[first_value_[entry.event] + 1] = entry.weight.period;
    sample.add_packed_uint64(proto::Sample::value, numbers_.begin(), numbers_.end());

    const auto add_label = [&](std::string_view key, proto::Label kind, uint64_t value) {
      Message<proto::Label> label(sample, proto::Sample::label);
      label.add_uint64(proto::Label::key, strings_(key));
      label.add_uint64(kind, value);
    };
    const profile::Thread& thread = profile_.threads[entry.thread];
    add_label("comm", proto::Label::str, strings_(thread.comm));
    if (thread.pid >= 0) add_label("pid", proto::Label::num, static_cast<uint64_t>(thread.pid));
    if (thread.tid >= 0) add_label("tid", proto::Label::num, static_cast<uint64_t>(thread.tid));
    for (const auto& [name, value] : profile_.attributes.list(entry.attributes)) {
      if (const auto* text = std::get_if<std::string_view>(&value)) {
        add_label(name, proto::Label::str, strings_(*text));
      } else if (const auto* location = std::get_if<profile::LocationId>(&value)) {
        add_label(name, proto::Label::str, strings_(profile_.functions[profile_.locations[*location].symbol].name));
      } else {
        add_label(name, proto::Label::num, std::get<uint64_t>(value));
      }
    }
  }

  void write_location(profile::LocationId id) {
    const profile::Location& place = profile_.locations[id];
    const ModuleId module = place.address.module;
    const uint64_t address = raw(place.link_address);
    Extent& extent = extents_[module];
    if (address < extent.low && profile_.modules[module].uses_file_offsets()) extent.file_offset = place.address.offset;
    extent.low = std::min(extent.low, address);
    extent.high = std::max(extent.high, address);

    Message<proto::Location> location(message_, proto::Profile::location);
    location.add_uint64(proto::Location::id, locations_(id) + 1);
    location.add_uint64(proto::Location::mapping_id, raw(module) + 1);
    location.add_uint64(proto::Location::address, address);
    for (const profile::Frame& frame : profile_.frames_at(id)) {
      Message<proto::Line> line(location, proto::Location::line);
      line.add_uint64(proto::Line::function_id, functions_({frame.function, frame.file}) + 1);
      line.add_uint64(proto::Line::line, frame.line);
      extent.has_lines |= frame.line > 0;
    }
  }

  /// pprof takes the first mapping for the program.
  void write_mappings() {
    if (main_binary_) write_mapping(*main_binary_, extents_[*main_binary_]);
    for (const auto& [module, extent] : extents_) {
      if (module != main_binary_) write_mapping(module, extent);
    }
  }

  /// Spans the addresses seen, as if the binary were loaded where it was linked.
  void write_mapping(ModuleId id, const Extent& extent) {
    constexpr uint64_t page_mask = 0xfff;
    const Module& module = profile_.modules[id];
    const uint64_t slack = std::min(extent.low & page_mask, extent.file_offset);
    Message<proto::Mapping> mapping(message_, proto::Profile::mapping);
    mapping.add_uint64(proto::Mapping::id, raw(id) + 1);
    mapping.add_uint64(proto::Mapping::memory_start, extent.low - slack);
    mapping.add_uint64(proto::Mapping::memory_limit, std::max(extent.high, (extent.high | page_mask) + 1));
    mapping.add_uint64(proto::Mapping::file_offset, extent.file_offset - slack);
    mapping.add_uint64(proto::Mapping::filename, strings_(module.kind == ModuleKind::file ? module.path : module.name));
    mapping.add_uint64(proto::Mapping::build_id, copied(module.build_id.hex()));
    mapping.add_bool(proto::Mapping::has_functions, true);
    mapping.add_bool(proto::Mapping::has_filenames, extent.has_lines);
    mapping.add_bool(proto::Mapping::has_line_numbers, extent.has_lines);
    mapping.add_bool(proto::Mapping::has_inline_frames, extent.has_lines && profile_.detail.inlines);
  }

  /// Without a system name, since pprof would make a shorter name from it and merge what `report` keeps apart.
  void write_functions() {
    uint64_t id = 0;
    for (const auto& [function_id, file] : functions_.values()) {
      Message<proto::Function> function(message_, proto::Profile::function);
      function.add_uint64(proto::Function::id, ++id);
      function.add_uint64(proto::Function::name, strings_(profile_.functions[function_id].name));
      function.add_uint64(proto::Function::filename, strings_(file));
    }
  }

  GzipWriter gzip_;
  const profile::Profile& profile_;
  PprofTypeNames type_names_;
  std::string buffer_;
  Message<proto::Profile> message_{buffer_};
  std::deque<std::string> own_text_;
  Numbering<std::string_view> strings_;
  Numbering<profile::LocationId> locations_;
  Numbering<std::pair<profile::FunctionId, std::string_view>> functions_;
  std::map<ModuleId, Extent> extents_;
  std::optional<ModuleId> main_binary_;
  IdVector<EventId, size_t> first_value_;
  size_t value_count_ = 0;
  std::vector<uint64_t> numbers_;
};

}  // namespace

Result<> write_pprof(Output& output, const profile::Profile& profile, PprofTypeNames names) {
  return PprofWriter(output, profile, names).write();
}

}  // namespace scorch::exports
