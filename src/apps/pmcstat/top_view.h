#pragma once

#include <map>
#include <string>

#include "apps/pmcstat/arguments.h"
#include "apps/pmcstat/sample_tree.h"
#include "base/output.h"
#include "model/profile/profile.h"
#include "views/tui/screen.h"

namespace scorch::pmcstat {

inline constexpr profile::Detail top_detail{.stacks = true, .cpus = true};

/// -T, without a terminal.
class TopView final : public tui::Screen {
 public:
  explicit TopView(TopOptions options) : options_(options) {}

  /// The samples of one more interval.
  void add(const profile::Profile& profile);

  tui::Lines draw(tui::Size size) override;
  tui::Reaction press(tui::Key pressed) override;

  /// The table of each event in turn, as plain text.
  void print(Output& output) const;

 private:
  /// A function's name and its image's.
  using Name = std::pair<std::string, std::string>;
  using Tree = SampleTree<Name>;
  /// An event's name, and a CPU or -1 for all.
  using Source = std::pair<std::string, int>;

  struct Counts {
    /// From each sampled function to its caller.
    Tree callers;
    /// From the outermost frame inwards.
    Tree calls;
    uint64_t unresolved = 0;
  };

  std::vector<Source> sources() const;
  tui::Lines table(const Source& source, size_t width) const;
  void add_caller_rows(const Tree& tree, size_t width, tui::Lines& lines) const;
  void add_tree_rows(const Tree& tree, tui::Lines& lines) const;

  TopOptions options_;
  std::map<Source, Counts> counts_;
  /// Stays as it is during a pause.
  tui::Lines shown_;
  size_t selected_ = 0;
  bool accumulates_ = false;
  bool merges_ = true;
  bool shows_tree_ = false;
  bool is_paused_ = false;
  bool awaits_mode_ = false;
};

}  // namespace scorch::pmcstat
