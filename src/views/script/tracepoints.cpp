#include "views/script/tracepoints.h"

#include <fmt/core.h>
#include <traceevent/event-parse.h>

#include <algorithm>
#include <bit>

#include "base/hash_map.h"
#include "base/text.h"
#include "perf/file/tracing_data.h"
#include "views/script/trace_guards.h"

namespace scorch::script {
namespace {

/// One field of one sample.
class TraceValue {
 public:
  TraceValue(const tep_format_field& field, Bytes raw_data, bool swap) : field_(field), swap_(swap) {
    ByteCursor cursor(raw_data, swap);
    cursor.seek(static_cast<uint32_t>(field.offset));
    if (has(TEP_FIELD_IS_DYNAMIC)) {
      const uint32_t place = cursor.u32();
      cursor.seek((place & 0xffff) + (has(TEP_FIELD_IS_RELATIVE) ? cursor.position() : 0));
      bytes_ = cursor.bytes(place >> 16);
    } else {
      bytes_ = field.size == 0 ? cursor.rest() : cursor.bytes(static_cast<uint32_t>(field.size));
    }
    fits_ = cursor.ok();
  }

  bool fits() const { return fits_; }
  bool has(tep_format_flags flag) const { return (field_.flags & flag) != 0; }
  /// The library calls every array of bytes a string.
  bool is_text() const {
    return has(TEP_FIELD_IS_STRING) && std::string_view(field_.type).find("char") != std::string::npos;
  }
  bool is_list() const { return has(TEP_FIELD_IS_ARRAY) || !is_word_size(bytes_.size()); }
  std::string_view text() const { return text_before_nul(bytes_); }
  size_t item_count() const { return bytes_.size() / item_size(); }

  /// With the sign extended, if it has one.
  uint64_t item(size_t index) const {
    ByteCursor cursor(bytes_.subspan(index * item_size()), swap_);
    switch (item_size()) {
      case 1:
        return widened<int8_t>(cursor.u8());
      case 2:
        return widened<int16_t>(cursor.u16());
      case 4:
        return widened<int32_t>(cursor.u32());
      default:
        return cursor.u64();
    }
  }

 private:
  static bool is_word_size(size_t size) { return size <= 8 && std::has_single_bit(size); }
  size_t item_size() const {
    if (!is_list()) return bytes_.size();
    return is_word_size(field_.elementsize) ? field_.elementsize : 1;
  }
  template <class Signed>
  uint64_t widened(uint64_t value) const {
    return has(TEP_FIELD_IS_SIGNED) ? static_cast<uint64_t>(static_cast<Signed>(value)) : value;
  }

  const tep_format_field& field_;
  bool swap_;
  bool fits_ = false;
  Bytes bytes_;
};

void write_trace_pair(LineBuffer& line, const char* name, const TraceValue& value) {
  line.name(name);
  line.put('=');
  if (value.is_text()) return line.name(value.text());
  if (value.is_list()) line.put('[');
  for (size_t index = 0; index < value.item_count(); ++index) {
    if (index != 0) line.put(',');
    if (value.has(TEP_FIELD_IS_POINTER)) {
      line.print("{:#x}", value.item(index));
    } else if (value.has(TEP_FIELD_IS_SIGNED)) {
      line.decimal(static_cast<int64_t>(value.item(index)));
    } else {
      line.decimal(value.item(index));
    }
  }
  if (value.is_list()) line.put(']');
}

void write_trace_value(JsonWriter& json, const TraceValue& value) {
  if (value.is_text()) {
    json.value(value.text());
    return;
  }
  if (value.is_list()) json.begin_array();
  for (size_t index = 0; index < value.item_count(); ++index) {
    if (value.has(TEP_FIELD_IS_POINTER)) {
      json.address(value.item(index));
    } else if (value.has(TEP_FIELD_IS_SIGNED)) {
      json.value(static_cast<int64_t>(value.item(index)));
    } else {
      json.value(value.item(index));
    }
  }
  if (value.is_list()) json.end_array();
}

struct TraceFormat {
  tep_event* event = nullptr;
  /// Nothing if the library must not print this event. See `vet_print_format`.
  std::optional<std::vector<const tep_format_field*>> lengths;
};

}  // namespace

struct Tracepoints::State {
  State() { trace_seq_init(&sequence); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    trace_seq_destroy(&sequence);
    tep_free(handle);
  }

  static char* resolve_function(void* self, unsigned long long* address, char** module) {
    const State& state = *static_cast<State*>(self);
    const auto symbol = state.find_function ? state.find_function(RuntimeAddress{*address}) : std::nullopt;
    if (!symbol) return nullptr;
    *address = symbol->start;
    *module = nullptr;
    return const_cast<char*>(symbol->name.data());
  }

