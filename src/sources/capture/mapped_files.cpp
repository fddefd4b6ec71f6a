#include "sources/capture/mapped_files.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/clock.h"
#include "base/text.h"
#include "perf/kernel/event_clock.h"
#include "sources/capture/moved_code.h"
#include "sources/capture/ring_layout.h"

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

void replace_generation(std::span<uint8_t> record, uint64_t generation) {
  constexpr size_t generation_offset = 56;
  store_unaligned(record.data() + generation_offset, generation);
  // An older kernel may have set this flag for another listener, and perf would believe it.
  const auto misc = static_cast<uint16_t>(records::RecordView(record.data()).misc() & ~PERF_RECORD_MISC_MMAP_BUILD_ID);
  store_unaligned(record.data() + offsetof(perf_event_header, misc), misc);
}

/// When a record was made, in nanoseconds since 1970. Nothing for one that was made up from /proc.
std::optional<Nanoseconds> wall_time_of(records::RecordView record) {
  // A greater age means that the record's clock is not ours.
  constexpr Nanoseconds greatest_age = 10'000'000'000;
  const Timestamp time = ring_record_time(record);
  const Nanoseconds age = kernel::event_time_now() - time;
  if (time == 0 || age > greatest_age) return std::nullopt;
  return read_clock(CLOCK_REALTIME) - age;
}

}  // namespace

std::optional<Module> code_file_of(const records::Mmap& mmap) {
  const bool is_code_file = mmap.level == CpuLevel::user && (mmap.protection & PROT_EXEC) != 0 &&
                            mmap.path.starts_with('/') && !mmap.path.starts_with("//");
  if (!is_code_file) return std::nullopt;
  return Module{.kind = ModuleKind::file,
                .path = std::string(mmap.path),
                .name = std::string(base_name(mmap.path)),
                .build_id = mmap.build_id,
                .inode = mmap.inode,
                .pid = mmap.pid};
}

void MappedFiles::hold_and_identify(std::span<uint8_t> records) {
  for (const records::RecordView record : records::RecordRange(records)) {
    const auto mmap = record.type() == records::RecordType::mmap2 ? parse_mmap(record) : std::nullopt;
    if (!mmap) continue;
    const store::FileIdentity identity = hold(*mmap, mmap->build_id.empty() ? wall_time_of(record) : std::nullopt);
    if (!mmap->build_id.empty()) continue;
    const std::span<uint8_t> bytes = records.subspan(static_cast<size_t>(record.bytes().data() - records.data()));
    if (identity.build_id.empty()) {
      replace_generation(bytes, identity.inode.generation);
    } else {
      replace_inode(bytes, identity.build_id);
    }
  }
  binaries_.close_changed_files();
}

store::FileIdentity MappedFiles::hold(const records::Mmap& mmap, std::optional<Nanoseconds> made_at) {
  const std::optional<Module> module = code_file_of(mmap);
  if (!module) return {mmap.build_id, mmap.inode};
  return binaries_.hold_mapped_file(*module, {.start = mmap.start,
                                              .end = RuntimeAddress{raw(mmap.start) + mmap.length},
                                              .offset = FileOffset{mmap.page_offset},
                                              .made_at = made_at});
}

ByteBuffer MappedFiles::restore_moved_code(records::RecordView record, const process::Machine& machine,
                                           const perf_event_attr& attr) {
  const records::Mmap copy = parse_mmap(record).value_or(records::Mmap{});
  if (copy.level != CpuLevel::user || (copy.protection & PROT_EXEC) == 0 || !may_hold_moved_code(copy.path)) return {};
  constexpr Timestamp latest = UINT64_MAX - 1;
  process::Mapping covered = machine.thread_at(copy.pid, copy.tid, latest).space->find(copy.start, latest);
  // Memory may be mapped first and filled afterwards. Then a change of its protection brings a second chance.
  const bool is_second_chance = last_covered_.pid == copy.pid && last_covered_.mapping.contains(copy.start) &&
                                machine.modules()[covered.module].kind == ModuleKind::jit;
  if (is_second_chance) covered = last_covered_.mapping;
  const Module& module = machine.modules()[covered.module];
  if (module.kind != ModuleKind::file || !covered.executable || may_hold_moved_code(module.path) ||
      !copy.build_id.empty())
    return {};
  last_covered_ = {copy.pid, covered};

  const uint64_t end = std::min(covered.end, raw(copy.start) + copy.length);
  const FileOffset offset{covered.locate(copy.start).offset};
  const elf::ElfFile* file = binaries_.code_file(module).value_or(nullptr);
  if (file == nullptr || !holds_code_of(*file, offset, copy.pid, raw(copy.start), end)) return {};

  const records::Mmap original{.pid = copy.pid,
                               .tid = copy.tid,
                               .start = copy.start,
                               .length = end - raw(copy.start),
                               .page_offset = raw(offset),
                               .inode = module.inode,
                               .build_id = module.build_id,
                               .protection = PROT_READ | PROT_EXEC,
                               .flags = MAP_PRIVATE,
                               .path = module.path};
  ByteBuffer restored;
  append_mmap(attr, original, {.time = ring_record_time(record), .id = ring_record_id(record)}, restored);
  return restored;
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
