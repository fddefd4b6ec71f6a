// Which columns `script` prints for an event: perf's defaults, and what -F makes of them.
#pragma once

#include <linux/perf_event.h>

#include <array>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/result.h"
#include "perf/file/header.h"

namespace scorch::script {

/// Named as -F spells them.
enum class Field : uint8_t {
  comm,
  pid,
  tid,
  cpu,
  misc,
  tod,
  time,
  period,
  event,
  trace,
  ibs,
  addr,
  data_src,
  weight,
  ins_lat,
  ip,
  sym,
  symoff,
  dso,
  srcline,
  iregs,
  uregs,
  brstack,
  brstacksym,
  brstackoff,
  bpf_output,
  phys_addr,
  data_page_size,
  code_page_size,
};

class Fields {
 public:
  constexpr Fields() = default;
  constexpr Fields(std::initializer_list<Field> fields) {
    for (const Field field : fields) {
      bits_ |= 1U << raw(field);
    }
  }

  constexpr bool has(Field field) const { return (bits_ >> raw(field) & 1) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr void add(Fields more) { bits_ |= more.bits_; }
  constexpr void remove(Fields unwanted) { bits_ &= ~unwanted.bits_; }
  bool operator==(const Fields&) const = default;

 private:
  uint32_t bits_ = 0;
};

/// "comm, pid, ..."
std::string field_names();

class FieldSelection {
 public:
  /// Takes one -F: "comm,ip" replaces the defaults, "+pid,-dso" changes them, and "hw:", "sw:", "trace:", "raw:" or
  /// "break:" in front limits it to one type of event.
  Result<> apply(std::string_view text);

  /// Fails if a field was asked for that none of the events samples.
  Result<> check(const perfdata::Header& header) const;

  /// Only those that the event samples. Empty if its samples are not to be shown.
  Fields fields_for(const perf_event_attr& attr, bool shows_stacks) const;

 private:
  struct Changes {
    bool replaces_defaults = false;
    Fields added;
    Fields removed;
  };
  const Changes& changes_for(const perf_event_attr& attr) const;

  /// By PERF_TYPE_*; the last is for all other PMUs.
  std::array<Changes, PERF_TYPE_MAX + 1> changes_;
};

}  // namespace scorch::script
