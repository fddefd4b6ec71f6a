#include "views/annotate/annotate.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/short_name.h"
#include "code/disassembly/disassembler.h"
#include "code/store/binary_store.h"
#include "code/symbols/jit_names.h"
#include "views/annotate/code.h"
#include "views/annotate/memory_use.h"
#include "views/annotate/source_text.h"
#include "views/annotate/target_names.h"

namespace scorch::annotate {
namespace {

using profile::Location;

/// How far past its last sample code without a known end is shown.
constexpr uint64_t unbounded_window = 64;
constexpr uint64_t largest_body = 4 << 20;

struct Hit {
  const Location* location = nullptr;
  MemoryUse memory;
  Weight weight;
  analysis::EventWeights metric_weights;
};

void add_weights(const analysis::EventWeights& more, analysis::EventWeights& sum) {
  sum.resize(std::max(sum.size(), more.size()));
  for (size_t event = 0; event < more.size(); ++event) {
    sum[event] += more[event];
  }
}

struct SampledBody {
  Body body;
  bool is_bounded = true;
  /// The function whose code it is. If that is not the annotated one, it has inlined that.
  profile::FunctionId symbol{};
  /// By their distance from the body's start.
  std::map<uint64_t, Hit> hits;
};

class Annotator {
 public:
  Annotator(const profile::Profile& profile, store::BinaryStore& binaries, symbols::Symbolizer& symbolizer,
            const Options& options)
      : profile_(profile), binaries_(binaries), symbolizer_(symbolizer), options_(options) {}

  Annotation run(profile::FunctionId id, const analysis::Selection& selection) && {
    const profile::Function& function = profile_.functions[id];
    const Module& module = profile_.modules[function.module];
    const profile::Event& event = profile_.events[selection.event];
    result_.symbol = function.name;
    result_.plain_symbol = function.symbol;
    result_.dso = module.name;
    result_.event = event.name;
    result_.unit = event.unit;
    result_.whole = event.filtered_out;
    result_.metrics = analysis::MetricColumns(profile_);

    id_ = id;
    const auto is_own_sample = [&](const profile::Entry& entry) {
      return selection.holds(entry) && profile_.locations[entry.leaf].symbol == id;
    };
    with_copies_ = options_.with_inlined_copies || std::ranges::none_of(profile_.entries, is_own_sample);
    for (const SampledBody& sampled : sampled_bodies(id, selection)) {
      add_body(sampled, module);
    }
    add_up_lines();
    if (result_.instructions.empty()) {
      note("no samples fell in this function itself. Its callees have them.");
    } else if (result_.lines.empty()) {
      note_missing_lines(module);
    } else {
      read_source_text(result_, {options_.source_prefixes, binaries_.options().symfs, build_time(module)});
    }
    note_metrics();
    if (result_.has_code && !event.precise) {
      result_.notes.push_back(
          {"this event is not precise: samples skid past the instruction that caused them.", false});
    }
    return std::move(result_);
  }

 private:
  void note(std::string text) {
    if (std::ranges::count(result_.notes, text, &Note::text) == 0) result_.notes.push_back({std::move(text)});
  }

  void note_metrics() {
    std::string figures;
    for (const analysis::MetricColumn& column : result_.metrics.all()) {
      figures += fmt::format("{}{} {}", figures.empty() ? "in all, " : ", ", column.metric().full_name(),
                             column.text(result_.metric_weights));
    }
    if (!figures.empty()) result_.notes.push_back({figures + '.', false});
    const std::string verdict = result_.metrics.verdict(result_.metric_weights);
    if (!verdict.empty()) result_.notes.push_back({verdict, false});
  }

  std::vector<SampledBody> sampled_bodies(profile::FunctionId function, const analysis::Selection& selection) {
    std::map<std::pair<uint32_t, uint64_t>, SampledBody> by_start;
    const HashMap<profile::LocationId, MemoryUse> memory_use = memory_use_in(profile_, function);
    for (const profile::Entry& entry : profile_.entries) {
      const bool is_selected = selection.holds(entry);
      const bool is_for_metrics = std::ranges::binary_search(result_.metrics.events(), entry.event) &&
                                  (!selection.keep || selection.keep(entry));
      if (!is_selected && !is_for_metrics) continue;
      if (is_selected) result_.whole += entry.weight;
      const Location& location = profile_.locations[entry.leaf];
      const bool is_copy =
          with_copies_ && std::ranges::count(profile_.frames_at(entry.leaf), function, &profile::Frame::function) > 0;
      if (location.symbol != function && !is_copy) continue;
      if (is_selected) result_.weight += entry.weight;

      CodeAddress start = location.address;
      start.offset -= location.symbol_offset;
      SampledBody& sampled = by_start[{start.generation, start.offset}];
      sampled.symbol = location.symbol;
      sampled.is_bounded = location.symbol_size > 0;
      const uint64_t size = sampled.is_bounded ? location.symbol_size : location.symbol_offset + unbounded_window;
      sampled.body = {start, LinkAddress{raw(location.link_address) - location.symbol_offset},
                      std::clamp(size, sampled.body.size, largest_body)};
      Hit& hit = sampled.hits[location.symbol_offset];
      hit.location = &location;
      if (const auto use = memory_use.find(entry.leaf); use != memory_use.end()) hit.memory = use->second;
      if (is_selected) hit.weight += entry.weight;
      if (!is_for_metrics) continue;
      hit.metric_weights.resize(profile_.events.size());
      hit.metric_weights[raw(entry.event)] += entry.weight;
    }
    std::vector<SampledBody> bodies;
    bodies.reserve(by_start.size());
    for (auto& [start, sampled] : by_start) {
      bodies.push_back(std::move(sampled));
    }
    return bodies;
  }

