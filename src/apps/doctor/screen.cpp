#include "apps/doctor/screen.h"

#include <fmt/format.h>

#include <utility>

#include "apps/doctor/findings.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "views/table/json.h"
#include "views/table/text.h"

namespace scorch::doctor {
namespace {

/// `findings` must outlive the table.
table::Table table_of(const std::vector<Finding>& findings) {
  const auto column = [&](const char* name, const char* heading, std::string Finding::*field) {
    const auto cell = [&findings, field](size_t row) {
      const std::string& text = findings[row].*field;
      return text.empty() ? table::Cell() : table::Cell(text);
    };
    return table::Column{.name = name, .heading = heading, .role = table::Role::key, .cell = cell};
  };
  const auto verdict = [&findings](size_t row) { return table::Cell(std::string(name_of(findings[row].verdict))); };
  return {.row_count = findings.size(),
          .columns = {column("name", "", &Finding::name),
                      column("", "Check", &Finding::title),
                      {.name = "works", .heading = "Works", .role = table::Role::key, .cell = verdict},
                      column("detail", "Detail", &Finding::detail),
                      column("fix", "", &Finding::fix),
                      column("refusal", "", &Finding::refusal)}};
}

void write_paragraph(std::string_view text, Output& output) {
  constexpr size_t screen_width = 80;
  std::string line;
  for (const std::string_view word : split(text, ' ')) {
    if (!line.empty() && line.size() + 1 + word.size() > screen_width) output.write(std::exchange(line, {}) + '\n');
    line += fmt::format("{}{}", line.empty() ? "" : " ", word);
  }
  output.write(line + '\n');
}

}  // namespace

void write_screen(const Trials& trials, const TextStyle& style, Output& output) {
  style.write(output, Tone::strong, describe_machine(trials));
  output.write("\n\n");
  const std::vector<Finding> findings = findings_of(trials);
  table::TextTable rows(table_of(findings), {.indent = 0}, style);
  bool changes_settings = false;
  for (size_t row = 0; row < findings.size(); ++row) {
    const Finding& finding = findings[row];
    rows.write_row(output, row, finding.verdict == Verdict::yes ? Tone::plain : Tone::warning);
    if (!finding.fix.empty()) output.write(fmt::format("    fix: {}\n", finding.fix));
    changes_settings |= finding.fix.starts_with("sudo sysctl");
  }
  if (const std::string failure = unexplained_failure(trials); !failure.empty()) {
    output.write("\n");
    write_paragraph(printable(failure), output);
  } else if (changes_settings) {
    output.write("\nA sysctl holds for all users until a reboot. To keep it, add it to /etc/sysctl.d\n");
  }
}

void write_json(const Trials& trials, Output& output) {
  const std::vector<Finding> findings = findings_of(trials);
  JsonWriter json(output);
  json.begin_object().field("kernel", trials.kernel_release).field("cpus", trials.cpu_count);
  if (trials.circumstances.paranoid) json.field("paranoid", *trials.circumstances.paranoid);
  if (trials.command) json.field("stack_bytes", trials.command->stack_size);
  table::write_json(json.key("checks"), table_of(findings));
  json.end_object().end_line();
}

}  // namespace scorch::doctor
