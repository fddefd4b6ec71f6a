#include <memory>

#include "apps/cli/command.h"
#include "apps/cli/text_destination.h"
#include "apps/doctor/screen.h"

namespace scorch::cli {
namespace {

Result<ExitStatus> run_doctor(const std::string& format) {
  SCORCH_ASSIGN(const doctor::Trials trials, doctor::run_trials());
  SCORCH_ASSIGN(TextDestination destination, TextDestination::open("-", false));
  if (format == "json") {
    doctor::write_json(trials, destination.output());
  } else {
    doctor::write_screen(trials, destination.style(), destination.output());
  }
  SCORCH_TRY(destination.finish());
  return ExitStatus::done;
}

}  // namespace

Command doctor_command() {
  const auto format = std::make_shared<std::string>("text");
  return {
      .name = "doctor",
      .summary = "Show what this machine and this user can profile",
      .synopsis = "[OPTIONS]",
      .description =
          "Tries what record would do, and shows what works: counters, stack size, the kernel's samples and symbols, "
          "BPF, the whole system, tracepoints and debug files. Each lack comes with the command that mends it. It "
          "samples nothing and changes no setting, and its exit status is 0 whatever it finds.",
      .options = {choice("--format", {"text", "json"}, "How to print: text (the default) or json", *format)},
      .examples = {{"scorch doctor", "What you can do here."}, {"sudo scorch doctor", "What sudo would add."}},
      .run = [format](const std::vector<std::string>&) { return run_doctor(*format); },
  };
}

}  // namespace scorch::cli
