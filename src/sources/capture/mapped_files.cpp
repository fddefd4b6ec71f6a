#include "sources/capture/mapped_files.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/text.h"

namespace scorch::capture {

namespace {

/// In an MMAP2 record the build id takes the place of the inode: a size, three unused bytes, the id.
void replace_inode(std::span<uint8_t> record, const BuildId& build_id) {
  constexpr size_t inode_offset = 40;
  const std::span<uint8_t> field = record.subspan(inode_offset, 4 + BuildId::max_size);
  std::ranges::fill(field, 0);
  field[0] = static_cast<uint8_t>(build_id.bytes().size());
  std::ranges::copy(build_id.bytes(), field.begin() + 4);
  const auto misc = static_cast<uint16_t>(records::RecordView(record.data()).misc() | PERF_RECORD_MISC_MMAP_BUILD_ID);
  store_unaligned(record.data() + offsetof(perf_event_header, misc), misc);
}

}  // namespace

void MappedFiles::hold_and_identify(std::span<uint8_t> records) {
  for (const records::RecordView record : records::RecordRange(records)) {
    const auto mmap = record.type() == records::RecordType::mmap2 ? parse_mmap(record) : std::nullopt;
    if (!mmap) continue;
    const BuildId build_id = hold(*mmap);
    if (!mmap->build_id.empty() || build_id.empty()) continue;
    replace_inode(records.subspan(static_cast<size_t>(record.bytes().data() - records.data())), build_id);
  }
}

BuildId MappedFiles::hold(const records::Mmap& mmap) {
  const bool is_code_file = mmap.level == CpuLevel::user && (mmap.protection & PROT_EXEC) != 0 &&
                            mmap.path.starts_with('/') && !mmap.path.starts_with("//");
  if (!is_code_file) return {};

  const Module module{.kind = ModuleKind::file,
                      .path = std::string(mmap.path),
                      .name = std::string(base_name(mmap.path)),
                      .build_id = mmap.build_id,
                      .inode = mmap.inode,
                      .pid = mmap.pid};
  return binaries_.hold_mapped_file(module, mmap.start, RuntimeAddress{raw(mmap.start) + mmap.length});
}

void MappedFiles::hold_jit_files(records::RecordView record, const process::Machine& machine) {
  const records::Mmap mmap = parse_mmap(record).value_or(records::Mmap{});
  constexpr Timestamp latest = UINT64_MAX - 1;
  if (mmap.level != CpuLevel::user || (mmap.protection & PROT_EXEC) == 0) return;

  if (mmap.path.ends_with(".dump")) {
    for (const Module& module : machine.modules()) {
      if (module.pid == mmap.pid && module.jitdump_path == mmap.path) binaries_.jit_files().hold(module);
    }
    return;
  }
  const process::Mapping mapping = machine.thread_at(mmap.pid, mmap.tid, latest).space->find(mmap.start, latest);
  const Module& module = machine.modules()[mapping.module];
  if (module.kind == ModuleKind::jit && jit_processes_.insert(mmap.pid).second) binaries_.jit_files().hold(module);
}

}  // namespace scorch::capture
