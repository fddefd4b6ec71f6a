#include "views/script/dump.h"

#include <fmt/core.h>

#include <utility>

#include "perf/records/branch.h"
#include "perf/records/sideband.h"
#include "views/script/header_view.h"
#include "views/script/ibs_fields.h"
#include "views/script/record_stats.h"
#include "views/script/record_text.h"
#include "views/script/record_walk.h"
#include "views/script/registers.h"

namespace scorch::script {
namespace {

void dump_callchain(LineBuffer& line, Words chain) {
  line.print("... FP chain: nr:{}\n", chain.size());
  for (size_t index = 0; index < chain.size(); ++index) {
    line.print("..... {:2}: {:016x}\n", index, chain[index]);
  }
}

void dump_branches(LineBuffer& line, Words branches) {
  line.print("... branch stack: nr:{}\n", records::branch_count(branches));
  for (size_t index = 0; index < records::branch_count(branches); ++index) {
    const records::Branch branch = records::branch_at(branches, index);
    line.print("..... {:2}: {:016x} -> {:016x} {} cycles {}{}{}{} 0 {}{}{}\n", index, raw(branch.from), raw(branch.to),
               branch.cycles, branch.mispredicted ? 'M' : ' ', branch.predicted ? 'P' : ' ', branch.aborted ? 'A' : ' ',
               branch.in_transaction ? 'T' : ' ', branch.type, branch.speculation.empty() ? "" : " ",
               branch.speculation);
  }
}

void dump_registers(LineBuffer& line, std::string_view kind, const records::SampledRegisters& registers,
                    std::string_view machine) {
  static constexpr std::array abis = {"none", "32-bit", "64-bit"};
  line.print("... {} regs: mask 0x{:x} ABI {}\n", kind, registers.mask,
             registers.abi < abis.size() ? abis[registers.abi] : "unknown");
  for_each_register(registers, [&](unsigned index, uint64_t value) {
    line.print(".... {:<5} 0x{:016x}\n", register_name(machine, index), value);
  });
}

void dump_counters(LineBuffer& line, const perf_event_attr& attr, Bytes bytes) {
  const records::ReadValues values(attr.read_format, bytes);
  line.text("... sample_read:\n");
  if (const auto enabled = values.time_enabled()) line.print("...... time enabled {:016x}\n", *enabled);
  if (const auto running = values.time_running()) line.print("...... time running {:016x}\n", *running);
  if (attr.read_format & PERF_FORMAT_GROUP) line.print(".... group nr {}\n", values.size());
  for (size_t index = 0; index < values.size(); ++index) {
    line.print("..... id {:016x}, value {:016x}", values[index].id, values[index].value);
    if (attr.read_format & PERF_FORMAT_LOST) line.print(", lost {}", values[index].lost);
    line.put('\n');
  }
}

void dump_page_size(LineBuffer& line, std::string_view kind, uint64_t size) {
  line.print(" .. {} page size: ", kind);
  line.page_size(size);
  line.put('\n');
}

void dump_sample(LineBuffer& line, const perf_event_attr& attr, const records::Sample& sample,
                 std::string_view machine) {
  const uint64_t type = attr.sample_type;
  if (type & PERF_SAMPLE_CALLCHAIN) dump_callchain(line, sample.callchain);
  if (type & PERF_SAMPLE_BRANCH_STACK) dump_branches(line, sample.branches);
  if (type & PERF_SAMPLE_REGS_USER) dump_registers(line, "user", sample.user_registers, machine);
  if (type & PERF_SAMPLE_REGS_INTR) dump_registers(line, "intr", sample.interrupt_registers, machine);
  if (type & PERF_SAMPLE_STACK_USER) line.print("... ustack: size {}\n", sample.user_stack.size());
  if (const auto weight = records::weight_of(attr, sample)) {
    line.print("... weight: {}", weight->value);
    if (type & PERF_SAMPLE_WEIGHT_STRUCT) line.print(",0x{:x},0x{:x}", weight->instruction_latency, weight->third);
    line.put('\n');
  }
  if (type & PERF_SAMPLE_DATA_SRC) line.print(" . data_src: 0x{:x}\n", sample.data_source);
  if (type & PERF_SAMPLE_PHYS_ADDR) line.print(" .. phys_addr: 0x{:x}\n", sample.physical_address);
  if (type & PERF_SAMPLE_DATA_PAGE_SIZE) dump_page_size(line, "data", sample.data_page_size);
  if (type & PERF_SAMPLE_CODE_PAGE_SIZE) dump_page_size(line, "code", sample.code_page_size);
  if (type & PERF_SAMPLE_TRANSACTION) line.print("... transaction: {:x}\n", sample.transaction);
  if (type & PERF_SAMPLE_READ) dump_counters(line, attr, sample.read);
}

class Dumper {
 public:
  explicit Dumper(std::string_view path) : path_(path) {}