  std::vector<disassembly::DecodedInstruction> decode(const SampledBody& sampled) {
    const auto syntax = options_.intel_syntax ? disassembly::Syntax::intel : disassembly::Syntax::att;
    auto decoded =
        read_code(profile_, sampled.body, binaries_, symbolizer_, options_.running_kernel)
            .and_then([&](const Code& code) {
              return disassembly::disassemble(code.architecture, code.bytes, sampled.body.link_start, syntax);
            });
    if (!decoded) {
      note("no assembly: " + decoded.error().message);
      return {};
    }
    if (!sampled.is_bounded) note("nothing says where this code ends, so it is shown to just past its last sample.");
    result_.has_code = true;
    return std::move(*decoded);
  }

  void add_body(const SampledBody& sampled, const Module& module) {
    const Body& body = sampled.body;
    const size_t first = result_.instructions.size();
    const std::vector<disassembly::DecodedInstruction> decoded =
        symbols::is_of_a_runtime(module) ? std::vector<disassembly::DecodedInstruction>() : decode(sampled);
    const TargetNames targets(profile_, body, binaries_, symbolizer_);
    // The recording holds the lines of sampled JIT addresses only, and the jitdump file those of all.
    const symbols::ModuleNames* jit = decoded.empty() ? nullptr : symbolizer_.jit_names(module);
    const symbols::ModuleNames& names = jit != nullptr ? *jit : symbolizer_.names_for(module);

    auto hit = sampled.hits.begin();
    for (const disassembly::DecodedInstruction& one : decoded) {
      const uint64_t offset = raw(one.address) - raw(body.link_start);
      const bool has_hit = hit != sampled.hits.end() && hit->first < offset + one.size;
      if (!find_frames(sampled, offset, names) && !has_hit) continue;
      Instruction& instruction = add_instruction(sampled, offset);
      describe(instruction, one, targets);
      for (; hit != sampled.hits.end() && hit->first < offset + one.size; ++hit) {
        // A caller's address is the last byte of its call.
        const bool is_caller =
            hit->first + 1 == offset + one.size && (one.mnemonic.starts_with("call") || one.mnemonic.starts_with("bl"));
        if (hit->first != offset && result_.unit != profile::Unit::bytes) {
          note(is_caller ? "calls include the time in the runtime's own functions. --native shows those apart."
                         : "some samples fell inside an instruction: the code that ran may have been patched.");
        }
        charge(instruction, hit->second);
      }
    }
    for (; hit != sampled.hits.end(); ++hit) {
      find_frames(sampled, hit->first, names);
      charge(add_instruction(sampled, hit->first), hit->second);
    }
    result_.instructions[first].starts_body = true;
    if (sampled.symbol != id_ && !std::exchange(has_named_host_, true)) {
      result_.notes.push_back({fmt::format("it was inlined, such as into {}. Only its own instructions are shown.",
                                           short_name(profile_.functions[sampled.symbol].name, "...")),
                               false});
    }
    link_jumps(first);
  }

  /// Fills `frames_` with the annotated function's frame and those inside it. False if the code there is not that
  /// function's.
  bool find_frames(const SampledBody& sampled, uint64_t offset, const symbols::ModuleNames& names) {
    const CodeAddress& start = sampled.body.start;
    frames_.clear();
    names.append_source({start.offset + offset, start.module, start.generation}, frames_);
    if (sampled.symbol == id_) return true;
    const profile::Function& function = profile_.functions[id_];
    while (!frames_.empty() && frames_.back().function != function.symbol &&
           shown_name(frames_.back().function) != function.symbol) {
      frames_.pop_back();
    }
    return !frames_.empty();
  }

  /// After `find_frames`.
  Instruction& add_instruction(const SampledBody& sampled, uint64_t offset) {
    Instruction& instruction = result_.instructions.emplace_back();
    instruction.address = LinkAddress{raw(sampled.body.link_start) + offset};
    const profile::Function& host = profile_.functions[sampled.symbol];
    if (host.named && profile_.modules[host.module].in_kernel()) {
      instruction.place = fmt::format("{}+{:#x}", host.symbol, offset);
    }
    for (const symbols::SourceFrame& frame : frames_) {
      const bool is_inlined = &frame != &frames_.back();
      if (is_inlined && !options_.inlines) continue;
      const std::string_view function = frame.function.empty() ? "[inlined]" : frame.function;
      instruction.lines.push_back(line_id(is_inlined ? function : "", frame));
    }
    return instruction;
  }

