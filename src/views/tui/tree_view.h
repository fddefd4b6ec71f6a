// The two ways to look at a call tree: as an outline that folds, and as a flame graph.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/analysis/call_tree.h"
#include "views/tui/screen.h"

namespace scorch::tui {

/// It remembers its place by names, so a newer tree can take the place of the one that it shows.
class TreeView : public Screen {
 public:
  /// Shares are of `whole`. The profile must last until the next call.
  virtual void show(const profile::Profile& profile, analysis::CallTree tree, profile::Weight whole) = 0;
  virtual std::optional<profile::FunctionId> selected() const = 0;
};

/// Right unfolds and Left folds. At first the heaviest path is open.
class Outline final : public TreeView {
 public:
  void show(const profile::Profile& profile, analysis::CallTree tree, profile::Weight whole) override;
  std::optional<profile::FunctionId> selected() const override;
  Lines draw(Size size) override;
  Reaction press(Key pressed) override;

 private:
  struct Item {
    analysis::NodeId node{};
    size_t indent = 0;
    /// A hash of the names from the root to this row. A collision only makes two rows fold together.
    size_t path = 0;
    bool heaviest = false;
    bool open = false;
  };
  void list_items();

  const profile::Profile* profile_ = nullptr;
  analysis::CallTree tree_;
  profile::Weight whole_;
  std::vector<Item> items_;
  std::map<size_t, bool> opened_;
  Cursor cursor_;
};

/// Callers above callees. The arrows move between boxes, + widens the selected one to the screen and - undoes that.
class FlameGraph final : public TreeView {
 public:
  /// Boxes that match `search`, which must outlive this, stand out.
  explicit FlameGraph(const std::string& search) : search_(search) {}

  void show(const profile::Profile& profile, analysis::CallTree tree, profile::Weight whole) override;
  std::optional<profile::FunctionId> selected() const override;
  Lines draw(Size size) override;
  Reaction press(Key pressed) override;

 private:
  struct Box {
    analysis::NodeId node{};
    double left = 0;
    double width = 0;
  };
  std::string name(analysis::NodeId id) const;
  std::vector<Box> boxes_below(const std::vector<Box>& boxes, size_t depth) const;
  Line draw_boxes(const std::vector<Box>& boxes) const;

  const std::string& search_;
  const profile::Profile* profile_ = nullptr;
  analysis::CallTree tree_;
  profile::Weight whole_;
  /// From the root to the selected box.
  std::vector<analysis::NodeId> path_{analysis::NodeId::root};
  /// The depth in `path_` of the box that fills the width.
  size_t widened_ = 0;
  Cursor rows_;
};

}  // namespace scorch::tui
