#include "formats/folded.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/call_tree.h"
#include "base/text.h"

namespace scorch::formats {
namespace {

std::string folded_name(std::string_view name) {
  std::string text = printable(name);
  std::replace(text.begin(), text.end(), ';', ':');
  return text;
}

}  // namespace

void write_folded(Output& output, const profile::Profile& profile, const analysis::Selection& selection,
                  FoldedCount counted) {
  const analysis::CallTree tree = analysis::build_call_tree(
      profile, {.selection = selection, .threads = analysis::CallTreeOptions::Threads::by_comm, .merge_names = true});

  std::vector<std::string> names(profile.functions.size());
  std::string line;
  // For each depth, where the frame at it ends in `line`.
  std::vector<size_t> ends;
  tree.walk([&](analysis::NodeId id, uint32_t depth) {
    const analysis::CallNode& node = tree.nodes[id];
    ends.resize(depth);
    if (depth == 0) {
      line = folded_name(profile.threads[node.thread].comm);
    } else {
      std::string& name = names[raw(node.function)];
      if (name.empty()) name = ';' + folded_name(profile.functions[node.function].name);
      line.resize(ends.back());
      line += name;
    }
    ends.push_back(line.size());
    if (node.self.samples == 0) return;

    const fmt::format_int count(counted == FoldedCount::samples ? node.self.samples : node.self.period);
    line += ' ';
    line.append(count.data(), count.size());
    line += '\n';
    output.write(line);
  });
}

}  // namespace scorch::formats
