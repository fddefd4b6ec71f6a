// One JSON object per sample, with every field that the sample holds.
#include <algorithm>

#include "base/text.h"
#include "perf/records/branch.h"
#include "perf/records/wait.h"
#include "views/script/ibs_fields.h"
#include "views/script/record_text.h"
#include "views/script/registers.h"
#include "views/script/sample_printer.h"

namespace scorch::script {
namespace {

bool samples(const perf_event_attr& attr, uint64_t fields) {
  return (attr.sample_type & fields) != 0;
}

void write_memory_access(JsonWriter& json, const records::MemoryAccess& access) {
  json.key("memory").begin_object();
  if (access.operation != records::MemoryOperation::unknown) json.field("operation", name_of(access.operation));
  if (access.level != records::MemoryLevel::unknown) {
    json.field(access.missed_level ? "missed_level" : "level", name_of(access.level)).field("remote", access.remote);
  }
  if (access.tlb != records::TlbResult::unknown) json.field("tlb", name_of(access.tlb));
  if (access.snoop != records::SnoopResult::unknown) json.field("snoop", name_of(access.snoop));
  if (access.locked) json.field("locked", true);
  if (access.latency_cycles) json.field("latency", *access.latency_cycles);
  json.end_object();
}

class JsonPrinter final : public SamplePrinter {
 public:
  explicit JsonPrinter(const ScriptContext& context) : context_(context), json_(context.output) {}

  void print(const ingest::ResolvedSample& resolved) override {
    const records::Event& event = context_.header.events[resolved.event];
    const perf_event_attr& attr = event.attr;
    const records::Sample& sample = resolved.sample;
    json_.begin_object().field("event", event.name).field("comm", resolved.comm);
    write_origin(attr,
                 {.pid = sample.pid, .tid = sample.tid, .time = sample.time, .cpu = static_cast<uint32_t>(sample.cpu)});
    json_.field("period", resolved.period).key("ip");
    samples(attr, PERF_SAMPLE_IP) ? json_.address(raw(sample.ip)) : json_.null();
    static constexpr std::array levels = {"unknown", "kernel", "user", "hypervisor", "guest_kernel", "guest_user"};
    json_.field("exact", sample.exact_ip).field("level", levels[raw(sample.level)]);
    write_stack(attr, resolved);

    write_numbers(attr, sample);
    if (samples(attr, PERF_SAMPLE_READ)) write_counters(records::ReadValues(attr.read_format, sample.read));
    if (samples(attr, PERF_SAMPLE_CALLCHAIN) && context_.options.stacks) write_callchain(sample.callchain);
    if (samples(attr, PERF_SAMPLE_BRANCH_STACK)) write_branches(attr, resolved);
    write_registers("user_registers", sample.user_registers);
    write_registers("interrupt_registers", sample.interrupt_registers);
    write_payload(event, sample);
    json_.end_object().end_line();
  }

  void print(const ShownRecord& shown) override {
    json_.begin_object().field("record", record_label(shown.record.type()));
    if (shown.record.from_kernel()) {
      json_.field("comm", shown.comm);
      write_origin(shown.event.attr, shown.id);
    }
    line_.clear();
    write_record_text(line_, shown.record);
    json_.field("text", line_.view()).end_object().end_line();
  }

 private:
  void write_origin(const perf_event_attr& attr, const records::SampleId& id) {
    const auto field = [&](std::string_view name, uint64_t sampled, auto value) {
      samples(attr, sampled) ? json_.key(name).value(value) : json_.key(name).null();
    };
    field("pid", PERF_SAMPLE_TID, id.pid);
    field("tid", PERF_SAMPLE_TID, id.tid);
    field("cpu", PERF_SAMPLE_CPU, static_cast<int32_t>(id.cpu));
    field("time", PERF_SAMPLE_TIME, id.time);
  }

  void write_stack(const perf_event_attr& attr, const ingest::ResolvedSample& resolved) {
    const bool whole = context_.options.stacks && !resolved.stack.empty();
    const size_t count = std::min<size_t>(resolved.stack.size(), context_.options.max_stack);
    line_.clear();
    if (whole) {
      for (const ingest::StackFrame& frame : resolved.stack.first(count)) {
        add_frames(frame.ip, frame.address);
      }
    } else if (samples(attr, PERF_SAMPLE_IP)) {
      add_frames(resolved.sample.ip, resolved.address);
    }
    json_.key("stack").begin_array();
    context_.output.write(line_.view());
    json_.end_array();
    if (whole && (resolved.is_cut() || count < resolved.stack.size())) json_.field("truncated", true);
  }