  static void describe(Instruction& instruction, const disassembly::DecodedInstruction& decoded,
                       const TargetNames& targets) {
    std::string& text = instruction.text;
    text = decoded.operands.empty() ? decoded.mnemonic : fmt::format("{:<6} {}", decoded.mnemonic, decoded.operands);
    instruction.target = decoded.target;
    std::string name;
    if (decoded.target) {
      name = instruction.target_name = targets.of_code(*decoded.target);
    } else if (decoded.reference) {
      text += fmt::format("  # {:#x}", raw(*decoded.reference));
      name = targets.of_reference(*decoded.reference);
    }
    if (!name.empty()) text += fmt::format(" <{}>", name);
  }

  void charge(Instruction& instruction, const Hit& hit) {
    instruction.weight += hit.weight;
    instruction.memory += hit.memory;
    add_weights(hit.metric_weights, instruction.metric_weights);
    add_weights(hit.metric_weights, result_.metric_weights);
    if (instruction.memory.accesses > 0) result_.has_memory_use = true;
  }

  void link_jumps(size_t first) {
    const std::span body = std::span(result_.instructions).subspan(first);
    for (Instruction& instruction : body) {
      if (!instruction.target) continue;
      const auto target = std::ranges::lower_bound(body, *instruction.target, {}, &Instruction::address);
      if (target == body.end() || target->address != *instruction.target) continue;
      target->is_jump_target = true;
      instruction.target_index = first + static_cast<size_t>(target - body.begin());
    }
  }

  const std::string& shown_name(std::string_view mangled) {
    const auto [name, is_new] = shown_names_.try_emplace(mangled);
    if (is_new) name->second = symbols::demangled(mangled);
    return name->second;
  }

  LineId line_id(std::string_view function, const symbols::SourceFrame& frame) {
    const auto [file, is_new_file] = file_ids_.try_emplace(frame.file);
    if (is_new_file) file->second = result_.files.add({.path = std::string(frame.file)});
    const std::string& name = shown_name(function);
    const auto [line, is_new_line] = line_ids_.try_emplace({name, file->second, frame.line});
    if (is_new_line) line->second = result_.lines.add({name, file->second, frame.line});
    return line->second;
  }

  /// A line that was inlined into itself counts once.
  void add_up_lines() {
    for (const Instruction& instruction : result_.instructions) {
      for (auto id = instruction.lines.begin(); id != instruction.lines.end(); ++id) {
        if (std::find(instruction.lines.begin(), id, *id) != id) continue;
        result_.lines[*id].weight += instruction.weight;
        add_weights(instruction.metric_weights, result_.lines[*id].metric_weights);
      }
    }
  }

  void note_missing_lines(const Module& module) {
    std::string why = symbolizer_.names_for(module).source_problem();
    if (why.empty() && module.kind == ModuleKind::jit) why = "the runtime gave no lines for this code.";
    if (why.empty() && module.kind == ModuleKind::kernel_module) why = "lines of kernel modules are not read.";
    if (why.empty() && module.kind == ModuleKind::kernel) why = "give a vmlinux with debug information with -k.";
    if (why.empty() && module.kind == ModuleKind::unknown) return;
    if (why.empty()) {
      why = fmt::format("{} has no line information for it. Build it with -g, or install its debug package.",
                        module.name);
    }
    note("no source: " + why);
  }

  /// The binary cannot be younger than the recording, even if this copy of it is.
  std::optional<uint64_t> build_time(const Module& module) const {
    const std::optional<uint64_t> recorded = binaries_.options().recorded_at;
    const bool has_file = module.uses_file_offsets() || module.kind == ModuleKind::kernel;
    const elf::ElfFile* file = has_file ? binaries_.code_file(module).value_or(nullptr) : nullptr;
    const std::optional<uint64_t> written = file != nullptr ? modification_time(file->path()) : std::nullopt;
    return written && (!recorded || written < recorded) ? written : recorded;
  }

  const profile::Profile& profile_;
  store::BinaryStore& binaries_;
  symbols::Symbolizer& symbolizer_;
  const Options& options_;

  profile::FunctionId id_{};
  bool with_copies_ = false;
  bool has_named_host_ = false;
  Annotation result_;
  std::map<std::string_view, FileId> file_ids_;
  std::map<std::string_view, std::string> shown_names_;
  std::map<std::tuple<std::string_view, FileId, uint32_t>, LineId> line_ids_;
  std::vector<symbols::SourceFrame> frames_;
};

}  // namespace

Annotation annotate_function(const profile::Profile& profile, profile::FunctionId function,
                             const analysis::Selection& selection, store::BinaryStore& binaries,
                             symbols::Symbolizer& symbolizer, const Options& options) {
  return Annotator(profile, binaries, symbolizer, options).run(function, selection);
}

}  // namespace scorch::annotate
