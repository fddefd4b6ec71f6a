#include "views/annotate/code.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "code/store/binary_store.h"
#include "code/store/running_system.h"
#include "code/symbols/jit_names.h"
#include "code/symbols/kallsyms.h"

namespace scorch::annotate {
namespace {

Result<Code> code_in_file(const elf::ElfFile& file, Bytes from_start, const Body& body) {
  if (from_start.empty()) return fail("{} holds no code at {:#x}", file.path(), raw(body.link_start));
  const Bytes bytes = from_start.first(std::min<uint64_t>(from_start.size(), body.size));
  return Code{{bytes.begin(), bytes.end()}, file.architecture()};
}

Result<ByteBuffer> read_at(const FileDescriptor& file, uint64_t offset, size_t size, const std::string& path) {
  ByteBuffer bytes(size);
  const ssize_t count = pread(file.get(), bytes.data(), size, static_cast<off_t>(offset));
  if (count < 0) return fail_system(errno, "cannot read {}", path);
  bytes.resize(static_cast<size_t>(count));
  return bytes;
}

/// /proc/kcore is an ELF core file that cannot be mapped.
Result<ByteBuffer> read_core(const FileDescriptor& core, const Body& body, const std::string& path) {
  constexpr size_t room_for_headers = 64 << 10;
  SCORCH_ASSIGN(const ByteBuffer top, read_at(core, 0, room_for_headers, path));
  SCORCH_ASSIGN(const elf::ElfHeaders headers, elf::read_elf_headers(top));
  for (const elf::SegmentHeader& segment : headers.segments) {
    const uint64_t into = body.start.offset - segment.address;
    if (segment.type != PT_LOAD || into >= segment.file_size) continue;
    auto bytes = read_at(core, segment.offset + into, std::min(body.size, segment.file_size - into), path);
    if (!bytes || !bytes->empty()) return bytes;
  }
  return fail("{} does not hold {:#x}", path, body.start.offset);
}

bool is_running_build(const Module& module, const store::SearchOptions& search) {
  BuildId running;
  if (module.kind == ModuleKind::kernel) {
    running = store::running_kernel_build_id();
  } else if (module.name.size() > 2) {
    running = store::running_module_build_id(module.name.substr(1, module.name.size() - 2));
  }
  if (running.empty() || module.build_id.empty()) return search.same_machine && search.same_kernel;
  return running.matches(module.build_id);
}

/// A reboot moves the kernel, and loading a module or a BPF program again moves that.
Result<> check_still_in_place(const Module& module, const symbols::Symbol& recorded, const std::string& path) {
  SCORCH_ASSIGN(FileDescriptor file, open_regular_file(path));
  SCORCH_ASSIGN(const auto kallsyms, symbols::Kallsyms::read(std::move(file), path));
  std::optional<uint64_t> address;
  if (module.kind == ModuleKind::kernel) {
    const auto there = kallsyms->find(recorded.start, symbols::SymbolUse::code);
    address = there && there->name == recorded.name ? there->start : kallsyms->address_of(recorded.name);
  } else if (const auto* table = kallsyms->module(module.anchor_symbol.empty() ? module.name : "[bpf]")) {
    const auto there = table->find(recorded.start, symbols::SymbolUse::code);
    if (there && there->name == recorded.name) address = there->start;
  }
  if (address != recorded.start) return fail("the running kernel has it no longer where it was recorded");
  return {};
}

Result<ByteBuffer> running_kernel_code(const Module& module, const Body& body, const store::SearchOptions& search,
                                       const symbols::ModuleNames& names, const RunningKernelFiles& files) {
  if (!is_running_build(module, search)) return fail("the recording is of another kernel than the one that runs here");
  SCORCH_ASSIGN(const FileDescriptor core, open_regular_file(files.kcore));
  const std::optional<symbols::Symbol> symbol = names.symbol_at(body.start);
  if (!symbol) return fail("without its name it cannot be found in the running kernel");
  SCORCH_TRY(check_still_in_place(module, *symbol, files.kallsyms));
  return read_core(core, body, files.kcore);
}

Result<Code> kernel_code(const Module& module, const Body& body, store::BinaryStore& binaries,
                         const symbols::ModuleNames& names, const RunningKernelFiles& files) {
  std::string no_image;
  if (module.kind == ModuleKind::kernel) {
    const auto image = binaries.code_file(module);
    const elf::ElfFile* file = image ? *image : binaries.separate_debug_file(module);
    auto code = file != nullptr ? code_in_file(*file, file->bytes_at(body.link_start), body) : Failure(image.error());
    if (code) return code;
    no_image = code.error().message + ", and ";
  }
  auto bytes = running_kernel_code(module, body, binaries.options(), names, files);
  if (bytes) return Code{std::move(*bytes), host_architecture};
  return fail("{}{}. {} as root where it was recorded, if that kernel has /proc/kcore.", no_image,
              bytes.error().message, no_image.empty() ? "Run" : "Give its vmlinux with -k, or run");
}

}  // namespace

Result<Code> read_code(const profile::Profile& profile, const Body& body, store::BinaryStore& binaries,
                       symbols::Symbolizer& symbolizer, const RunningKernelFiles& running_kernel) {
  const Module& module = profile.modules[body.start.module];
  if (module.in_kernel()) return kernel_code(module, body, binaries, symbolizer.names_for(module), running_kernel);
  if (module.uses_file_offsets()) {
    const auto member =
        binaries.may_be_archive(module) ? binaries.archive_member(module, FileOffset{body.start.offset}) : std::nullopt;
    const auto file = binaries.code_file(member.value_or(module));
    if (!file) return fail("{}. Give a folder with the recorded files with --symfs.", file.error().message);
    if ((*file)->has_lost(elf::FilePart::code)) return fail("{} was deleted or overwritten.", module.path);
    const Bytes image = (*file)->whole_file();
    return code_in_file(**file, image.subspan(std::min<uint64_t>(body.start.offset, image.size())), body);
  }
  const symbols::JitNames* jit = symbolizer.jit_names(module);
  if (jit == nullptr) return fail("no file was mapped at these addresses.");
  const std::optional<symbols::Symbol> symbol = jit->symbol_at(body.start);
  ByteBuffer bytes = jit->code_of(body.start);
  if (!symbol || symbol->start != body.start.offset || bytes.size() != body.size) {
    return fail(
        "only a jitdump file holds generated code. Have the runtime write one (node: --perf-prof), and keep it.");
  }
  const Architecture recorded = profile.metadata.architecture;
  return Code{std::move(bytes),
              recorded == Architecture::other && binaries.options().same_machine ? host_architecture : recorded};
}

}  // namespace scorch::annotate