  void add_frames(RuntimeAddress ip, const CodeAddress& address) {
    const auto [entry, is_new] = frames_.try_emplace(address);
    if (is_new) entry->second = describe_frames(address);
    for (std::string_view rest = entry->second; !rest.empty();) {
      const size_t end = rest.find('\n');
      line_.text(line_.size() == 0 ? R"({"ip":"0x)" : R"(,{"ip":"0x)");
      line_.hex(raw(ip));
      line_.text("\",");
      line_.text(rest.substr(1, end - 1));
      rest.remove_prefix(end + 1);
    }
  }

  /// A line for each function at the address, innermost first: its object, but for the "ip", which varies.
  std::string_view describe_frames(const CodeAddress& address) {
    const std::optional<symbols::Symbol> symbol = context_.names.symbol_at(address);
    const std::vector<symbols::SourceFrame> no_source(1);
    const auto& source = context_.options.inlines && symbol ? context_.names.source_at(address) : no_source;
    Output text;
    JsonWriter json(text);
    for (const symbols::SourceFrame& frame : source) {
      json.begin_object().field("dso", context_.names.module_of(address).name);
      if (&frame != &source.back()) {
        json.field("symbol", frame.function).field("inlined", true);
      } else {
        json.field("symbol", symbol ? symbol->name : unknown_name);
      }
      if (!frame.file.empty()) json.field("file", frame.file).field("line", frame.line);
      json.end_object().end_line();
    }
    return strings_.keep(text.text());
  }

  void write_numbers(const perf_event_attr& attr, const records::Sample& sample) {
    if (samples(attr, PERF_SAMPLE_ADDR)) json_.key("address").address(sample.address);
    if (samples(attr, PERF_SAMPLE_PHYS_ADDR)) json_.key("physical_address").address(sample.physical_address);
    if (samples(attr, PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) json_.field("id", sample.id);
    if (samples(attr, PERF_SAMPLE_STREAM_ID)) json_.field("stream_id", sample.stream_id);
    if (const auto weight = records::weight_of(attr, sample)) {
      json_.field("weight", weight->value);
      if (samples(attr, PERF_SAMPLE_WEIGHT_STRUCT)) {
        json_.field("instruction_latency", weight->instruction_latency).field("weight3", weight->third);
      }
    }
    if (samples(attr, PERF_SAMPLE_DATA_SRC)) json_.key("data_source").address(sample.data_source);
    if (samples(attr, PERF_SAMPLE_TRANSACTION)) json_.key("transaction").address(sample.transaction);
    if (samples(attr, PERF_SAMPLE_CGROUP)) json_.field("cgroup", sample.cgroup);
    if (samples(attr, PERF_SAMPLE_DATA_PAGE_SIZE)) json_.field("data_page_size", sample.data_page_size);
    if (samples(attr, PERF_SAMPLE_CODE_PAGE_SIZE)) json_.field("code_page_size", sample.code_page_size);
    if (samples(attr, PERF_SAMPLE_STACK_USER)) json_.field("user_stack_size", sample.user_stack.size());
    if (samples(attr, PERF_SAMPLE_AUX)) json_.field("aux_size", sample.aux.size());
  }

  /// With the members of `stat`'s counters.
  void write_counters(const records::ReadValues& values) {
    const std::optional<Nanoseconds> enabled = values.time_enabled();
    const std::optional<Nanoseconds> running = values.time_running();
    json_.key("read").begin_array();
    for (size_t index = 0; index < values.size(); ++index) {
      const records::CounterValue counter = values[index];
      json_.begin_object();
      if (const auto owner = context_.header.events.owner_of_id(counter.id)) {
        json_.field("event", context_.header.events[*owner].name);
      }
      json_.field("id", counter.id).key("value");
      if (!enabled || !running || enabled == running) {
        json_.value(counter.value);
      } else if (*running == 0) {
        json_.null();
      } else {
        const auto scaled = static_cast<__uint128_t>(counter.value) * *enabled / *running;
        json_.value(static_cast<uint64_t>(std::min<__uint128_t>(scaled, UINT64_MAX)));
      }
      json_.field("raw", counter.value);
      if (enabled) json_.field("enabled", *enabled);
      if (running) json_.field("running", *running);
      if (counter.lost != 0) json_.field("lost", counter.lost);
      json_.end_object();
    }
    json_.end_array();
  }

  void write_callchain(Words chain) {
    line_.clear();
    for (size_t index = 0; index < chain.size(); ++index) {
      line_.text(index == 0 ? "\"0x" : ",\"0x");
      line_.hex(chain[index]);
      line_.put('"');
    }
    json_.key("callchain").begin_array();
    context_.output.write(line_.view());
    json_.end_array();
  }

  void write_branch_end(std::string_view name, const ingest::ResolvedSample& resolved, RuntimeAddress address) {
    const CodeAddress code = context_.names.locate(resolved.locator, address, resolved.sample.time);
    const auto [entry, is_new] = branch_symbols_.try_emplace(code, unknown_name);
    if (const auto symbol = is_new ? context_.names.symbol_at(code) : std::nullopt) entry->second = symbol->name;
    json_.key(name).begin_object().key("ip").address(raw(address));
    json_.field("dso", context_.names.module_of(code).name).field("symbol", entry->second).end_object();
  }

  void write_branches(const perf_event_attr& attr, const ingest::ResolvedSample& resolved) {
    if (attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) {
      json_.field("branch_hw_index", static_cast<int64_t>(resolved.sample.branch_hw_index));
    }
    json_.key("branches").begin_array();
    for (size_t index = 0; index < records::branch_count(resolved.sample.branches); ++index) {
      const records::Branch branch = records::branch_at(resolved.sample.branches, index);
      json_.begin_object();
      write_branch_end("from", resolved, branch.from);
      write_branch_end("to", resolved, branch.to);
      if (branch.predicted || branch.mispredicted) json_.field("mispredicted", branch.mispredicted);
      if (branch.in_transaction) json_.field("in_transaction", true);
      if (branch.aborted) json_.field("aborted", true);
      if (branch.cycles != 0) json_.field("cycles", branch.cycles);
      if (!branch.type.empty()) json_.field("type", branch.type);
      if (!branch.speculation.empty()) json_.field("speculation", branch.speculation);
      json_.end_object();
    }
    json_.end_array();
  }

  void write_registers(std::string_view name, const records::SampledRegisters& registers) {
    if (registers.abi == 0) return;
    json_.key(name).begin_object().field("abi", registers.abi == PERF_SAMPLE_REGS_ABI_32 ? 32 : 64);
    for_each_register(registers, [&](unsigned index, uint64_t value) {
      std::string& key = register_keys_[index];
      if (key.empty()) key = lower_case(register_name(context_.header.features.machine, index));
      json_.key(key).address(value);
    });
    json_.end_object();
  }

  void write_wait(const records::WaitNote& note, bool is_blocked) {
    json_.key("wait").begin_object().field("length", note.length).field("ran_before", note.ran);
    if (is_blocked) json_.field("kind", name_of(note.kind));
    if (note.waker.kind == records::WakerKind::thread) {
      json_.field("waker_pid", note.waker.pid).field("waker_tid", note.waker.tid);
    } else if (is_blocked) {
      json_.field("waker", name_of(note.waker.kind));
    }
    json_.end_object();
  }

  void write_payload(const records::Event& event, const records::Sample& sample) {
    const perf_event_attr& attr = event.attr;
    if (const auto note = has_wait_notes(event) ? records::parse_wait_note(sample.raw) : std::nullopt) {
      write_wait(*note, event.kind() == records::EventKind::blocked_time);
    } else if (samples(attr, PERF_SAMPLE_RAW)) {
      json_.field("raw", to_hex(sample.raw));
      if (attr.type == PERF_TYPE_TRACEPOINT && context_.tracepoints != nullptr) {
        context_.tracepoints->write_json(json_.key("trace"), attr.config, sample.raw);
      }
    }
    const ingest::IbsSample ibs = context_.ibs.decode(attr, sample);
    if (!std::holds_alternative<std::monostate>(ibs)) {
      write_ibs_members(json_.key("ibs").begin_object(), ibs);
      json_.end_object();
    }
    if (const auto* op = std::get_if<records::IbsOp>(&ibs)) {
      if (const auto access = records::memory_access_of(*op)) write_memory_access(json_, *access);
    } else if (samples(attr, PERF_SAMPLE_DATA_SRC)) {
      write_memory_access(json_, records::memory_access_of(attr, sample));
    }
  }

  const ScriptContext& context_;
  JsonWriter json_;
  /// The long lists are put together here from cached text, and go around `json_`.
  LineBuffer line_;
  HashMap<CodeAddress, std::string_view> frames_;
  HashMap<CodeAddress, std::string_view> branch_symbols_;
  StringArena strings_;
  std::array<std::string, 64> register_keys_;
};

}  // namespace

std::unique_ptr<SamplePrinter> make_json_printer(const ScriptContext& context) {
  return std::make_unique<JsonPrinter>(context);
}

}  // namespace scorch::script
