#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "views/tui/ranking.h"
#include "views/tui/tree_view.h"

namespace scorch::tui {

using analysis::CallNode;
using analysis::NodeId;

namespace {

/// Most boxes are narrow, and there the start of the name without its scopes tells the most.
std::string box_label(std::string_view name, size_t width) {
  if (display_width(name) <= width) return std::string(name);
  std::string label = without_template_arguments(name);
  size_t scope = label.rfind("::");
  // In Rust's "ptr::drop_in_place::<...>", what follows the last "::" is arguments and not the function's name.
  if (label.ends_with("::<...>") && scope > 0) scope = label.rfind("::", scope - 1);
  if (display_width(label) > width && scope != std::string::npos) label.erase(0, scope + 2);

  size_t size = 0;
  for (size_t used = 0; size < label.size();) {
    const size_t next = std::max<size_t>(decode_utf8(std::string_view(label).substr(size)).size, 1);
    used += display_width(std::string_view(label).substr(size, next));
    if (used > width) break;
    size += next;
  }
  return label.substr(0, size);
}

}  // namespace

void FlameGraph::show(const profile::Profile& profile, analysis::CallTree tree, profile::Weight whole) {
  std::vector<std::string> names;
  for (const NodeId id : std::span(path_).subspan(1)) {
    names.push_back(name(id));
  }
  profile_ = &profile;
  tree_ = std::move(tree);
  whole_ = whole;

  path_.resize(1);
  for (const std::string& wanted : names) {
    const CallNode& parent = tree_.nodes[path_.back()];
    uint32_t index = 0;
    while (index < parent.child_count && name(parent.child(index)) != wanted) {
      ++index;
    }
    if (index == parent.child_count) break;
    path_.push_back(parent.child(index));
  }
  widened_ = std::min(widened_, path_.size() - 1);
}

std::string FlameGraph::name(NodeId id) const {
  return id == NodeId::root ? "all" : printable(analysis::node_name(*profile_, tree_.nodes[id]));
}

std::optional<profile::FunctionId> FlameGraph::selected() const {
  const CallNode& node = tree_.nodes[path_.back()];
  return node.kind == CallNode::Kind::function ? std::optional(node.function) : std::nullopt;
}

std::vector<FlameGraph::Box> FlameGraph::boxes_below(const std::vector<Box>& boxes, size_t depth) const {
  if (depth < widened_) return {{path_[depth + 1], 0, boxes.front().width}};
  std::vector<Box> below;
  for (const Box& box : boxes) {
    const CallNode& node = tree_.nodes[box.node];
    double left = box.left;
    for (uint32_t index = 0; index < node.child_count; ++index) {
      const double width = box.width * analysis::share(tree_.nodes[node.child(index)].total, node.total);
      if (std::lround(left + width) > std::lround(left)) below.push_back({node.child(index), left, width});
      left += width;
    }
  }
  return below;
}

Line FlameGraph::draw_boxes(const std::vector<Box>& boxes) const {
  Line line;
  size_t column = 0;
  for (const Box& box : boxes) {
    const size_t left = std::max(column, static_cast<size_t>(std::lround(box.left)));
    const auto right = static_cast<size_t>(std::lround(box.left + box.width));
    if (right <= left) continue;
    const CallNode& node = tree_.nodes[box.node];
    const std::string text = name(box.node);

    Fill fill = static_cast<Fill>(raw(Fill::flame_red) + std::hash<std::string>()(text) % 3);
    if (node.kind != CallNode::Kind::function || !matches(text, search_)) {
      fill = Fill::bar;
    } else if (profile_->modules[profile_->functions[node.function].module].in_kernel()) {
      fill = Fill::flame_kernel;
    }
    const size_t room = right - left - 1;
    line.add(std::string(left - column, ' '));
    line.spans.push_back(
        {"|" + padded(box_label(text, room), room), Tone::plain, box.node == path_.back() ? Fill::selected : fill});
    column = right;
  }
  return line;
}

Lines FlameGraph::draw(Size size) {
  const size_t height = std::max<size_t>(size.height, 2) - 1;
  // A few rows stay in view below the selected one.
  rows_.select(path_.size() - 1 + height / 3);
  rows_.scroll(SIZE_MAX, height);
  rows_.select(path_.size() - 1);
  const size_t first = rows_.scroll(SIZE_MAX, height);

  Lines lines;
  std::vector<Box> boxes{{NodeId::root, 0, static_cast<double>(size.width)}};
  for (size_t depth = 0; depth < first + height && !boxes.empty(); ++depth) {
    if (depth >= first) lines.push_back(draw_boxes(boxes));
    boxes = boxes_below(boxes, depth);
  }
  const profile::Weight& weight = tree_.nodes[path_.back()].total;
  Line detail{{share_span(analysis::share(weight, whole_))}};
  detail.add(fmt::format("  {} samples  ", with_separators(weight.samples)));
  detail.add(fitted_name(name(path_.back()), size.width - std::min(size.width, detail.text().size())), Tone::strong);
  return with_footer(std::move(lines), std::move(detail), size);
}

Reaction FlameGraph::press(Key pressed) {
  const NodeId id = path_.back();
  const CallNode& node = tree_.nodes[id];
  if (pressed == Key::down || pressed == key('j')) {
    if (node.child_count > 0) path_.push_back(node.first_child);
  } else if (pressed == Key::up || pressed == key('k')) {
    if (id != NodeId::root) path_.pop_back();
  } else if (pressed == Key::left) {
    if (id != NodeId::root && id != tree_.nodes[node.parent].first_child) path_.back() = NodeId{raw(id) - 1};
  } else if (pressed == Key::right) {
    if (id != NodeId::root && !tree_.is_last_child(id)) path_.back() = NodeId{raw(id) + 1};
  } else if (pressed == Key::home) {
    path_.resize(1);
  } else if (pressed == key('+') || pressed == key('-')) {
    widened_ = pressed == key('+') ? path_.size() - 1 : 0;
  } else {
    return Reaction::ignored;
  }
  widened_ = std::min(widened_, path_.size() - 1);
  return Reaction::handled;
}

}  // namespace scorch::tui
