#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "model/analysis/health.h"
#include "views/tui/prompt.h"
#include "views/tui/ranking.h"
#include "views/tui/tree_view.h"

namespace scorch::tui {

/// The rows of a profile, and the trees behind them. A newer profile can take its place at any time.
class Browser final : public Screen {
 public:
  /// Returns the annotation screen to open, or null if the embedding screen shows the annotation itself.
  using Annotate = std::function<Result<std::unique_ptr<Screen>>(const profile::Profile&, profile::FunctionId,
                                                                 const analysis::Selection&)>;
  struct Setup {
    RankingOptions options;
    Annotate annotate;
    /// Follows "... needs call stacks: ".
    std::string how_to_get_stacks;
    /// The keys of the screen that embeds this browser, such as top. The help lists them first.
    std::function<std::vector<KeyHelp>()> more_keys;
    std::vector<std::string> more_hints;
    /// The hottest of the program's own functions in the event of `options`. They stand above its rows, whose first
    /// are often all the library's.
    std::vector<std::string> hottest;
  };

  Browser(std::shared_ptr<const profile::Profile> profile, Setup setup);

  /// `profile` has the same events as the first.
  void show(std::shared_ptr<const profile::Profile> profile);
  /// The first is shown under the title, and all of them on a page of their own.
  void set_warnings(std::span<const analysis::Finding> findings);
  /// In place of the line that names the recording and its event.
  void set_title(Lines title) { title_ = std::move(title); }

  const profile::Profile& profile() const { return *profile_; }
  const RankingOptions& options() const { return setup_.options; }
  void set_options(RankingOptions options);
  StatusLine& status() { return status_; }
  /// Whether the next key goes to a question or to another page.
  bool is_busy() const { return status_.asking() || page_ != nullptr; }
  void close_help() { help_.reset(); }
  std::optional<profile::FunctionId> selected_function() const;

  Lines draw(Size size) override;
  Reaction press(Key pressed) override;

 private:
  enum class View : uint8_t { rows, callers, callees, flames };

  void rebuild();
  void rebuild_tree();
  const RankedRow* selected_row() const;
  Lines heading(Size size) const;
  Lines draw_rows(Size size);
  std::vector<std::string> hints() const;
  std::vector<KeyHelp> help() const;

  bool act_on(Key pressed);
  bool check_stacks(std::string_view what);
  void open_view(View view);
  void open_selected();
  void zoom(bool into_thread);
  void go_back();
  void regroup(Grouping grouping);

  std::shared_ptr<const profile::Profile> profile_;
  Setup setup_;
  EventId first_event_ = setup_.options.event;
  Ranking ranking_;
  Cursor cursor_;
  /// For each zoom, the grouping and the selected row to go back to when it is undone.
  std::vector<std::pair<Grouping, std::string>> origins_;
  View view_ = View::rows;
  std::unique_ptr<TreeView> tree_;
  /// The row whose callers or callees are shown.
  std::string tree_row_;
  /// These stand in front of all else.
  std::unique_ptr<Screen> page_;
  std::optional<HelpScreen> help_;
  StatusLine status_;
  Lines title_;
  std::vector<std::string> warnings_;
};

}  // namespace scorch::tui
