#include "sources/runtimes/hotspot/layout.h"

#include "code/symbols/elf_symbol_table.h"

namespace scorch::runtimes::hotspot {
namespace {

NumbersByName symbols_starting_with(std::string_view prefix, const symbols::ElfSymbolTable& table, uint64_t load_bias) {
  NumbersByName addresses;
  for (size_t index = 0; index < table.size(); ++index) {
    const symbols::ElfSymbol symbol = table[index];
    const std::string_view name = table.name(symbol);
    if (name.starts_with(prefix)) addresses.emplace(name.substr(prefix.size()), symbol.value + load_bias);
  }
  return addresses;
}

/// The offset or the address of each field, as "Type::field", and the size of each type.
class VmStructs {
 public:
  VmStructs(const VmMemory& memory, NumbersByName exports) : memory_(memory), exports_(std::move(exports)) {
    read_fields();
    read_types();
  }

  uint64_t address(std::string_view name) { return find(name, UINT64_MAX); }
  uint64_t offset(std::string_view name) { return find(name, Layout::largest_structure); }
  /// The first name that was asked for in vain.
  const std::string& missing() const { return missing_; }

 private:
  /// HotSpot 17 has about 800 fields and as many types.
  static constexpr uint64_t most_entries = 8192;

  uint64_t exported(std::string_view name) const {
    const auto symbol = exports_.find(name);
    return symbol != exports_.end() ? memory_.word(symbol->second) : 0;
  }

  void read_fields() {
    const uint64_t stride = exported("StructEntryArrayStride");
    const uint64_t type_name = exported("StructEntryTypeNameOffset");
    const uint64_t field_name = exported("StructEntryFieldNameOffset");
    const uint64_t is_static = exported("StructEntryIsStaticOffset");
    const uint64_t offset = exported("StructEntryOffsetOffset");
    const uint64_t address = exported("StructEntryAddressOffset");
    uint64_t entry = exported("Structs");
    for (uint64_t count = 0; count < most_entries; ++count, entry += stride) {
      const Structure field = memory_.structure(entry, std::min(stride, Layout::largest_structure));
      if (field.word(type_name) == 0) break;
      numbers_.emplace(memory_.c_string(field.word(type_name)) + "::" + memory_.c_string(field.word(field_name)),
                       field.word(field.at<int32_t>(is_static) != 0 ? address : offset));
    }
  }

  void read_types() {
    const uint64_t stride = exported("TypeEntryArrayStride");
    const uint64_t name = exported("TypeEntryTypeNameOffset");
    const uint64_t size = exported("TypeEntrySizeOffset");
    uint64_t entry = exported("Types");
    for (uint64_t count = 0; count < most_entries; ++count, entry += stride) {
      const Structure type = memory_.structure(entry, std::min(stride, Layout::largest_structure));
      if (type.word(name) == 0) break;
      numbers_.emplace(memory_.c_string(type.word(name)), type.word(size));
    }
  }

  uint64_t find(std::string_view name, uint64_t limit) {
    const auto found = numbers_.find(name);
    if (found != numbers_.end() && found->second < limit) return found->second;
    if (missing_.empty()) missing_ = name;
    return 0;
  }

