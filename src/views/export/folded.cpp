#include "views/export/folded.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "model/analysis/named_stacks.h"

namespace scorch::exports {
namespace {

std::string folded_name(std::string_view name) {
  std::string text = printable(name);
  std::replace(text.begin(), text.end(), ';', ':');
  return text;
}

}  // namespace

void write_folded(Output& output, const profile::Profile& profile, const analysis::Selection& selection,
                  FoldedCount counted) {
  std::vector<std::string> names(profile.functions.size());
  std::string line;
  // Where the thread's name ends in `line`, and then each frame.
  std::vector<size_t> ends;
  const auto enter_thread = [&](profile::ThreadId thread) {
    line = folded_name(profile.threads[thread].comm);
    ends = {line.size()};
  };
  analysis::walk_named_stacks(profile, selection, enter_thread, [&](const analysis::StackStep& step) {
    std::string& name = names[raw(step.function)];
    if (name.empty()) name = ';' + folded_name(profile.functions[step.function].name);
    ends.resize(step.depth + 1);
    line.resize(ends.back());
    line += name;
    ends.push_back(line.size());
    if (step.self.samples == 0) return;

    const fmt::format_int count(counted == FoldedCount::samples
                                    ? profile::samples_stood_for(profile, selection.event, step.self)
                                    : step.self.period);
    line += ' ';
    line.append(count.data(), count.size());
    line += '\n';
    output.write(line);
  });
}

}  // namespace scorch::exports
