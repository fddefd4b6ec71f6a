#include "apps/pmcstat/top_view.h"

#include "base/text.h"

namespace scorch::pmcstat {

using tui::Line;

void TopView::add(const profile::Profile& profile) {
  if (is_paused_ && !accumulates_) return;
  for (auto& [source, counts] : counts_) {
    if (!accumulates_) counts = {};
  }
  std::vector<Name> path;
  for (const profile::Entry& entry : profile.entries) {
    path.clear();
    profile.walk_stack(entry, [&](profile::LocationId location) {
      const profile::Function& function = profile.functions[profile.locations[location].symbol];
      const Module& image = profile.modules[function.module];
      path.emplace_back(printable(function.name), image.kind == ModuleKind::kernel ? "kernel" : printable(image.name));
    });
    const auto count_for = [&](int cpu) {
      Counts& counts = counts_[{profile.events[entry.event].name, cpu}];
      counts.callers.add(path.begin(), path.begin() + (path.size() > 1 ? 2 : 1), entry.weight.samples);
      counts.calls.add(path.rbegin(), path.rend(), entry.weight.samples);
      if (!profile.functions[profile.locations[entry.leaf].symbol].named) counts.unresolved += entry.weight.samples;
    };
    count_for(-1);
    if (entry.cpu >= 0) count_for(entry.cpu);
  }
}

std::vector<TopView::Source> TopView::sources() const {
  std::vector<Source> all;
  for (const auto& [source, counts] : counts_) {
    if (merges_ == (source.second < 0)) all.push_back(source);
  }
  return all;
}

tui::Lines TopView::table(const Source& source, size_t width) const {
  const Counts& counts = counts_.at(source);
  uint64_t everything = 0;
  for (const Source& other : sources()) {
    everything += counts_.at(other).calls.total();
  }
  const std::string name = printable(source.first) + (merges_ ? "" : fmt::format("/{:02}", source.second));
  tui::Lines lines = {
      Line::of(fmt::format("PMC: [{}] Samples: {} ({:.1f}%) , {} unresolved", name, counts.calls.total(),
                           percent(counts.calls.total(), everything), counts.unresolved)),
      Line()};
  lines.push_back(Line::of(shows_tree_ ? "%SAMP IMAGE      CALL TREE" : "%SAMP IMAGE      FUNCTION             CALLERS",
                           Tone::plain, tui::Fill::bar));
  shows_tree_ ? add_tree_rows(counts.calls, lines) : add_caller_rows(counts.callers, width, lines);
  return lines;
}

void TopView::add_caller_rows(const Tree& tree, size_t width, tui::Lines& lines) const {
  for (const Tree::Child& row : tree.children(Tree::root)) {
    const double share = percent(row.samples, tree.total());
    if (share < options_.threshold_percent) break;
    std::string text = fmt::format("{:5.1f} {:<10.10} {:<20.20}", share, row.key->second, row.key->first);
    const std::vector<Tree::Child> callers = tree.children(row.node);
    for (const Tree::Child& caller : callers) {
      std::string word = " " + caller.key->first;
      if (callers.size() > 1) word += fmt::format(":{:.1f}", percent(caller.samples, tree.total()));
      const bool fits = display_width(text + word) + 4 <= width;
      text += fits ? word : " ...";
      if (!fits) break;
    }
    lines.push_back(Line::of(std::move(text)));
  }
}

void TopView::add_tree_rows(const Tree& tree, tui::Lines& lines) const {
  std::vector<std::pair<Tree::Child, size_t>> waiting;
  const auto push_children = [&](size_t node, size_t depth) {
    std::vector<Tree::Child> children = tree.children(node);
    uint64_t small = 0;
    while (!children.empty() && percent(children.back().samples, tree.total()) < options_.threshold_percent) {
      small += children.back().samples;
      children.pop_back();
    }
    if (options_.skip_link && small > 0) children.push_back({nullptr, 0, small});
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
      waiting.emplace_back(*child, depth);
    }
  };
  for (push_children(Tree::root, 0); !waiting.empty();) {
    const auto [row, depth] = waiting.back();
    waiting.pop_back();
    const Name name = row.key != nullptr ? *row.key : Name(".", "");
    lines.push_back(Line::of(fmt::format("{:5.1f} {:<10.10} {:{}}{}", percent(row.samples, tree.total()), name.second,
                                         "", depth, name.first)));
    if (row.key != nullptr) push_children(row.node, depth + 1);
  }
}

tui::Lines TopView::draw(tui::Size size) {
  const std::vector<Source> all = sources();
  if (!is_paused_ || shown_.empty()) {
    shown_ = all.empty() ? tui::Lines{Line::of("No samples yet.")} : table(all[selected_ % all.size()], size.width);
  }
  std::string hints = "c mode  f skiplink  m merge  n view  p counter  space pause  q quit";
  if (is_paused_) hints = "Paused: space goes on";
  if (awaits_mode_) hints = "a accumulate  d delta";
  return tui::with_footer(shown_, Line::of(hints, Tone::plain, tui::Fill::bar), size);
}

tui::Reaction TopView::press(tui::Key pressed) {
  const char32_t letter = tui::character_of(pressed);
  if (std::exchange(awaits_mode_, false) && (letter == 'a' || letter == 'd')) {
    accumulates_ = letter == 'a';
    return tui::Reaction::handled;
  }
  if (letter == 'q') return tui::Reaction::quit;
  if (std::u32string_view(U"cfmnp ").find(letter) == std::u32string_view::npos) return tui::Reaction::ignored;
  awaits_mode_ = letter == 'c';
  if (letter == 'f') options_.skip_link = !options_.skip_link;
  if (letter == 'm') merges_ = !merges_;
  if (letter == 'm') selected_ = 0;
  if (letter == 'n') shows_tree_ = !shows_tree_;
  if (letter == 'p') ++selected_;
  if (letter == ' ') is_paused_ = !is_paused_;
  shown_.clear();
  return tui::Reaction::handled;
}

void TopView::print(Output& output) const {
  for (const Source& source : sources()) {
    for (const Line& line : table(source, SIZE_MAX)) {
      output.print("{}\n", line.text());
    }
    output.put('\n');
  }
  output.flush();
}

}  // namespace scorch::pmcstat
