#include "code/dwarf/forms.h"

#include <dwarf.h>

namespace scorch::dwarf {

Form form_of(uint64_t code, const Encoding& encoding) {
  using Kind = ValueKind;
  const uint8_t offset_size = encoding.offset_size;
  // NOLINTBEGIN(bugprone-branch-clone): a table, in which some forms are read alike.
  switch (code) {
    case DW_FORM_addr:
      return {Kind::address, encoding.address_size};
    case DW_FORM_addrx:
    case DW_FORM_GNU_addr_index:
      return {Kind::address_index, size_of_leb128};
    case DW_FORM_addrx1:
      return {Kind::address_index, 1};
    case DW_FORM_addrx2:
      return {Kind::address_index, 2};
    case DW_FORM_addrx3:
      return {Kind::address_index, 3};
    case DW_FORM_addrx4:
      return {Kind::address_index, 4};
    case DW_FORM_rnglistx:
      return {Kind::range_list_index, size_of_leb128};

    case DW_FORM_implicit_const:
      return {Kind::constant, 0};
    case DW_FORM_data1:
      return {Kind::constant, 1};
    case DW_FORM_data2:
      return {Kind::constant, 2};
    case DW_FORM_data4:
      return {Kind::constant, 4};
    case DW_FORM_data8:
      return {Kind::constant, 8};
    case DW_FORM_sdata:  // No attribute that is read here can be negative.
    case DW_FORM_udata:
      return {Kind::constant, size_of_leb128};
    case DW_FORM_sec_offset:
      return {Kind::constant, offset_size};

    case DW_FORM_string:
      return {Kind::string_in_place, size_of_string};
    case DW_FORM_strp:
      return {Kind::string_offset, offset_size};
    case DW_FORM_line_strp:
      return {Kind::line_string_offset, offset_size};
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
      return {Kind::supplement_string_offset, offset_size};
    case DW_FORM_strx:
    case DW_FORM_GNU_str_index:
      return {Kind::string_index, size_of_leb128};
    case DW_FORM_strx1:
      return {Kind::string_index, 1};
    case DW_FORM_strx2:
      return {Kind::string_index, 2};
    case DW_FORM_strx3:
      return {Kind::string_index, 3};
    case DW_FORM_strx4:
      return {Kind::string_index, 4};

    case DW_FORM_ref1:
      return {Kind::unit_reference, 1};
    case DW_FORM_ref2:
      return {Kind::unit_reference, 2};
    case DW_FORM_ref4:
      return {Kind::unit_reference, 4};
    case DW_FORM_ref8:
      return {Kind::unit_reference, 8};
    case DW_FORM_ref_udata:
      return {Kind::unit_reference, size_of_leb128};
    case DW_FORM_ref_addr:
      return {Kind::file_reference, encoding.version == 2 ? encoding.address_size : offset_size};
    case DW_FORM_ref_sup4:
      return {Kind::supplement_reference, 4};
    case DW_FORM_ref_sup8:
      return {Kind::supplement_reference, 8};
    case DW_FORM_GNU_ref_alt:
      return {Kind::supplement_reference, offset_size};

    case DW_FORM_flag_present:
      return {Kind::other, 0};
    case DW_FORM_flag:
      return {Kind::other, 1};
    case DW_FORM_ref_sig8:
      return {Kind::other, 8};
    case DW_FORM_data16:
      return {Kind::other, 16};
    case DW_FORM_loclistx:
      return {Kind::other, size_of_leb128};
    case DW_FORM_block1:
      return {Kind::other, size_of_block1};
    case DW_FORM_block2:
      return {Kind::other, size_of_block2};
    case DW_FORM_block4:
      return {Kind::other, size_of_block4};
    case DW_FORM_block:
    case DW_FORM_exprloc:
      return {Kind::other, size_of_block};
    case DW_FORM_indirect:
      return {Kind::other, size_of_indirect};
    default:
      return {};
  }
  // NOLINTEND(bugprone-branch-clone)
}

Value read_variable_value(ByteCursor& cursor, Form form, const Encoding& encoding) {
  const uint64_t position = cursor.position();
  switch (form.size) {
    case size_of_leb128:
      return {cursor.uleb128(), form.kind};
    case size_of_string:
      cursor.c_string();
      break;
    case size_of_block1:
      cursor.skip(cursor.u8());
      break;
    case size_of_block2:
      cursor.skip(cursor.u16());
      break;
    case size_of_block4:
      cursor.skip(cursor.u32());
      break;
    case size_of_block:
      cursor.skip(cursor.uleb128());
      break;
    case size_of_indirect: {
      const Form actual = form_of(cursor.uleb128(), encoding);
      return read_value(cursor, actual.size == size_of_indirect ? Form() : actual, encoding);
    }
    default:
      cursor.fail();
  }
  return {position, form.kind};
}

uint64_t read_initial_length(ByteCursor& cursor, Encoding& encoding) {
  uint64_t length = cursor.u32();
  encoding.offset_size = length == UINT32_MAX ? 8 : 4;
  if (encoding.offset_size == 8) length = cursor.u64();
  if (length > cursor.remaining()) cursor.fail();
  return cursor.position() + (cursor.ok() ? length : 0);
}

}  // namespace scorch::dwarf
