#include "views/export/folded.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "model/analysis/named_stacks.h"

namespace scorch::exports {
namespace {

std::string folded_name(std::string_view name) {
  std::string text = printable(name);
  std::replace(text.begin(), text.end(), ';', ':');
  return text;
}

/// The line under way. Its part 0 is the thread's name, and each further part is a frame.
class FoldedLine {
 public:
  /// Replaces a part, and drops those after it.
  void set(size_t part, std::string_view text) {
    if (part + 1 >= starts_.size()) starts_.resize(part + 2);
    const size_t end = starts_[part + 1] = starts_[part] + text.size();
    if (end + room_for_count > text_.size()) text_.resize(2 * end + room_for_count);
    std::ranges::copy(text, &text_[starts_[part]]);
  }

  std::string_view with_count(size_t last_part, uint64_t count) {
    char* next = &text_[starts_[last_part + 1]];
    *next++ = ' ';
    next = std::to_chars(next, text_.data() + text_.size(), count).ptr;
    *next++ = '\n';
    return {text_.data(), next};
  }

 private:
  static constexpr size_t room_for_count = sizeof " 18446744073709551615\n";

  std::string text_;
  std::vector<size_t> starts_;
};

}  // namespace

void write_folded(Output& output, const profile::Profile& profile, const analysis::Selection& selection,
                  FoldedCount counted) {
  std::vector<std::string> names(profile.functions.size());
  FoldedLine line;
  const auto enter_thread = [&](profile::ThreadId thread) { line.set(0, folded_name(profile.threads[thread].comm)); };
  analysis::walk_named_stacks(profile, selection, enter_thread, [&](std::span<const analysis::StackStep> steps) {
    for (const analysis::StackStep& step : steps) {
      std::string& name = names[raw(step.function)];
      if (name.empty()) name = ';' + folded_name(profile.functions[step.function].name);
      line.set(step.depth + 1, name);
      if (step.self.samples == 0) continue;
      output.write(line.with_count(step.depth + 1, counted == FoldedCount::samples
                                                       ? profile::samples_stood_for(profile, selection.event, step.self)
                                                       : step.self.period));
    }
  });
}

}  // namespace scorch::exports
