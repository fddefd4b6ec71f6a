#pragma once

#include <optional>
#include <string>
#include <vector>

#include "views/annotate/listing.h"
#include "views/tui/prompt.h"
#include "views/tui/screen.h"

namespace scorch::tui {

/// One function's source and instructions. It opens at the hottest instruction.
///
/// It leaves the keys of `top` alone, and does not handle '?' unless `has_own_help`.
class AnnotationScreen final : public Screen {
 public:
  explicit AnnotationScreen(annotate::Annotation annotation, annotate::View view = {}, bool has_own_help = true);

  /// Takes newer figures. The cursor stays on its instruction, unless this is another function.
  void update(annotate::Annotation annotation);
  void set_threshold(double percent);
  const annotate::Annotation& annotation() const { return annotation_; }
  /// While a search is typed, every key belongs to this screen.
  bool is_typing() const { return status_.asking(); }
  /// One line for each key.
  static std::vector<KeyHelp> help();

  Lines draw(Size size) override;
  Reaction press(Key pressed) override;

 private:
  bool press_command(Key pressed);
  /// Lays the rows out again, with the cursor as near as possible to where it was.
  void refresh_rows();
  void switch_layout();
  void show_layout(annotate::Layout layout);
  void go_to_instruction(std::optional<size_t> index);
  /// Opens the fold that hides it.
  void go_to_row(const annotate::Row& row);
  /// 1 is the next colder, -1 the next hotter, and 0 the hottest.
  void go_to_hot_row(int step);
  void follow();
  void find_next();
  bool shows_source_only() const;
  /// There must be rows.
  const annotate::Row& selected() const;
  std::optional<size_t> selected_instruction() const;
  std::vector<annotate::Row> unfolded_rows() const;
  Lines header(Size size) const;

  annotate::Annotation annotation_;
  annotate::View view_;
  std::vector<annotate::Row> rows_;
  Cursor cursor_;
  /// The jumps that were followed, as indexes of instructions.
  std::vector<size_t> jump_history_;
  std::string search_;
  StatusLine status_;
  size_t columns_scrolled_ = 0;
  bool has_own_help_;
  bool showing_help_ = false;
};

}  // namespace scorch::tui
