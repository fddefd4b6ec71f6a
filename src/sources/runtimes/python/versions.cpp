#include "sources/runtimes/python/versions.h"

#include <algorithm>
#include <array>

namespace scorch::runtimes::python {
namespace {

using Layout = scorch_python_layout;

/// Every frame is an object, and has an evaluator call of its own.
constexpr Layout layout_3_9 = {.runtime_interpreters = 32,
                               .interpreter_next = 0,
                               .interpreter_threads = 8,
                               .thread_next = 8,
                               .thread_id = 176,
                               .thread_frame = 24,
                               .frame_previous = 24,
                               .frame_code = 32,
                               .frame_position = 104,
                               .code_name = 112,
                               .code_file = 104,
                               .code_first_line = 40,
                               .code_lines = 120,
                               .object_length = 16,
                               .bytes_data = 32,
                               .text_kind_bit = 2,
                               .ascii_data = 48,
                               .unicode_data = 72};

constexpr Layout layout_3_11 = {.runtime_interpreters = 40,
                                .interpreter_next = 0,
                                .interpreter_threads = 16,
                                .thread_next = 8,
                                .thread_id = 152,
                                .thread_native_id = 160,
                                .thread_frame = 56,
                                .cframe_frame = 8,
                                .cframe_previous = 16,
                                .frame_previous = 48,
                                .frame_code = 32,
                                .frame_position = 56,
                                .frame_mark = 68,
                                .least_entry_mark = 1,
                                .code_name = 128,
                                .code_file = 112,
                                .code_first_line = 72,
                                .code_lines = 136,
                                .code_bytecode = 184,
                                .object_length = 16,
                                .bytes_data = 32,
                                .text_kind_bit = 2,
                                .ascii_data = 48,
                                .unicode_data = 72};

/// The `owner` of an entry frame, from 3.12 on.
constexpr uint16_t owned_by_evaluator = 3;

constexpr Layout layout_3_12 = {.runtime_interpreters = 40,
                                .interpreter_next = 0,
                                .interpreter_threads = 72,
                                .thread_next = 8,
                                .thread_id = 136,
                                .thread_native_id = 144,
                                .thread_frame = 56,
                                .cframe_frame = 0,
                                .cframe_previous = 8,
                                .frame_previous = 8,
                                .frame_code = 0,
                                .frame_position = 56,
                                .frame_mark = 70,
                                .least_entry_mark = owned_by_evaluator,
                                .code_name = 128,
                                .code_file = 112,
                                .code_first_line = 68,
                                .code_lines = 136,
                                .code_bytecode = 192,
                                .object_length = 16,
                                .bytes_data = 32,
                                .text_kind_bit = 2,
                                .ascii_data = 40,
                                .unicode_data = 56};

/// Where `_Py_DebugOffsets` has a field's offset. It is 0 in a version without that field.
struct ListedField {
  __u16 Layout::*field;
  size_t in_3_13;
  size_t in_3_14;
};

constexpr std::array<ListedField, 21> listed_fields = {{
    {&Layout::runtime_interpreters, 40, 40}, {&Layout::interpreter_next, 64, 64},
    {&Layout::interpreter_threads, 72, 72},  {&Layout::thread_next, 168, 192},
    {&Layout::thread_frame, 184, 208},       {&Layout::thread_id, 192, 216},
    {&Layout::thread_native_id, 200, 224},   {&Layout::frame_previous, 232, 256},
    {&Layout::frame_code, 240, 264},         {&Layout::frame_position, 248, 272},
    {&Layout::frame_mark, 264, 288},         {&Layout::frame_copy_index, 0, 304},
    {&Layout::code_file, 280, 320},          {&Layout::code_name, 296, 336},
    {&Layout::code_lines, 304, 344},         {&Layout::code_first_line, 312, 352},
    {&Layout::code_bytecode, 344, 384},      {&Layout::code_copies, 0, 392},
    {&Layout::object_length, 520, 600},      {&Layout::bytes_data, 528, 608},
    {&Layout::ascii_data, 560, 640},
}};

std::optional<Layout> listed_layout(unsigned minor_version, Bytes runtime) {
  ByteCursor cursor(runtime);
  if (as_text(cursor.bytes(8)) != "xdebugpy") return std::nullopt;
  cursor.skip(sizeof(uint64_t));
  const bool is_free_threaded = cursor.u64() != 0;

  Layout layout{.least_entry_mark = owned_by_evaluator};
  for (const ListedField& listed : listed_fields) {
    const size_t position = minor_version == 13 ? listed.in_3_13 : listed.in_3_14;
    if (position == 0) continue;
    cursor.seek(position);
    const uint64_t offset = cursor.u64();
    if (!cursor.ok() || offset > UINT16_MAX) return std::nullopt;
    layout.*listed.field = static_cast<uint16_t>(offset);
  }
  // The list has neither of these. A free-threaded 3.14 gives the field before the kind a whole byte.
  layout.text_kind_bit = is_free_threaded && minor_version >= 14 ? 8 : 2;
  layout.unicode_data = static_cast<uint16_t>(layout.ascii_data + 16);
  return layout;
}

std::optional<Layout> offsets_of(unsigned minor_version, Bytes runtime) {
  switch (minor_version) {
    case 9:
      return layout_3_9;
    case 10: {
      Layout layout = layout_3_9;
      layout.frame_position = 96;
      return layout;
    }
    case 11:
      return layout_3_11;
    case 12:
      return layout_3_12;
    case 13:
    case 14:
      return listed_layout(minor_version, runtime);
    default:
      return std::nullopt;
  }
}

/// Up to the end of the word that has the last of these fields.
size_t size_to_cover(std::initializer_list<uint16_t> offsets) {
  return size_t{std::max(offsets)} / 8 * 8 + 8;
}

}  // namespace

std::optional<Layout> layout_of(unsigned minor_version, Bytes runtime) {
  std::optional<Layout> layout = offsets_of(minor_version, runtime);
  if (!layout) return std::nullopt;
  const size_t frame_size = size_to_cover({layout->frame_previous, layout->frame_code, layout->frame_position,
                                           layout->frame_mark, layout->frame_copy_index});
  const size_t code_size =
      size_to_cover({layout->code_name, layout->code_file, layout->code_first_line, layout->code_lines});
  if (std::max(frame_size, code_size) >= SCORCH_PYTHON_BLOCK_SIZE) return std::nullopt;
  layout->minor_version = static_cast<uint16_t>(minor_version);
  layout->frame_size = static_cast<uint16_t>(frame_size);
  layout->code_size = static_cast<uint16_t>(code_size);
  return layout;
}

}  // namespace scorch::runtimes::python
