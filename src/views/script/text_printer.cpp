// The layout of `perf script` in perf 6.1, byte for byte.
#include <algorithm>
#include <deque>

#include "code/process/data_address.h"
#include "perf/records/branch.h"
#include "views/script/frame_text.h"
#include "views/script/ibs_fields.h"
#include "views/script/line_start.h"
#include "views/script/record_text.h"
#include "views/script/registers.h"
#include "views/script/sample_printer.h"

namespace scorch::script {
namespace {

/// perf names the data address of these events.
bool is_page_fault(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_SOFTWARE &&
         (attr.config == PERF_COUNT_SW_PAGE_FAULTS || attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
          attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

class TextPrinter final : public SamplePrinter {
 public:
  explicit TextPrinter(const ScriptContext& context)
      : context_(context), start_(context.options, context.header.features.clock) {}

  void print(const ingest::ResolvedSample& resolved) override {
    if (raw(resolved.event) >= layouts_.size()) add_layouts();
    const Layout& layout = layouts_[resolved.event];
    const Fields fields = layout.fields;
    if (fields.empty()) return;
    const records::Sample& sample = resolved.sample;

    line_.clear();
    const records::SampleId id = {
        .pid = sample.pid, .tid = sample.tid, .time = sample.time, .cpu = static_cast<uint32_t>(sample.cpu)};
    start_.write(line_, fields, {resolved.record, resolved.comm, id, layout.stack != nullptr});
    if (fields.has(Field::period)) {
      line_.decimal(resolved.period, 10);
      line_.put(' ');
    }
    line_.text(layout.event_column);
    write_payload(layout, sample);
    write_data(layout, resolved);
    if (fields.has(Field::ip)) write_place(layout, resolved);
    if (fields.has(Field::iregs)) write_registers(sample.interrupt_registers);
    if (fields.has(Field::uregs)) write_registers(sample.user_registers);
    if (layout.branch != nullptr) write_branches(layout, resolved);
    write_line_end(fields, sample);
    context_.output.write(line_.view());
  }

  void print(const ShownRecord& shown) override {
    line_.clear();
    if (shown.record.from_kernel()) {
      const bool stacks = shows_stacks(shown.event.attr, context_.options);
      const Fields fields = context_.options.fields.fields_for(shown.event.attr, stacks);
      start_.write(line_, fields, {shown.record, shown.comm, shown.id, stacks && fields.has(Field::ip)});
    }
    const bool is_loss =
        shown.record.type() == records::RecordType::lost || shown.record.type() == records::RecordType::lost_samples;
    if (const auto lost = is_loss ? records::parse_lost(shown.record) : std::nullopt) {
      line_.print("PERF_RECORD_{} lost {}", record_label(shown.record.type()), *lost);
    } else {
      write_record_text(line_, shown.record);
    }
    line_.put('\n');
    context_.output.write(line_.view());
  }

 private:
  /// All that is the same for every sample of an event. A `FrameText` is null where it is not shown.
  struct Layout {
    perf_event_attr attr{};
    Fields fields;
    std::string event_column;
    bool marks_cut_stacks = false;
    FrameText* stack = nullptr;
    FrameText* place = nullptr;
    FrameText* data = nullptr;
    FrameText* branch = nullptr;
  };

  FrameText* text_in(FrameStyle::Form form, Fields fields, bool names_return_addresses = false) {
    FrameStyle style = {
        .form = form, .inlines = context_.options.inlines, .names_return_addresses = names_return_addresses};
    for (const Field field : {Field::sym, Field::symoff, Field::dso, Field::srcline}) {
      if (fields.has(field)) style.fields.add({field});
    }
    for (FrameText& text : frame_texts_) {
      if (text.style() == style) return &text;
    }
    return &frame_texts_.emplace_back(context_.names, style);
  }

  FrameText* branch_text(Fields fields) {
    if (!fields.has(Field::brstack) && !fields.has(Field::brstacksym) && !fields.has(Field::brstackoff)) return nullptr;
    Fields shown;
    if (fields.has(Field::dso)) shown.add({Field::dso});
    if (fields.has(Field::brstacksym) && !fields.has(Field::brstack)) shown.add({Field::sym, Field::symoff});
    return text_in(FrameStyle::Form::branch, shown);
  }

  Layout layout_for(const records::Event& event, size_t name_width) {
    const perf_event_attr& attr = event.attr;
    const bool stacks = shows_stacks(attr, context_.options);
    Fields fields = context_.options.fields.fields_for(attr, stacks);
    if (attr.type != PERF_TYPE_TRACEPOINT || !(attr.sample_type & PERF_SAMPLE_RAW) || context_.tracepoints == nullptr) {
      fields.remove({Field::trace});
    }
    if (context_.ibs.kind_of(attr) == ingest::IbsKind::none) fields.remove({Field::ibs});
    if (attr.type != PERF_TYPE_SOFTWARE || attr.config != PERF_COUNT_SW_BPF_OUTPUT) fields.remove({Field::bpf_output});

    Layout layout = {.attr = attr, .fields = fields};
    if (fields.has(Field::event)) {
      LineBuffer column;
      column.name(event.name, name_width);
      layout.event_column = std::string(column.view()) + ": ";
    }
    // The text of frame-pointer stacks is perf's in every line, so that the two can be compared.
    const bool as_in_perf = unwind::has_frame_pointer_stacks(attr);
    layout.marks_cut_stacks = !as_in_perf;
    if (stacks && fields.has(Field::ip)) layout.stack = text_in(FrameStyle::Form::stack_lines, fields, as_in_perf);
    layout.place = text_in(FrameStyle::Form::after_address, fields);
    layout.branch = branch_text(fields);
    fields.remove({Field::srcline});
    if (is_page_fault(attr)) layout.data = text_in(FrameStyle::Form::after_data_address, fields);
    return layout;
  }

  /// A pipe can announce events at any time.
  void add_layouts() {
    const std::vector<records::Event>& events = context_.header.events.all();
    size_t name_width = 0;
    for (const records::Event& event : events) {
      name_width = std::max(name_width, event.name.size());
    }
    while (layouts_.size() < events.size()) {
      layouts_.add(layout_for(events[layouts_.size()], name_width));
    }
  }

  void write_payload(const Layout& layout, const records::Sample& sample) {
    if (layout.fields.has(Field::trace)) context_.tracepoints->write_text(line_, layout.attr.config, sample.raw);
    if (layout.fields.has(Field::ibs)) write_ibs_pairs(line_, context_.ibs.decode(layout.attr, sample));
  }

  void write_data(const Layout& layout, const ingest::ResolvedSample& resolved) {
    const records::Sample& sample = resolved.sample;
    if (layout.fields.has(Field::addr)) {
      line_.hex(sample.address, 16);
      if (layout.data != nullptr) line_.text(layout.data->of(locate_data(resolved)));
    }
    if (layout.fields.has(Field::data_src)) write_data_source(sample.data_source);
    if (!layout.fields.has(Field::weight) && !layout.fields.has(Field::ins_lat)) return;
    const auto weight = records::weight_of(layout.attr, sample).value_or(records::SampleWeight());
    if (layout.fields.has(Field::weight)) line_.decimal(weight.value, 16);
    if (layout.fields.has(Field::ins_lat)) line_.decimal(weight.instruction_latency, 16);
  }

  /// The column is as wide as its widest text so far.
  void write_data_source(uint64_t word) {
    const auto [entry, is_new] = data_sources_.try_emplace(word);
    if (is_new) entry->second = fmt::format("{:16x} {}", word, records::describe_data_source(word));
    data_source_width_ = std::max(data_source_width_, entry->second.size());
    const size_t start = line_.size();
    line_.text(entry->second);
    line_.pad(start, data_source_width_);
  }

  void write_place(const Layout& layout, const ingest::ResolvedSample& resolved) {
    if (layout.stack == nullptr) {
      line_.put(' ');
      line_.hex(raw(resolved.sample.ip), 16);
      line_.text(layout.place->of(resolved.address));
      return;
    }
    line_.put('\n');
    const size_t count = std::min<size_t>(resolved.stack.size(), context_.options.max_stack);
    const bool was_unwound = !resolved.sample.user_stack.empty();
    for (const ingest::StackFrame& frame : resolved.stack.first(count)) {
      // Mappings start on pages, so the two differ in their lowest bit exactly if one byte was taken off.
      const bool is_caller = ((raw(frame.ip) ^ frame.address.offset) & 1) != 0;
      // perf shows the callers that it unwound itself inside their calls.
      line_.text(layout.stack->of(frame.address, is_caller && !(was_unwound && frame.level == CpuLevel::user)));
    }
    if (resolved.is_cut() && layout.marks_cut_stacks && count < context_.options.max_stack) {
      line_.text(layout.stack->of({.module = ModuleId::truncated}));
    }
  }

  void write_registers(const records::SampledRegisters& registers) {
    if (registers.abi == 0) return;
    line_.text(" ABI:");
    line_.decimal(registers.abi);
    line_.put(' ');
    for_each_register(registers, [&](unsigned index, uint64_t value) {
      std::string& name = register_names_[index];
      if (name.empty()) name = fmt::format("{:>5}:0x", register_name(context_.header.features.machine, index));
      line_.text(name);
      line_.hex(value);
      line_.put(' ');
    });
  }

  void write_branch_end(const Layout& layout, const ingest::ResolvedSample& resolved, RuntimeAddress address) {
    const Fields named = layout.branch->style().fields;
    const bool as_offset = !layout.fields.has(Field::brstack);
    const CodeAddress code = as_offset || !named.empty() ? locate(resolved, address) : CodeAddress();
    if (!named.has(Field::sym)) {
      line_.text("0x");
      line_.hex(as_offset ? code.offset : raw(address));
    }
    if (!named.empty()) line_.text(layout.branch->of(code));
    line_.put('/');
  }

  void write_branches(const Layout& layout, const ingest::ResolvedSample& resolved) {
    const Words branches = resolved.sample.branches;
    for (size_t index = 0; index < records::branch_count(branches); ++index) {
      const records::Branch branch = records::branch_at(branches, index);
      if (!layout.branch->style().fields.has(Field::sym)) line_.put(' ');
      write_branch_end(layout, resolved, branch.from);
      write_branch_end(layout, resolved, branch.to);
      const char outcome = branch.mispredicted ? 'M' : '-';
      line_.put(branch.predicted ? 'P' : outcome);
      line_.text(branch.in_transaction ? "/X/" : "/-/");
      line_.text(branch.aborted ? "A/" : "-/");
      line_.decimal(branch.cycles);
      line_.put('/');
      line_.text(branch.type);
      line_.put(' ');
    }
  }

  void write_line_end(Fields fields, const records::Sample& sample) {
    if (fields.has(Field::bpf_output)) {
      line_.put('\n');
      line_.hex_dump(sample.raw, 8, "      BPF output: ", "                  ", ":");
    }
    if (fields.has(Field::phys_addr)) line_.hex(sample.physical_address, 16);
    if (fields.has(Field::data_page_size)) {
      line_.put(' ');
      line_.page_size(sample.data_page_size);
    }
    if (fields.has(Field::code_page_size)) {
      line_.put(' ');
      line_.page_size(sample.code_page_size);
    }
    line_.put('\n');
  }

  CodeAddress locate(const ingest::ResolvedSample& resolved, RuntimeAddress address) {
    return context_.names.locate(resolved.locator, address, resolved.sample.time);
  }

  /// Most of a .bss is anonymous memory, which gets its file's name only where a variable lies.
  CodeAddress locate_data(const ingest::ResolvedSample& resolved) {
    const RuntimeAddress address{resolved.sample.address};
    const process::DataPlace place = process::locate_data(resolved.locator, address);
    if (place.in_binary != place.mapped && context_.names.data_symbol_at(place.in_binary)) return place.in_binary;
    return locate(resolved, address);
  }

  const ScriptContext& context_;
  LineStart start_;
  LineBuffer line_;
  IdVector<EventId, Layout> layouts_;
  /// A deque, since layouts point into it.
  std::deque<FrameText> frame_texts_;
  HashMap<uint64_t, std::string> data_sources_;
  size_t data_source_width_ = 0;
  std::array<std::string, 64> register_names_;
};

}  // namespace

std::unique_ptr<SamplePrinter> make_text_printer(const ScriptContext& context) {
  return std::make_unique<TextPrinter>(context);
}

}  // namespace scorch::script
