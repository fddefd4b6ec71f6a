#include "code/dwarf/entries.h"

#include <dwarf.h>

#include <algorithm>

namespace scorch::dwarf {
namespace {

/// Far more than DWARF has for any one entry. It bounds the work that a byte of a damaged unit can cause.
constexpr uint16_t max_attributes = 255;

Attribute attribute_of(uint64_t code) {
  switch (code) {
    case DW_AT_name:
      return Attribute::name;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
      return Attribute::linkage_name;
    case DW_AT_abstract_origin:
    case DW_AT_specification:
      return Attribute::origin;
    case DW_AT_low_pc:
      return Attribute::low_pc;
    case DW_AT_high_pc:
      return Attribute::high_pc;
    case DW_AT_ranges:
      return Attribute::ranges;
    case DW_AT_call_file:
      return Attribute::call_file;
    case DW_AT_call_line:
      return Attribute::call_line;
    case DW_AT_call_column:
      return Attribute::call_column;
    case DW_AT_decl_column:
      return Attribute::decl_column;
    case DW_AT_decl_file:
      return Attribute::decl_file;
    case DW_AT_decl_line:
      return Attribute::decl_line;
    case DW_AT_stmt_list:
      return Attribute::stmt_list;
    case DW_AT_comp_dir:
      return Attribute::comp_dir;
    case DW_AT_dwo_name:
    case DW_AT_GNU_dwo_name:
      return Attribute::dwo_name;
    case DW_AT_GNU_dwo_id:
      return Attribute::dwo_id;
    case DW_AT_addr_base:
    case DW_AT_GNU_addr_base:
      return Attribute::addr_base;
    case DW_AT_str_offsets_base:
      return Attribute::str_offsets_base;
    case DW_AT_rnglists_base:
      return Attribute::rnglists_base;
    case DW_AT_GNU_ranges_base:
      return Attribute::gnu_ranges_base;
    default:
      return Attribute::ignored;
  }
}

}  // namespace

Abbreviations::Abbreviations(ByteCursor cursor, const Encoding& encoding, uint64_t last_code) {
  while (const uint64_t code = cursor.uleb128()) {
    Abbreviation abbreviation{.code = code, .tag = static_cast<uint32_t>(cursor.uleb128())};
    abbreviation.has_children = cursor.u8() == DW_CHILDREN_yes;
    read_layouts(cursor, encoding, abbreviation);
    if (!cursor.ok()) break;
    abbreviations_.push_back(abbreviation);
    if (code == last_code) break;
  }
  const auto by_code = [](const Abbreviation& a, const Abbreviation& b) { return a.code < b.code; };
  if (!std::is_sorted(abbreviations_.begin(), abbreviations_.end(), by_code)) {
    std::sort(abbreviations_.begin(), abbreviations_.end(), by_code);
  }
}

void Abbreviations::read_layouts(ByteCursor& cursor, const Encoding& encoding, Abbreviation& abbreviation) {
  abbreviation.first_layout = static_cast<uint32_t>(layouts_.size());
  for (;;) {
    const uint64_t attribute_code = cursor.uleb128();
    const uint64_t form_code = cursor.uleb128();
    if (attribute_code == 0 && form_code == 0) return;
    if (abbreviation.layout_count == max_attributes) return cursor.fail();

    AttributeLayout layout{.attribute = attribute_of(attribute_code), .form = form_of(form_code, encoding)};
    if (form_code == DW_FORM_implicit_const) layout.implicit_value = static_cast<uint32_t>(cursor.sleb128());
    layouts_.push_back(layout);

    ++abbreviation.layout_count;
    abbreviation.has_fixed_size &= layout.form.has_fixed_size();
    abbreviation.size = static_cast<uint16_t>(abbreviation.size + layout.form.size);
    abbreviation.ends_with_sibling = attribute_code == DW_AT_sibling && form_code == DW_FORM_ref4;
    abbreviation.has_addresses |= layout.attribute == Attribute::high_pc || layout.attribute == Attribute::ranges;
  }
}

const Abbreviation* Abbreviations::search(uint64_t code) const {
  const auto found = std::partition_point(abbreviations_.begin(), abbreviations_.end(),
                                          [&](const Abbreviation& other) { return other.code < code; });
  return found != abbreviations_.end() && found->code == code ? &*found : nullptr;
}

Attributes EntryReader::read(const Abbreviation& entry) {
  Attributes attributes;
  for (const AttributeLayout& layout : abbreviations_.layouts_of(entry)) {
    Value value = read_value(cursor_, layout.form, encoding_);
    value.number += layout.implicit_value;
    attributes.set(layout.attribute, value);
  }
  return cursor_.ok() ? attributes : Attributes();
}

void EntryReader::skip_one_by_one(const Abbreviation& entry) {
  uint64_t pending = 0;
  for (const AttributeLayout& layout : abbreviations_.layouts_of(entry)) {
    if (layout.form.has_fixed_size()) {
      pending += layout.form.size;
      continue;
    }
    cursor_.skip(std::exchange(pending, 0));
    read_variable_value(cursor_, layout.form, encoding_);
  }
  cursor_.skip(pending);
}

bool EntryReader::jump_over_children(const Abbreviation& entry) {
  if (!entry.ends_with_sibling || !cursor_.ok()) return false;
  cursor_.seek(cursor_.position() - sizeof(uint32_t));
  const uint64_t sibling = unit_offset_ + cursor_.u32();
  if (sibling <= cursor_.position() || sibling - cursor_.position() > cursor_.remaining()) return false;
  cursor_.seek(sibling);
  return true;
}

}  // namespace scorch::dwarf
