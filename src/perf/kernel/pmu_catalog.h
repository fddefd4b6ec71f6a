// The performance monitoring units that sysfs describes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "perf/kernel/event_spec.h"

namespace scorch::kernel {

/// Where a term's value goes: its bits fill the set bits of `mask`, from the lowest up.
struct PmuField {
  /// 0 for `config`, 1 for `config1`, 2 for `config2`.
  unsigned word = 0;
  uint64_t mask = 0;
};

/// Parses a `format` file, such as "config:0-7,32-35".
Result<PmuField> parse_pmu_field(std::string_view format);

/// An event that a PMU names.
struct PmuAlias {
  std::string name;
  /// "event=0x04,umask=0x03"
  std::string terms;
  double scale = 1;
  std::string unit;
  bool is_snapshot = false;
};

/// Its fields and aliases are read when asked for, and found in any letter case.
struct Pmu {
  std::string name;
  std::string folder;
  uint32_t type = 0;
  /// Empty means every CPU.
  std::vector<int> cpus;
  bool is_core = false;
  bool is_uncore = false;
  /// On a hybrid processor, its place in `PmuCatalog::cores`.
  std::optional<uint8_t> core_kind;

  std::vector<std::string> field_names() const;
  /// The text of the field's `format` file.
  std::optional<std::string> find_format(std::string_view field) const;
  std::vector<std::string> alias_names() const;
  std::optional<PmuAlias> find_alias(std::string_view alias) const;
  /// An event of this PMU with nothing configured yet.
  EventSpec blank_event() const;
};

class PmuCatalog {
 public:
  explicit PmuCatalog(const std::string& sysfs);

  /// Cores first, then by name.
  const std::vector<Pmu>& all() const { return pmus_; }

  /// The PMU of that name. Failing that, those that match it as a wildcard or but for an "uncore_" prefix and a
  /// number: "imc" finds uncore_imc_0 and uncore_imc_1. "cpu" finds the cores, whatever they are called.
  std::vector<const Pmu*> matching(std::string_view name) const;

  /// More than one on a hybrid processor.
  std::vector<const Pmu*> cores() const;

 private:
  std::vector<Pmu> pmus_;
};

}  // namespace scorch::kernel
