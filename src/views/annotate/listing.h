// An Annotation as rows of printable text, for the text output and the screen alike.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/text_style.h"
#include "views/annotate/annotation.h"

namespace scorch::annotate {

enum class Layout : uint8_t { mixed, assembly, source };

struct View {
  Layout layout = Layout::mixed;
  /// Whether stretches far from any hot row shrink to one row.
  bool fold = true;
  /// A row is hot if it has samples, and at least this share of the function's.
  double threshold_percent = 0.5;
  /// A fold that would hide one of these `Row::position`s stays open.
  std::set<size_t> unfolded;
};

struct Row {
  enum class Kind : uint8_t { heading, source, instruction, fold };

  Kind kind = Kind::heading;
  /// The columns under `column_titles`.
  std::string figures;
  std::string text;
  Weight weight;
  bool is_hot = false;
  /// The same whatever is folded: the index of its instruction, or in the source layout of the row. A fold has that of
  /// the first row in it.
  size_t position = 0;
  /// The instruction that it shows, or the hottest of the source line that it shows.
  std::optional<size_t> instruction;
  Tone figures_tone = Tone::plain;
  Tone text_tone = Tone::plain;
};

/// What stands in for `wanted` where the code or the lines are missing.
Layout possible_layout(const Annotation& annotation, Layout wanted);
std::vector<Row> lay_out(const Annotation& annotation, const View& view);

/// "file.c:12"
std::string label_of(const Annotation& annotation, const SourceLine& line);
/// "parse in app: 600 samples of cpu-clock, 60.00% of all"
std::string title_of(const Annotation& annotation);
std::string column_titles(const Annotation& annotation);

}  // namespace scorch::annotate
