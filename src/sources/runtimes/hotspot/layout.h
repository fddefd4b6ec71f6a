// Where HotSpot keeps things. It describes its own structures in tables that it exports for debuggers, the VMStructs.
#pragma once

#include <map>
#include <string>

#include "base/result.h"
#include "code/elf/elf_file.h"
#include "sources/runtimes/hotspot/vm_memory.h"

namespace scorch::runtimes::hotspot {

/// Offsets of fields, named as in HotSpot, and sizes of structures. All are below `largest_structure`.
struct Layout {
  static constexpr uint64_t largest_structure = 4096;

  /// Such as 17.
  int release = 0;

  /// These are the addresses of static variables.
  struct {
    uint64_t code_heaps, interpreter_code, call_stub_return_address;
    /// It is not exported, so it is zero if the library has no symbol table.
    uint64_t stub_descriptions;
  } statics{};

  struct {
    uint64_t length, data;
  } array{};
  struct {
    uint64_t low_boundary, high_boundary;
  } space{};
  struct {
    uint64_t memory, segment_map, log2_segment_size;
  } heap{};
  struct {
    uint64_t used, size_of;
  } block{};
  struct {
    uint64_t name, size, frame_complete_offset, frame_size, code_begin, code_end;
  } blob{};
  struct {
    uint64_t method, compile_id, verified_entry, osr_entry, stub_offset, deopt_handler, deopt_mh_handler;
    uint64_t orig_pc_offset, metadata_offset, scopes_data, scopes_pcs_offset, dependencies_offset, size_of;
  } nmethod{};
  struct {
    uint64_t pc_offset, scope_offset, size_of;
  } pc_desc{};
  struct {
    uint64_t buffer, end;
  } stub_queue{};
  struct {
    uint64_t size, description;
  } codelet{};
  struct {
    uint64_t const_method;
  } method{};
  struct {
    uint64_t constants, size_in_words, flags, code_size, name_index, size_of;
  } const_method{};
  struct {
    uint64_t holder, length, source_file_index, size_of;
  } pool{};
  struct {
    uint64_t name;
  } klass{};
  struct {
    uint64_t length, body;
  } symbol{};
};

using NumbersByName = std::map<std::string, uint64_t, std::less<>>;

/// Addresses in the process.
struct LibrarySymbols {
  /// Those that start with "gHotSpotVM", by the rest of their names.
  NumbersByName exports;
  /// As in `Layout`.
  uint64_t stub_descriptions = 0;

  /// Of the pointer to the table of fields.
  uint64_t tables_address() const { return exports.at("Structs"); }
};

/// `library` is the VM's libjvm.so, and `load_bias` turns its link addresses into those of the process.
Result<LibrarySymbols> find_symbols(const elf::ElfFile& library, uint64_t load_bias);
Result<Layout> read_layout(const VmMemory& memory, const LibrarySymbols& library);

}  // namespace scorch::runtimes::hotspot