  void configure(const perfdata::TracingData& data) {
    const bool big_host = std::endian::native == std::endian::big;
    swap = data.big_endian != big_host;
    tep_set_loglevel(TEP_LOG_NONE);
    tep_set_file_bigendian(handle, data.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_local_bigendian(handle, big_host ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_long_size(handle, data.long_size);
    tep_set_function_resolver(handle, resolve_function, this);
    for (const perfdata::TracingData::KernelString& string : data.strings) {
      tep_register_print_string(handle, std::string(string.quoted).c_str(), string.address);
    }
  }

  const TraceFormat* add_format(const perfdata::TracingData::Format& source) {
    tep_event* event = nullptr;
    tep_parse_format(handle, &event, source.text.data(), source.text.size(), std::string(source.system).c_str());
    if (event == nullptr) return nullptr;
    return &(formats[static_cast<uint32_t>(event->id)] = {event, vet_print_format(*event)});
  }

  /// Shows up the faults that do not depend on a sample's values.
  void rehearse(const perfdata::TracingData::Format& source) {
    const TraceFormat* format = add_format(source);
    if (format == nullptr) return;
    for (const int filler : {0, 1}) {
      const ByteBuffer raw_data(4096, static_cast<uint8_t>(filler));
      if (can_print(*format, raw_data)) print(*format, raw_data);
    }
  }

  const TraceFormat* format_of(uint64_t id) {
    const auto found = formats.find(id);
    if (found != formats.end()) return &found->second;
    ++samples_without_format;
    return nullptr;
  }

  bool holds_all_fields(const TraceFormat& format, Bytes raw_data) {
    for (const tep_format_field* first : {format.event->format.common_fields, format.event->format.fields}) {
      for (const tep_format_field* field = first; field != nullptr; field = field->next) {
        if (TraceValue(*field, raw_data, swap).fits()) continue;
        ++short_samples;
        return false;
      }
    }
    return true;
  }

  bool can_print(const TraceFormat& format, Bytes raw_data) {
    if (!holds_all_fields(format, raw_data) || !format.lengths) return false;
    return std::all_of(format.lengths->begin(), format.lengths->end(), [&](const tep_format_field* field) {
      const TraceValue length(*field, raw_data, swap);
      return !length.is_list() && length.item(0) <= raw_data.size();
    });
  }

  std::string_view print(const TraceFormat& format, Bytes raw_data) {
    // The copy gives the library aligned bytes, and zeros wherever it reads too far.
    std::copy(raw_data.begin(), raw_data.end(), padded.begin());
    tep_record record{};
    record.data = padded.data();
    record.size = static_cast<int>(raw_data.size());
    trace_seq_reset(&sequence);
    // The library picks the format by the record's first field, so that must name the one that was vetted.
    const auto id = static_cast<uint16_t>(format.event->id);
    store_unaligned(padded.data(), swap ? byte_swapped(id) : id);
    if (tep_find_event_by_record(handle, &record) == format.event) {
      tep_print_event(handle, &sequence, &record, "%s", TEP_PRINT_INFO);
    }
    std::fill_n(padded.begin(), raw_data.size(), 0);
    return {sequence.buffer, sequence.len};
  }

  tep_handle* handle = tep_alloc();
  trace_seq sequence{};
  FunctionFinder find_function;
  bool swap = false;
  HashMap<uint64_t, TraceFormat> formats;
  ByteBuffer padded = ByteBuffer(trace_overread_bytes);
  bool damaged = false;
  uint64_t samples_without_format = 0;
  uint64_t short_samples = 0;
};

Tracepoints::Tracepoints(Bytes tracing_data, FunctionFinder find_function) : state_(std::make_unique<State>()) {
  if (tracing_data.empty()) return;
  const perfdata::TracingData data = perfdata::parse_tracing_data(tracing_data);
  state_->damaged = !data.complete;
  state_->configure(data);
  const std::vector<bool> usable =
      survivors_of(data.formats.size(), [&](size_t index) { state_->rehearse(data.formats[index]); });
  for (size_t index = 0; index < usable.size(); ++index) {
    if (!usable[index] || state_->add_format(data.formats[index]) == nullptr) state_->damaged = true;
  }
  state_->find_function = std::move(find_function);
}

Tracepoints::~Tracepoints() = default;

void Tracepoints::write_text(LineBuffer& line, uint64_t id, Bytes raw_data) {
  const TraceFormat* format = state_->format_of(id);
  if (format == nullptr) return;
  if (state_->can_print(*format, raw_data)) return line.name(state_->print(*format, raw_data));

  const size_t start = line.size();
  for (const tep_format_field* field = format->event->format.fields; field != nullptr; field = field->next) {
    const TraceValue value(*field, raw_data, state_->swap);
    if (!value.fits()) continue;
    if (line.size() != start) line.put(' ');
    write_trace_pair(line, field->name, value);
  }
}

void Tracepoints::write_json(JsonWriter& json, uint64_t id, Bytes raw_data) {
  json.begin_object();
  if (const TraceFormat* format = state_->format_of(id)) {
    bool is_short = false;
    for (const tep_format_field* field = format->event->format.fields; field != nullptr; field = field->next) {
      const TraceValue value(*field, raw_data, state_->swap);
      if (value.fits()) write_trace_value(json.key(field->name), value);
      is_short = is_short || !value.fits();
    }
    if (is_short) ++state_->short_samples;
  }
  json.end_object();
}

std::vector<std::string> Tracepoints::warnings() const {
  std::vector<std::string> warnings;
  if (state_->damaged) warnings.emplace_back("the recording's tracepoint formats are damaged.");
  if (state_->samples_without_format != 0) {
    warnings.push_back(
        fmt::format("{} tracepoint sample(s) have no format in the recording, so their fields are not shown.",
                    with_separators(state_->samples_without_format)));
  }
  if (state_->short_samples != 0) {
    warnings.push_back(
        fmt::format("{} tracepoint sample(s) are too short for their format, so some fields are not shown.",
                    with_separators(state_->short_samples)));
  }
  return warnings;
}

}  // namespace scorch::script