  const VmMemory& memory_;
  NumbersByName exports_;
  NumbersByName numbers_;
  std::string missing_;
};

void find_code_cache(VmStructs& vm, Layout& layout) {
  layout.statics.code_heaps = vm.address("CodeCache::_heaps");
  layout.statics.interpreter_code = vm.address("AbstractInterpreter::_code");
  layout.statics.call_stub_return_address = vm.address("StubRoutines::_call_stub_return_address");
  layout.array = {.length = vm.offset("GrowableArrayBase::_len"), .data = vm.offset("GrowableArray<int>::_data")};
  layout.space = {.low_boundary = vm.offset("VirtualSpace::_low_boundary"),
                  .high_boundary = vm.offset("VirtualSpace::_high_boundary")};
  layout.heap = {.memory = vm.offset("CodeHeap::_memory"),
                 .segment_map = vm.offset("CodeHeap::_segmap"),
                 .log2_segment_size = vm.offset("CodeHeap::_log2_segment_size")};
  layout.block = {.used = vm.offset("HeapBlock::Header::_used"), .size_of = vm.offset("HeapBlock")};
  layout.blob = {.name = vm.offset("CodeBlob::_name"),
                 .size = vm.offset("CodeBlob::_size"),
                 .frame_complete_offset = vm.offset("CodeBlob::_frame_complete_offset"),
                 .frame_size = vm.offset("CodeBlob::_frame_size"),
                 .code_begin = vm.offset("CodeBlob::_code_begin"),
                 .code_end = vm.offset("CodeBlob::_code_end")};
  layout.nmethod = {.method = vm.offset("CompiledMethod::_method"),
                    .compile_id = vm.offset("nmethod::_compile_id"),
                    .verified_entry = vm.offset("nmethod::_verified_entry_point"),
                    .osr_entry = vm.offset("nmethod::_osr_entry_point"),
                    .stub_offset = vm.offset("nmethod::_stub_offset"),
                    .deopt_handler = vm.offset("CompiledMethod::_deopt_handler_begin"),
                    .deopt_mh_handler = vm.offset("CompiledMethod::_deopt_mh_handler_begin"),
                    .orig_pc_offset = vm.offset("nmethod::_orig_pc_offset"),
                    .metadata_offset = vm.offset("nmethod::_metadata_offset"),
                    .scopes_data = vm.offset("CompiledMethod::_scopes_data_begin"),
                    .scopes_pcs_offset = vm.offset("nmethod::_scopes_pcs_offset"),
                    .dependencies_offset = vm.offset("nmethod::_dependencies_offset"),
                    .size_of = vm.offset("nmethod")};
  layout.pc_desc = {.pc_offset = vm.offset("PcDesc::_pc_offset"),
                    .scope_offset = vm.offset("PcDesc::_scope_decode_offset"),
                    .size_of = vm.offset("PcDesc")};
  layout.stub_queue = {.buffer = vm.offset("StubQueue::_stub_buffer"), .end = vm.offset("StubQueue::_queue_end")};
  layout.codelet = {.size = vm.offset("InterpreterCodelet::_size"),
                    .description = vm.offset("InterpreterCodelet::_description")};
}

void find_metadata(VmStructs& vm, Layout& layout) {
  layout.method.const_method = vm.offset("Method::_constMethod");
  layout.const_method = {
      .constants = vm.offset("ConstMethod::_constants"),
      .size_in_words = vm.offset("ConstMethod::_constMethod_size"),
      .flags = vm.offset(layout.release == 17 ? "ConstMethod::_flags" : "ConstMethod::_flags._flags"),
      .code_size = vm.offset("ConstMethod::_code_size"),
      .name_index = vm.offset("ConstMethod::_name_index"),
      .size_of = vm.offset("ConstMethod")};
  layout.pool = {.holder = vm.offset("ConstantPool::_pool_holder"),
                 .length = vm.offset("ConstantPool::_length"),
                 .source_file_index = vm.offset("ConstantPool::_source_file_name_index"),
                 .size_of = vm.offset("ConstantPool")};
  layout.klass.name = vm.offset("Klass::_name");
  layout.symbol = {.length = vm.offset("Symbol::_length"), .body = vm.offset("Symbol::_body")};
}

}  // namespace

Result<LibrarySymbols> find_symbols(const elf::ElfFile& library, uint64_t load_bias) {
  if (library.architecture() != Architecture::x86_64) return fail("scorch reads Java's frames only on x86-64");
  LibrarySymbols found = {symbols_starting_with("gHotSpotVM", symbols::ElfSymbolTable::dynamic(library), load_bias)};
  if (!found.exports.contains("Structs")) return fail("it is not HotSpot, which is the only Java VM that scorch reads");
  const NumbersByName lists =
      symbols_starting_with("_ZN12StubCodeDesc5_listE", symbols::ElfSymbolTable::full(library), load_bias);
  if (!lists.empty()) found.stub_descriptions = lists.begin()->second;
  return found;
}

Result<Layout> read_layout(const VmMemory& memory, const LibrarySymbols& library) {
  VmStructs vm(memory, library.exports);
  Layout layout;
  layout.release = memory.structure(vm.address("Abstract_VM_Version::_vm_major_version"), 4).at<int32_t>(0);
  find_code_cache(vm, layout);
  find_metadata(vm, layout);
  layout.statics.stub_descriptions = library.stub_descriptions;

  // A process that ends halfway through leaves the tables short, which says nothing about its version.
  SCORCH_TRY(memory.check_access(library.tables_address()));
  if (layout.release != 17 && layout.release != 21) {
    return fail(
        "it is HotSpot {}, and scorch reads 17 and 21. Run java with -XX:+PreserveFramePointer and a perf map instead",
        layout.release);
  }
  if (!vm.missing().empty()) return fail("this build of HotSpot does not describe its {}", vm.missing());
  return layout;
}

}  // namespace scorch::runtimes::hotspot
