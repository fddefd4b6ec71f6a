#include "views/tui/annotation_screen.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "base/wrapping.h"
#include "model/analysis/selection.h"

namespace scorch::tui {
namespace {

using annotate::Layout;
using annotate::Row;

constexpr size_t sideways_step = 16;

std::string_view without_first_characters(std::string_view text, size_t count) {
  for (; count > 0 && !text.empty(); --count) {
    text.remove_prefix(std::max<size_t>(decode_utf8(text).size, 1));
  }
  return text;
}

std::optional<size_t> hottest_instruction(const annotate::Annotation& annotation) {
  const auto& instructions = annotation.instructions;
  if (instructions.empty()) return std::nullopt;
  const auto hottest = std::ranges::min_element(instructions, analysis::heavier, &annotate::Instruction::weight);
  return static_cast<size_t>(hottest - instructions.begin());
}

bool has_same_code(const annotate::Annotation& one, const annotate::Annotation& other) {
  const auto address = &annotate::Instruction::address;
  return one.has_code == other.has_code && one.lines.size() == other.lines.size() &&
         std::ranges::equal(one.instructions, other.instructions, {}, address, address);
}

/// Where an instruction of an older annotation is in a newer one.
std::optional<size_t> same_instruction(const annotate::Annotation& older, size_t index,
                                       const annotate::Annotation& newer) {
  const LinkAddress address = older.instructions[index].address;
  if (index < newer.instructions.size() && newer.instructions[index].address == address) return index;
  const auto found = std::ranges::find(newer.instructions, address, &annotate::Instruction::address);
  if (found == newer.instructions.end()) return std::nullopt;
  return static_cast<size_t>(found - newer.instructions.begin());
}

/// The row that is most like `old`: itself, another at its position, or the fold that hides it.
size_t row_like(const std::vector<Row>& rows, const Row& old) {
  size_t best = 0;
  for (size_t index = 0; index < rows.size() && rows[index].position <= old.position; ++index) {
    best = index;
    if (rows[index].position == old.position && rows[index].text == old.text) break;
  }
  return best;
}

}  // namespace

AnnotationScreen::AnnotationScreen(annotate::Annotation annotation, annotate::View view, bool has_own_help)
    : annotation_(std::move(annotation)),
      view_(std::move(view)),
      rows_(lay_out(annotation_, view_)),
      has_own_help_(has_own_help) {
  go_to_instruction(hottest_instruction(annotation_));
}

void AnnotationScreen::update(annotate::Annotation annotation) {
  const bool is_same = annotation.symbol == annotation_.symbol && annotation.dso == annotation_.dso;
  if (is_same && has_same_code(annotation, annotation_)) {
    // Inlined functions change places in the source layout as their weights do.
    const std::optional<size_t> anchor = shows_source_only() ? selected_instruction() : std::nullopt;
    const std::string text = rows_.empty() ? "" : selected().text;
    annotation_ = std::move(annotation);
    refresh_rows();
    if (anchor && selected().text != text) go_to_instruction(anchor);
    return;
  }
  std::optional<size_t> anchor = is_same ? selected_instruction() : std::nullopt;
  if (anchor) anchor = same_instruction(annotation_, *anchor, annotation);
  annotation_ = std::move(annotation);
  jump_history_.clear();
  view_.unfolded.clear();
  rows_ = lay_out(annotation_, view_);
  go_to_instruction(anchor ? anchor : hottest_instruction(annotation_));
}

void AnnotationScreen::set_threshold(double percent) {
  if (std::exchange(view_.threshold_percent, percent) != percent) refresh_rows();
}

bool AnnotationScreen::shows_source_only() const {
  return possible_layout(annotation_, view_.layout) == Layout::source;
}

const Row& AnnotationScreen::selected() const {
  return rows_[std::min(cursor_.index(), rows_.size() - 1)];
}

std::optional<size_t> AnnotationScreen::selected_instruction() const {
  if (rows_.empty()) return std::nullopt;
  return shows_source_only() ? selected().instruction : selected().position;
}

void AnnotationScreen::refresh_rows() {
  const Row old = rows_.empty() ? Row() : selected();
  rows_ = lay_out(annotation_, view_);
  cursor_.select(row_like(rows_, old));
}

std::vector<Row> AnnotationScreen::unfolded_rows() const {
  return lay_out(annotation_, {.layout = view_.layout, .fold = false, .threshold_percent = view_.threshold_percent});
}

void AnnotationScreen::go_to_row(const Row& row) {
  if (rows_.empty()) return;
  if (rows_[row_like(rows_, row)].kind == Row::Kind::fold) {
    view_.unfolded.insert(row.position);
    rows_ = lay_out(annotation_, view_);
  }
  cursor_.center(row_like(rows_, row));
}

void AnnotationScreen::go_to_instruction(std::optional<size_t> index) {
  if (!index) return;
  if (!shows_source_only()) return go_to_row({.position = *index});
  const std::vector<annotate::LineId>& lines = annotation_.instructions[*index].lines;
  if (lines.empty()) return;
  // The function's own lines come first, and one of them stands for this instruction.
  for (const Row& row : unfolded_rows()) {
    if (row.instruction && annotation_.instructions[*row.instruction].lines.back() == lines.back())
      return go_to_row(row);
  }
}

void AnnotationScreen::show_layout(Layout layout) {
  const std::optional<size_t> anchor = selected_instruction();
  view_.layout = layout;
  view_.unfolded.clear();
  rows_ = lay_out(annotation_, view_);
  go_to_instruction(anchor ? anchor : hottest_instruction(annotation_));
}

void AnnotationScreen::switch_layout() {
  if (annotation_.lines.empty()) {
    status_.say("There is no source to show.");
  } else if (shows_source_only()) {
    show_layout(Layout::assembly);
  } else {
    show_layout(view_.layout == Layout::mixed ? Layout::source : Layout::mixed);
  }
}

void AnnotationScreen::go_to_hot_row(int step) {
  const Row::Kind kind = shows_source_only() ? Row::Kind::source : Row::Kind::instruction;
  std::vector<size_t> hot;
  for (size_t index = 0; index < rows_.size(); ++index) {
    if (rows_[index].is_hot && rows_[index].kind == kind) hot.push_back(index);
  }
  if (hot.empty()) return;
  std::ranges::stable_sort(hot, analysis::heavier, [this](size_t index) { return rows_[index].weight; });
  const auto rank = static_cast<size_t>(std::ranges::find(hot, cursor_.index()) - hot.begin());
  const size_t next = (rank + (step > 0 ? 1 : hot.size() - 1)) % hot.size();
  cursor_.center(hot[rank == hot.size() || step == 0 ? 0 : next]);
}

void AnnotationScreen::follow() {
  if (rows_.empty()) return;
  const Row row = selected();
  if (row.kind == Row::Kind::fold) return go_to_row({.position = row.position});
  if (shows_source_only() && row.instruction && annotation_.has_code) return show_layout(Layout::mixed);
  if (row.kind != Row::Kind::instruction) return;
  const annotate::Instruction& instruction = annotation_.instructions[row.position];
  if (instruction.target_index) {
    jump_history_.push_back(row.position);
    go_to_instruction(instruction.target_index);
  } else {
    status_.say(instruction.target ? "That leads out of this function." : "That is not a direct jump.");
  }
}

void AnnotationScreen::find_next() {
  if (search_.empty() || rows_.empty()) return;
  const std::vector<Row> all = unfolded_rows();
  const std::string wanted = lower_case(search_);
  // A fold stands before the first row that it hides.
  const size_t from = row_like(all, selected()) + (selected().kind == Row::Kind::fold ? 0 : 1);
  for (size_t step = 0; step < all.size(); ++step) {
    const Row& row = all[(from + step) % all.size()];
    if (lower_case(row.text).find(wanted) != std::string::npos) return go_to_row(row);
  }
  status_.say(fmt::format("Nothing matches '{}'.", search_));
}

bool AnnotationScreen::press_command(Key pressed) {
  switch (character_of(pressed == Key::right ? Key::enter : pressed)) {
    case '\n':
      follow();
      break;
    case '\t':
      go_to_hot_row(1);
      break;
    case 'H':
      go_to_hot_row(0);
      break;
    case 'v':
      switch_layout();
      break;
    case 'n':
      find_next();
      break;
    case '>':
      columns_scrolled_ += sideways_step;
      break;
    case '<':
      columns_scrolled_ -= std::min(columns_scrolled_, sideways_step);
      break;
    case '/':
      status_.ask("Search: ", [this](const std::string& answer) {
        search_ = answer;
        find_next();
        return Result<>();
      });
      break;
    case 'c':
      view_.fold = !view_.fold;
      view_.unfolded.clear();
      refresh_rows();
      cursor_.center(cursor_.index());
      break;
    case '?':
      showing_help_ = has_own_help_;
      return has_own_help_;
    default:
      return false;
  }
  return true;
}

Reaction AnnotationScreen::press(Key pressed) {
  if (status_.press(pressed)) return Reaction::handled;
  if (pressed == key('q') || pressed == key('Q')) return Reaction::quit;
  const bool was_helping = std::exchange(showing_help_, false);
  if (was_helping && only_closes_help(pressed)) return Reaction::handled;
  if (pressed == Key::escape || pressed == Key::left) {
    if (jump_history_.empty()) return Reaction::close;
    go_to_instruction(jump_history_.back());
    jump_history_.pop_back();
  } else if (pressed == Key::back_tab) {
    go_to_hot_row(-1);
  } else if (!cursor_.move(pressed, rows_.size()) && !press_command(pressed) && !was_helping) {
    return Reaction::ignored;
  }
  return Reaction::handled;
}

std::vector<KeyHelp> AnnotationScreen::help() {
  return {
      {"Up Down j k", "Move; also PgUp, PgDn, Home and End"},
      {"Tab Shift-Tab", "Go to the next colder or hotter row"},
      {"H", "Go to the hottest row"},
      {"Enter Right", "Follow a jump, open a fold, or show a line's instructions"},
      {"Esc Left", "Return from a jump, or leave this function"},
      {"v", "Show source with assembly, source alone, or assembly alone"},
      {"c", "Fold or show all cold code"},
      {"/ n", "Search, and search again"},
      {"< >", "Scroll sideways"},
      {"q", "Quit"},
  };
}

Lines AnnotationScreen::header(Size size) const {
  Lines lines = {Line::of(shortened(title_of(annotation_), size.width), Tone::strong, Fill::bar)};
  // The page of help has all notes. Elsewhere they take under a fifth of the screen.
  size_t room = showing_help_ ? SIZE_MAX : std::max<size_t>((size.height - 1) / 5, 1);
  for (const annotate::Note& note : annotation_.notes) {
    std::vector<std::string> more = wrap_words(printable(note.text), size.width);
    if (more.size() > room && lines.size() > 1) continue;
    if (more.size() > room) more = wrap_warning(printable(note.text), size.width, room);
    room -= more.size();
    for (const std::string& line : more) {
      lines.push_back(Line::of(shortened(line, size.width), note.is_warning ? Tone::warning : Tone::faint));
    }
  }
  if (showing_help_) return lines;
  lines.push_back(Line::of(column_titles(annotation_), Tone::faint));
  return lines;
}

Lines AnnotationScreen::draw(Size size) {
  Lines lines = header(size);
  if (showing_help_) {
    Lines keys;
    std::ranges::transform(help(), std::back_inserter(keys), help_line);
    lines.insert(lines.begin() + 1, keys.begin(), keys.end());
    return with_footer(std::move(lines), status_.line({"Esc goes back, and other keys act"}, size.width), size);
  }
  const size_t height = size.height - std::min(size.height, lines.size() + 1);
  const size_t first = cursor_.scroll(rows_.size(), height);
  for (size_t index = first; index < std::min(rows_.size(), first + height); ++index) {
    const Row& row = rows_[index];
    Line line = Line::of(row.figures + "  ", row.figures_tone, index == cursor_.index() ? Fill::selected : Fill::none);
    lines.push_back(line.add(std::string(without_first_characters(row.text, columns_scrolled_)), row.text_tone));
  }
  const std::vector<std::string> hints = {"? help", "Esc back",    "Tab next hot", "Enter follow",
                                          "v view", "c cold code", "/ search"};
  return with_footer(std::move(lines), status_.line(hints, size.width), size);
}

}  // namespace scorch::tui
