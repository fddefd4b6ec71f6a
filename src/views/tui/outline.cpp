#include <algorithm>

#include "base/hash_map.h"
#include "base/text.h"
#include "views/tui/ranking.h"
#include "views/tui/tree_view.h"

namespace scorch::tui {

void Outline::show(const profile::Profile& profile, analysis::CallTree tree, profile::Weight whole) {
  const size_t selected_path = items_.empty() ? 0 : items_[cursor_.index()].path;
  profile_ = &profile;
  tree_ = std::move(tree);
  whole_ = whole;
  list_items();
  const auto found = std::ranges::find(items_, selected_path, &Item::path);
  cursor_.select(found == items_.end() ? 0 : static_cast<size_t>(found - items_.begin()));
}

void Outline::list_items() {
  items_.clear();
  if (tree_.nodes.empty()) return;
  std::vector<Item> waiting{{.heaviest = true, .open = true}};
  while (!waiting.empty()) {
    const Item item = waiting.back();
    waiting.pop_back();
    const bool is_root = item.node == analysis::NodeId::root;
    if (!is_root) items_.push_back(item);
    const analysis::CallNode& node = tree_.nodes[item.node];
    for (uint32_t index = item.open ? node.child_count : 0; index-- > 0;) {
      Item child{node.child(index), is_root ? 0 : item.indent + 1, item.path, item.heaviest && index == 0};
      boost::hash_combine(child.path, analysis::node_name(*profile_, tree_.nodes[child.node]));
      const auto chosen = opened_.find(child.path);
      child.open = chosen == opened_.end() ? child.heaviest : chosen->second;
      waiting.push_back(child);
    }
  }
}

std::optional<profile::FunctionId> Outline::selected() const {
  if (items_.empty()) return std::nullopt;
  return tree_.nodes[items_[cursor_.index()].node].function;
}

Lines Outline::draw(Size size) {
  const size_t first = cursor_.scroll(items_.size(), size.height);
  const size_t end = std::min(items_.size(), first + size.height);
  if (items_.empty()) return {Line::of("No samples.", Tone::faint)};
  // Deep trees slide to the left, so that names keep their room.
  const size_t most_indent = size.width / 4;
  const size_t selected_indent = items_[cursor_.index()].indent;
  const size_t slide = selected_indent - std::min(selected_indent, most_indent / 2);

  Lines lines;
  for (size_t index = first; index < end; ++index) {
    const Item& item = items_[index];
    const analysis::CallNode& node = tree_.nodes[item.node];
    const char* fold = item.open ? "- " : "+ ";
    Line line{{share_span(analysis::share(node.total, whole_))},
              index == cursor_.index() ? Fill::selected : Fill::none};
    line.add(fmt::format(" {:8}  ", node.total.samples));
    line.add(std::string(std::min(item.indent - std::min(item.indent, slide), most_indent), ' '));
    line.add(node.child_count == 0 ? "  " : fold, Tone::faint);
    const std::string name = printable(analysis::node_name(*profile_, node));
    const std::string_view note = node.inlined ? " (inlined)" : "";
    const size_t room = size.width - std::min(size.width, line.text().size() + note.size());
    lines.push_back(line.add(fitted_name(name, room)).add(std::string(note), Tone::faint));
  }
  return lines;
}

Reaction Outline::press(Key pressed) {
  if (cursor_.move(pressed, items_.size())) return Reaction::handled;
  if (items_.empty() || (pressed != Key::left && pressed != Key::right)) return Reaction::ignored;

  const Item item = items_[cursor_.index()];
  if (pressed == Key::right || (item.open && item.indent > 0 && tree_.nodes[item.node].child_count > 0)) {
    opened_[item.path] = pressed == Key::right;
    list_items();
    return Reaction::handled;
  }
  const auto parent = std::ranges::find(items_, tree_.nodes[item.node].parent, &Item::node);
  if (parent == items_.end()) return Reaction::close;
  cursor_.select(static_cast<size_t>(parent - items_.begin()));
  return Reaction::handled;
}

}  // namespace scorch::tui
