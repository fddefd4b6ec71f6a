#include "views/script/script.h"

#include <unistd.h>

#include <memory>

#include "apps/cli/command.h"
#include "apps/cli/inspecting.h"
#include "apps/cli/messages.h"
#include "apps/cli/reading.h"

namespace scorch::cli {
namespace {

struct ScriptState {
  ReadingOptions reading;
  InspectingOptions inspecting;
  script::ScriptOptions script;
  std::string format = "text";
};

std::vector<Option> script_layout_options(ScriptState& state) {
  script::ScriptOptions& script = state.script;
  return {
      choice("--format", {"text", "json"}, "perf's layout, or one JSON object per line with every field", state.format),
      parsed("-F,--fields", "FIELDS",
             "The text's columns, or +FIELD and -FIELD to change them: " + script::field_names(),
             [&script](const std::string& value) { return script.fields.apply(value); }),
      flag("-G,--hide-call-graph", "Show only the sampled instruction, not its callers", script.stacks, false),
      count("--max-stack", "N", "Show at most N frames of each stack", script.max_stack, 1),
      flag("--ns", "Show times to the nanosecond", script.nanoseconds),
      {.names = "--reltime",
       .help = "Show times since the first sample",
       .action = [&script] { script.time_origin = script::TimeOrigin::first_sample; }},
      {.names = "--deltatime",
       .help = "Show times since the previous sample",
       .action = [&script] { script.time_origin = script::TimeOrigin::previous_sample; }},
  };
}

std::vector<Option> shown_record_options(std::vector<records::RecordType>& shown) {
  using Type = records::RecordType;
  const auto show = [&shown](std::string_view kind, std::string_view what, const std::vector<Type>& types) {
    return Option{.names = fmt::format("--show-{}-events", kind),
                  .help = fmt::format("Also show {}", what),
                  .action = [&shown, types] { shown.insert(shown.end(), types.begin(), types.end()); }};
  };
  return {
      show("mmap", "mappings", {Type::mmap, Type::mmap2}),
      show("task", "forks, exits and changes of name", {Type::comm, Type::fork, Type::exit}),
      show("switch", "context switches", {Type::context_switch, Type::context_switch_cpu_wide}),
      show("lost", "where samples were lost", {Type::lost, Type::lost_samples}),
      show("namespace", "the namespaces of new threads", {Type::namespaces}),
      show("cgroup", "new cgroups", {Type::cgroup}),
      show("bpf", "BPF programs as they come and go", {Type::ksymbol, Type::bpf_event}),
  };
}

Result<ExitStatus> run_script(ScriptState& state) {
  if (state.inspecting.replaces_view()) return inspect_recording(state.inspecting, state.reading, state.format);
  state.script.json = state.format == "json";
  state.script.inlines = state.reading.selection.inlines;
  if (state.script.json && state.inspecting.header) {
    return fail_usage("--header would break the JSON lines. Use --header-only --format json for the header.");
  }

  // Unless the text goes to a file, it may share the terminal with the progress line.
  state.reading.progress = lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(state.reading));
  Output output(STDOUT_FILENO);
  if (state.inspecting.header) print_header_comments(output, recording);
  const auto warnings = script::write_script(recording, state.reading.selection.filter, state.script, output);
  SCORCH_TRY(output.finish());
  if (!warnings) return Failure(warnings.error());
  if (output.ok()) warn_all(*warnings);
  return ExitStatus::done;
}

}  // namespace

Command script_command() {
  const auto state = std::make_shared<ScriptState>();
  Command command = {
      .name = "script",
      .summary = "Print every sample, in time order",
      .synopsis = "[-i FILE] [--format text|json] [OPTIONS]",
      .description =
          "Prints each sample with its stack. The text is laid out as `perf script` does it, so the "
          "stackcollapse scripts, speedscope and the Firefox Profiler read it.",
      .options = {input_option(state->reading)},
      .examples = {{"scorch script -G -F comm,time,ip,sym", "One short line per sample"},
                   {"scorch script --format json | jq .stack[0].symbol", "The innermost function of each sample"}},
      .run = [state](const std::vector<std::string>& /*operands*/) { return run_script(*state); },
  };
  command.add(script_layout_options(*state));
  command.add(shown_record_options(state->script.shown_records));
  command.add(inspecting_options(state->inspecting));
  command.add(reading_options(state->reading));
  command.add(filter_options(state->reading));
  return command;
}

}  // namespace scorch::cli
