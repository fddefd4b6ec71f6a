// The two ways in which top runs: on a screen, and as one table after another.
#pragma once

#include <optional>
#include <string>

#include "apps/top/snapshot.h"
#include "base/output.h"
#include "base/text_style.h"

namespace scorch::top {

class Session;

/// Returns once the user quits, a signal comes, the time is up or `iterations` refreshes are done; 0 means no limit.
/// The counts of a target that has ended stay on the screen.
Result<> run_on_screen(Session& session, const Settings& settings, uint64_t iterations);

struct PrintOptions {
  uint64_t iterations = 0;
  bool json = false;
  TextStyle style;
};

/// Prints a table at each refresh. It also stops when the output's reader goes away, and after a last table when the
/// target ends. In that case it returns why the target ended.
std::optional<std::string> run_printing(Session& session, const Settings& settings, const PrintOptions& options,
                                        Output& output);

/// The header, the rows, the annotation and the warnings of one refresh.
void write_table(Output& output, const Subject& subject, const Settings& settings, const Snapshot& snapshot,
                 const TextStyle& style);

}  // namespace scorch::top
