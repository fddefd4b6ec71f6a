#include "views/script/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/lists.h"
#include "base/text.h"

namespace scorch::script {
namespace {

struct FieldInfo {
  Field field;
  std::string_view name;
  /// One of these PERF_SAMPLE_* bits must be set; 0 for a field that is always known.
  uint64_t needs = 0;
  /// What makes `perf record` sample it.
  std::string_view record_option = {};
};

constexpr auto all_fields = std::to_array<FieldInfo>({
    {Field::comm, "comm"},
    {Field::pid, "pid", PERF_SAMPLE_TID},
    {Field::tid, "tid", PERF_SAMPLE_TID},
    {Field::cpu, "cpu", PERF_SAMPLE_CPU, "--sample-cpu"},
    {Field::misc, "misc"},
    {Field::tod, "tod", PERF_SAMPLE_TIME, "-k CLOCK_MONOTONIC"},
    {Field::time, "time", PERF_SAMPLE_TIME, "-T"},
    {Field::period, "period"},
    {Field::event, "event"},
    {Field::trace, "trace"},
    {Field::ibs, "ibs"},
    {Field::addr, "addr", PERF_SAMPLE_ADDR, "-d"},
    {Field::data_src, "data_src", PERF_SAMPLE_DATA_SRC, "-d"},
    {Field::weight, "weight", PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
    {Field::ins_lat, "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
    {Field::ip, "ip", PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN},
    {Field::sym, "sym"},
    {Field::symoff, "symoff"},
    {Field::dso, "dso"},
    {Field::srcline, "srcline"},
    {Field::iregs, "iregs", PERF_SAMPLE_REGS_INTR, "-I"},
    {Field::uregs, "uregs", PERF_SAMPLE_REGS_USER, "--user-regs"},
    {Field::brstack, "brstack", PERF_SAMPLE_BRANCH_STACK, "-b"},
    {Field::brstacksym, "brstacksym", PERF_SAMPLE_BRANCH_STACK, "-b"},
    {Field::brstackoff, "brstackoff", PERF_SAMPLE_BRANCH_STACK, "-b"},
    {Field::bpf_output, "bpf-output"},
    {Field::phys_addr, "phys_addr", PERF_SAMPLE_PHYS_ADDR, "--phys-data"},
    {Field::data_page_size, "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size"},
    {Field::code_page_size, "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size"},
});

bool is_sampled(const FieldInfo& info, const perf_event_attr& attr) {
  return info.needs == 0 || (attr.sample_type & info.needs) != 0;
}

Fields default_fields(const perf_event_attr& attr, bool shows_stacks) {
  constexpr Fields place = {Field::ip, Field::sym, Field::symoff, Field::dso};
  Fields fields = {Field::comm,  Field::tid,   Field::cpu, Field::time,
                   Field::event, Field::trace, Field::ibs, Field::bpf_output};
  if (attr.type != PERF_TYPE_TRACEPOINT) fields.add({Field::period});
  if (attr.type != PERF_TYPE_TRACEPOINT || shows_stacks) fields.add(place);
  if (attr.type == PERF_TYPE_RAW) {
    fields.add({Field::addr, Field::data_src, Field::weight, Field::ins_lat, Field::phys_addr, Field::data_page_size,
                Field::code_page_size});
  }
  return fields;
}

Result<size_t> event_type_named(std::string_view name) {
  if (name == "hw") return PERF_TYPE_HARDWARE;
  if (name == "sw") return PERF_TYPE_SOFTWARE;
  if (name == "trace") return PERF_TYPE_TRACEPOINT;
  if (name == "raw") return PERF_TYPE_RAW;
  if (name == "break") return PERF_TYPE_BREAKPOINT;
  return fail_usage("'{}' is no type of event. Use hw, sw, trace, raw or break.", name);
}

Result<Field> field_named(std::string_view name) {
  for (const FieldInfo& info : all_fields) {
    if (info.name == name) return info.field;
  }
  return fail_usage("there is no field '{}'. The fields are {}.", name, field_names());
}

}  // namespace

std::string field_names() {
  std::string names;
  for (const FieldInfo& info : all_fields) {
    names.append(names.empty() ? "" : ", ").append(info.name);
  }
  return names;
}

Result<> FieldSelection::apply(std::string_view text) {
  if (text.empty()) return fail_usage("name at least one field of {}.", field_names());
  std::span<Changes> affected = changes_;
  if (const size_t colon = text.find(':'); colon != std::string_view::npos) {
    SCORCH_ASSIGN(const size_t type, event_type_named(text.substr(0, colon)));
    affected = affected.subspan(type, 1);
    text.remove_prefix(colon + 1);
  }

  const auto has_sign = [](std::string_view word) { return word.starts_with('+') || word.starts_with('-'); };
  const bool relative = has_sign(trimmed(text));
  if (!relative) std::fill(affected.begin(), affected.end(), Changes{.replaces_defaults = true});
  for (const std::string_view word : split_list(text)) {
    if (has_sign(word) != relative) return fail_usage("put + or - before every field, or before none.");
    SCORCH_ASSIGN(const Field field, field_named(word.substr(relative ? 1 : 0)));
    const bool removes = word.starts_with('-');
    for (Changes& changes : affected) {
      (removes ? changes.removed : changes.added).add({field});
      (removes ? changes.added : changes.removed).remove({field});
    }
  }
  return {};
}

const FieldSelection::Changes& FieldSelection::changes_for(const perf_event_attr& attr) const {
  return changes_[std::min<size_t>(attr.type, changes_.size() - 1)];
}

Result<> FieldSelection::check(const perfdata::Header& header) const {
  for (const FieldInfo& info : all_fields) {
    bool wanted = false;
    bool sampled = false;
    for (const records::Event& event : header.events.all()) {
      if (!changes_for(event.attr).added.has(info.field)) continue;
      wanted = true;
      sampled = sampled || is_sampled(info, event.attr);
    }
    if (info.field == Field::tod && !header.features.clock) sampled = false;
    if (!wanted || sampled) continue;
    const std::string other_fix =
        info.record_option.empty() ? "" : fmt::format(", or record with {}", info.record_option);
    return fail("the samples of this recording have no '{}' field. Leave it out of -F{}.", info.name, other_fix);
  }
  return {};
}

Fields FieldSelection::fields_for(const perf_event_attr& attr, bool shows_stacks) const {
  const Changes& changes = changes_for(attr);
  Fields fields = changes.replaces_defaults ? Fields() : default_fields(attr, shows_stacks);
  fields.add(changes.added);
  fields.remove(changes.removed);
  for (const FieldInfo& info : all_fields) {
    if (!is_sampled(info, attr)) fields.remove({info.field});
  }
  return fields;
}

}  // namespace scorch::script
