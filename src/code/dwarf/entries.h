// The entries of .debug_info, and the abbreviations that give their layout.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "code/dwarf/forms.h"

namespace scorch::dwarf {

/// The DWARF attributes that scorch reads.
enum class Attribute : uint8_t {
  name,
  linkage_name,
  /// DW_AT_abstract_origin or DW_AT_specification: another entry that says more about the same function.
  origin,
  low_pc,
  high_pc,
  ranges,
  call_file,
  call_line,
  call_column,
  decl_file,
  decl_line,
  decl_column,
  stmt_list,
  comp_dir,
  dwo_name,
  dwo_id,
  addr_base,
  str_offsets_base,
  rnglists_base,
  gnu_ranges_base,
  ignored,
};

class Attributes {
 public:
  Value operator[](Attribute attribute) const {
    return {numbers_[static_cast<size_t>(attribute)], kinds_[static_cast<size_t>(attribute)]};
  }
  void set(Attribute attribute, Value value) {
    numbers_[static_cast<size_t>(attribute)] = value.number;
    kinds_[static_cast<size_t>(attribute)] = value.kind;
  }

 private:
  static constexpr size_t count = static_cast<size_t>(Attribute::ignored) + 1;
  std::array<uint64_t, count> numbers_{};
  std::array<ValueKind, count> kinds_{};
};

struct AttributeLayout {
  Attribute attribute = Attribute::ignored;
  Form form;
  /// The value of a form that takes no bytes.
  uint32_t implicit_value = 0;
};

struct Abbreviation {
  uint64_t code = 0;
  uint32_t tag = 0;
  uint32_t first_layout = 0;
  uint16_t layout_count = 0;
  /// The bytes that all the attributes take, if `has_fixed_size`.
  uint16_t size = 0;
  bool has_fixed_size = true;
  bool has_children = false;
  /// Whether the last attribute is DW_AT_sibling in four bytes, as gcc writes it.
  bool ends_with_sibling = false;
  bool has_addresses = false;
};

class Abbreviations {
 public:
  /// Reads the table at the cursor, no further than `last_code` if that is given.
  Abbreviations(ByteCursor cursor, const Encoding& encoding, uint64_t last_code = 0);

  const Abbreviation* find(uint64_t code) const {
    // Compilers number abbreviations consecutively from 1, so the code is usually the position.
    if (code - 1 < abbreviations_.size() && abbreviations_[code - 1].code == code) return &abbreviations_[code - 1];
    return search(code);
  }

  std::span<const AttributeLayout> layouts_of(const Abbreviation& abbreviation) const {
    return {layouts_.data() + abbreviation.first_layout, abbreviation.layout_count};
  }

 private:
  void read_layouts(ByteCursor& cursor, const Encoding& encoding, Abbreviation& abbreviation);
  const Abbreviation* search(uint64_t code) const;

  /// In order of code.
  std::vector<Abbreviation> abbreviations_;
  std::vector<AttributeLayout> layouts_;
};

/// Walks the entries of a unit, only ever forwards. After each `next` that finds an entry, call `read` or `skip`.
class EntryReader {
 public:
  /// The cursor's positions count from the start of the section, and it ends where the unit does.
  EntryReader(ByteCursor cursor, const Abbreviations& abbreviations, const Encoding& encoding, uint64_t unit_offset)
      : cursor_(cursor), abbreviations_(abbreviations), encoding_(encoding), unit_offset_(unit_offset) {}

  bool at_end() const { return cursor_.at_end(); }
  bool ok() const { return cursor_.ok(); }
  uint64_t position() const { return cursor_.position(); }

  /// Null at the end of a list of children, and at damage, which also ends the walk.
  const Abbreviation* next() {
    const uint64_t code = cursor_.uleb128();
    if (code == 0) return nullptr;
    const Abbreviation* entry = abbreviations_.find(code);
    if (entry == nullptr) cursor_.fail();
    return entry;
  }

  Attributes read(const Abbreviation& entry);

  void skip(const Abbreviation& entry) {
    if (entry.has_fixed_size) return cursor_.skip(entry.size);
    skip_one_by_one(entry);
  }

  /// Right after `read` or `skip`: leaves out the entry's children, if it says where they end.
  bool jump_over_children(const Abbreviation& entry);

 private:
  void skip_one_by_one(const Abbreviation& entry);

  ByteCursor cursor_;
  const Abbreviations& abbreviations_;
  Encoding encoding_;
  uint64_t unit_offset_;
};

}  // namespace scorch::dwarf
