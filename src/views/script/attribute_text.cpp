#include "views/script/attribute_text.h"

#include <fmt/core.h>

#include "base/text.h"
#include "perf/records/bit_field.h"

namespace scorch::script {
namespace {

// Each list has the names of a word's bits, from the lowest.
constexpr std::string_view sample_type_names =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER WEIGHT DATA_SRC "
    "IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
constexpr std::string_view read_format_names = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
constexpr std::string_view branch_type_names =
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP CALL NO_FLAGS "
    "NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
constexpr std::string_view attribute_flag_names =
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm freq inherit_stat "
    "enable_on_exec task watermark precise_ip precise_ip mmap_data sample_id_all exclude_host exclude_guest "
    "exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid context_switch write_backward "
    "namespaces ksymbol bpf_event aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap "
    "defer_callchain defer_output";

std::string named_bits(uint64_t word, std::string_view list) {
  const std::vector<std::string_view> names = split(list, ' ');
  std::string text;
  for (unsigned bit = 0; bit < 64; ++bit) {
    if (!records::bit_at(word, bit)) continue;
    if (!text.empty()) text += '|';
    text += bit < names.size() ? std::string(names[bit]) : fmt::format("{:#x}", uint64_t{1} << bit);
  }
  return text;
}

void add_attribute_flags(const perf_event_attr& attr, std::vector<AttributeSetting>& settings) {
  constexpr unsigned precision_bit = 15;
  const auto flags =
      load_unaligned<uint64_t>(reinterpret_cast<const uint8_t*>(&attr.read_format) + sizeof attr.read_format);
  const std::vector<std::string_view> names = split(attribute_flag_names, ' ');
  for (unsigned bit = 0; bit < names.size(); ++bit) {
    const unsigned first = bit;
    if (bit == precision_bit) ++bit;
    if (const uint32_t value = records::bits_at(flags, first, bit))
      settings.push_back({names[bit], std::to_string(value)});
  }
}

}  // namespace

std::vector<AttributeSetting> settings_of(const perf_event_attr& attr) {
  std::vector<AttributeSetting> settings;
  const auto decimal = [&](std::string_view name, auto value) {
    if (value != 0) settings.push_back({name, std::to_string(value)});
  };
  const auto hex = [&](std::string_view name, uint64_t value) {
    if (value != 0) settings.push_back({name, fmt::format("{:#x}", value)});
  };
  const auto bits = [&](std::string_view name, uint64_t value, std::string_view names) {
    if (value != 0) settings.push_back({name, named_bits(value, names)});
  };
  decimal("type", attr.type);
  decimal("size", attr.size);
  hex("config", attr.config);
  decimal("{ sample_period, sample_freq }", attr.sample_period);
  bits("sample_type", attr.sample_type, sample_type_names);
  bits("read_format", attr.read_format, read_format_names);
  add_attribute_flags(attr, settings);
  decimal("{ wakeup_events, wakeup_watermark }", attr.wakeup_events);
  decimal("bp_type", attr.bp_type);
  hex("{ bp_addr, config1 }", attr.config1);
  hex("{ bp_len, config2 }", attr.config2);
  bits("branch_sample_type", attr.branch_sample_type, branch_type_names);
  hex("sample_regs_user", attr.sample_regs_user);
  decimal("sample_stack_user", attr.sample_stack_user);
  decimal("clockid", attr.clockid);
  hex("sample_regs_intr", attr.sample_regs_intr);
  decimal("aux_watermark", attr.aux_watermark);
  decimal("sample_max_stack", attr.sample_max_stack);
  decimal("aux_sample_size", attr.aux_sample_size);
  return settings;
}

}  // namespace scorch::script