  std::string_view text_of(const perfdata::SeenRecord& seen, const perfdata::Header& header) {
    const records::RecordView record = seen.record;
    line_.clear();
    line_.print("\n0x{:x}@", raw(seen.offset));
    line_.name(path_);
    line_.print(" [0x{:x}]: event: {}{}\n.\n. ... raw event: size {} bytes\n", record.size(), raw(record.type()),
                seen.was_compressed ? " (decompressed)" : "", record.size());
    line_.hex_dump(record.bytes(), 16, ".  ", ".  ", ": ");
    line_.put('\n');

    const auto owner = record.from_kernel() ? header.events.owner_of(record) : std::nullopt;
    if (record.type() == records::RecordType::sample) {
      add_sample(seen, header, owner);
    } else {
      const perf_event_attr attr =
          header.events.size() == 0 ? perf_event_attr{} : header.events[owner.value_or(EventId{0})].attr;
      const auto id = record.from_kernel() ? records::parse_sample_id(attr, record) : std::nullopt;
      add_place(seen, attr, id.value_or(records::SampleId()));
      write_record_text(line_, record);
      line_.put('\n');
    }
    if (seen.payload_size != 0) line_.print("... {} bytes follow the record\n", seen.payload_size);
    return line_.view();
  }

  std::vector<std::string> warnings() const { return ibs_ ? ibs_->undecoded().warnings() : std::vector<std::string>(); }

 private:
  void add_place(const perfdata::SeenRecord& seen, const perf_event_attr& attr, const records::SampleId& id) {
    if (attr.sample_type & PERF_SAMPLE_CPU) line_.print("{} ", id.cpu);
    if (attr.sample_type & PERF_SAMPLE_TIME) line_.print("{} ", id.time);
    line_.print("0x{:x} [0x{:x}]: ", raw(seen.offset), seen.record.size());
  }

  void add_sample(const perfdata::SeenRecord& seen, const perfdata::Header& header, std::optional<EventId> owner) {
    records::Sample sample;
    if (!owner || !records::parse_sample(header.events[*owner].attr, seen.record, sample)) {
      add_place(seen, {}, {});
      line_.print("PERF_RECORD_SAMPLE: {}\n", owner ? "too short" : "of an unknown event");
      return;
    }
    const records::Event& event = header.events[*owner];
    if (!ibs_) ibs_.emplace(header);
    write_ibs_registers(line_, ibs_->decode(event.attr, sample));
    add_place(seen, event.attr, {.time = sample.time, .cpu = static_cast<uint32_t>(sample.cpu)});
    const auto hex = [](uint64_t value) { return value == 0 ? "0" : fmt::format("{:#x}", value); };
    line_.print("PERF_RECORD_SAMPLE(IP, 0x{:x}): {}/{}: {} period: {} addr: {}\n", seen.record.misc(), sample.pid,
                sample.tid, hex(raw(sample.ip)), sample.period, hex(sample.address));
    dump_sample(line_, event.attr, sample, header.features.machine);
    line_.text(" ... of event: ");
    line_.name(event.name);
    line_.put('\n');
  }

  std::string_view path_;
  LineBuffer line_;
  std::optional<ingest::IbsEvents> ibs_;
};

}  // namespace

Result<std::vector<std::string>> write_dump(const std::string& path, bool with_header, Output& output) {
  Dumper dumper(path);
  RecordStats stats;
  const auto visit = [&](const perfdata::SeenRecord& seen, const perfdata::Header& header) {
    if (std::exchange(with_header, false)) write_header_text(output, header);
    stats.add(seen.record, header.events);
    output.write(dumper.text_of(seen, header));
    return output.ok();
  };
  SCORCH_ASSIGN(const perfdata::Reader reader, walk_records(path, visit));
  stats.write_text(output, reader);

  std::vector<std::string> warnings = reader.warnings();
  for (std::string& warning : dumper.warnings()) {
    warnings.push_back(std::move(warning));
  }
  return warnings;
}

}  // namespace scorch::script
