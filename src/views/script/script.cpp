#include "views/script/script.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "views/script/sample_printer.h"

namespace scorch::script {
namespace {

class ScriptVisitor final : public ingest::SampleVisitor {
 public:
  ScriptVisitor(ingest::Recording& recording, const ScriptOptions& options, Output& output)
      : recording_(recording),
        names_(recording),
        ibs_(recording.header()),
        context_{options, recording.header(), output, names_, ibs_},
        printer_(options.json ? make_json_printer(context_) : make_text_printer(context_)),
        is_live_(!recording.reader().can_reopen()),
        flushes_each_sample_(is_live_ && output.is_terminal()) {
    const auto& events = recording.header().events.all();
    const auto is_tracepoint = [](const records::Event& event) { return event.attr.type == PERF_TYPE_TRACEPOINT; };
    if (std::any_of(events.begin(), events.end(), is_tracepoint)) {
      context_.tracepoints = &tracepoints_.emplace(recording.header().features.tracing_data,
                                                   [this](RuntimeAddress address) { return kernel_function(address); });
    }
  }

  bool on_sample(const ingest::ResolvedSample& resolved) override {
    locator_ = &resolved.locator;
    if (resolved.is_cut()) ++cut_stacks_;
    printer_->print(resolved);
    if (flushes_each_sample_) context_.output.flush();
    return context_.output.ok();
  }

  void on_record(records::RecordView record) override {
    const auto& shown = context_.options.shown_records;
    if (std::find(shown.begin(), shown.end(), record.type()) != shown.end()) show(record);
    if (is_live_ && record.type() == records::RecordType::finished_round) context_.output.flush();
  }

  void add_warnings(std::vector<std::string>& warnings) {
    if (cut_stacks_ != 0 && context_.options.stacks) {
      warnings.push_back(fmt::format("{} stack(s) end before their root. 'scorch report' gives the cause and the fix.",
                                     with_separators(cut_stacks_)));
    }
    for (const auto& more : {ibs_.undecoded().warnings(),
                             tracepoints_ ? tracepoints_->warnings() : std::vector<std::string>(), names_.warnings()}) {
      warnings.insert(warnings.end(), more.begin(), more.end());
    }
  }

 private:
  std::optional<symbols::Symbol> kernel_function(RuntimeAddress address) {
    const CodeAddress code = locator_->kernel_mapping(address).locate(address);
    std::optional<symbols::Symbol> symbol = names_.symbol_at(code);
    if (symbol) symbol->start += raw(address) - code.offset;
    return symbol;
  }

  /// A record that was made from /proc has zeros for its trailer, so its own fields say better whose it is.
  static records::SampleId subject_of(records::RecordView record, const records::SampleId& id) {
    using records::RecordType;
    ByteCursor body(record.body());
    const RecordType type = record.type();
    const bool is_task = type == RecordType::fork || type == RecordType::exit;
    if (!is_task && type != RecordType::mmap && type != RecordType::mmap2 && type != RecordType::comm &&
        type != RecordType::namespaces) {
      return id;
    }
    const Pid pid = body.i32();
    if (is_task) body.i32();
    return {.pid = pid, .tid = body.i32()};
  }

  void show(records::RecordView record) {
    const records::EventTable& events = context_.header.events;
    if (events.size() == 0) return;
    const records::Event& event = events[events.owner_of(record).value_or(EventId{0})];
    std::optional<records::SampleId> id;
    if (record.from_kernel()) id = records::parse_sample_id(event.attr, record);
    const records::SampleId subject = subject_of(record, id.value_or(records::SampleId()));
    if (!id) id = subject;

    const process::Machine& machine = recording_.machine();
    const process::CommId comm = machine.thread_at(subject.pid, subject.tid, id->time).comm;
    const std::string name =
        comm == process::Machine::unnamed ? fmt::format(":{}", subject.tid) : std::string(machine.comm(comm));
    printer_->print(ShownRecord{record, event, *id, name});
  }

  ingest::Recording& recording_;
  CodeNames names_;
  ingest::IbsEvents ibs_;
  std::optional<Tracepoints> tracepoints_;
  ScriptContext context_;
  std::unique_ptr<SamplePrinter> printer_;
  bool is_live_;
  bool flushes_each_sample_;
  uint64_t cut_stacks_ = 0;
  /// Of the sample that is being printed.
  process::Locator* locator_ = nullptr;
};

}  // namespace

Result<std::vector<std::string>> write_script(ingest::Recording& recording, const profile::Filter& filter,
                                              const ScriptOptions& options, Output& output) {
  if (!options.json) SCORCH_TRY(options.fields.check(recording.header()));
  ScriptVisitor visitor(recording, options, output);
  SCORCH_ASSIGN(profile::Health health, ingest::stream_samples(recording, filter, visitor));

  std::vector<std::string> warnings = std::move(health.warnings);
  warnings.insert(warnings.end(), health.unmatched_items.begin(), health.unmatched_items.end());
  if (health.lost_samples != 0) {
    warnings.push_back(
        fmt::format("{} sample(s) were lost while recording. Record at a lower rate (-F), or with "
                    "larger buffers (-m).",
                    with_separators(health.lost_samples)));
  }
  visitor.add_warnings(warnings);
  return warnings;
}

}  // namespace scorch::script
