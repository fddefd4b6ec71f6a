#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/wrapping.h"
#include "views/tui/browser.h"

namespace scorch::tui {

Lines Browser::heading(Size size) const {
  const size_t width = size.width;
  const profile::Profile& profile = *profile_;
  Lines lines = title_;
  if (lines.empty() && !profile.events.empty()) {
    const profile::Event& event = profile.events[options().event];
    std::string amount = with_separators(event.total.samples) + " samples";
    if (has_waits(event.kind)) amount = fmt::format("{:.1f} ms", static_cast<double>(event.total.period) / 1e6);
    if (is_of_heap(event.kind)) amount = human_size(event.total.period);
    const std::string title = fmt::format("{}: {} of {}", base_name(profile.metadata.source), amount, event.name);
    lines.push_back(Line::of(shortened(printable(title), width), Tone::plain, Fill::bar));
  }
  if (!warnings_.empty()) {
    const std::string start = fmt::format("{} warning{} (!): ", warnings_.size(), warnings_.size() == 1 ? "" : "s");
    const size_t under_a_fifth = std::max<size_t>((size.height - 1) / 5, 1);
    for (std::string& line : wrap_warning(start + printable(warnings_.front()), width, under_a_fifth)) {
      lines.push_back(Line::of(std::move(line), Tone::warning));
    }
  }

  std::string place;
  for (const Zoom& zoom : options().zooms) {
    place += zoom.tid ? fmt::format("In thread {} ({}). ", zoom.name, *zoom.tid) : fmt::format("In {}. ", zoom.name);
  }
  if (!options().search.empty()) place += fmt::format("Matching '{}'. ", options().search);
  if (view_ == View::callers || view_ == View::callees) {
    const std::vector<std::string_view> names = split(tree_row_, '\0');
    place += fmt::format("{} of {}", view_ == View::callers ? "Callers" : "Callees", names[names.size() - 2]);
  }
  if (!place.empty()) lines.push_back(Line::of(shortened(printable(place), width), Tone::strong));

  constexpr size_t least_height_for_hottest = 20;
  const bool is_first_view =
      place.empty() && !tree_ && options().event == first_event_ && options().grouping == Grouping::function;
  if (is_first_view && !setup_.hottest.empty() && size.height >= least_height_for_hottest) {
    lines.push_back(Line::of("Hottest, each with the standard library's code that it calls:", Tone::faint));
    for (const std::string& line : setup_.hottest) {
      lines.push_back(Line::of(line));
    }
  }
  return lines;
}

Lines Browser::draw_rows(Size size) {
  const size_t headings = ranking_.heading_height(size.width);
  const size_t height = size.height - std::min(size.height, headings);
  const size_t first = cursor_.scroll(ranking_.rows().size(), height);
  Lines lines = ranking_.lines(first, height, size.width);
  if (const size_t selected = headings + cursor_.index() - first; selected < lines.size()) {
    lines[selected].fill = Fill::selected;
  }
  if (ranking_.rows().empty()) {
    lines.push_back(
        Line::of(profile_->entries.empty() ? "  No samples." : "  No row passes the filters.", Tone::faint));
  }
  return lines;
}

Lines Browser::draw(Size size) {
  if (page_) return page_->draw(size);
  if (help_) return help_->draw(size);
  Lines lines = heading(size);
  const Size body{size.width, size.height - std::min(size.height - 1, lines.size() + 1)};
  std::ranges::move(tree_ ? tree_->draw(body) : draw_rows(body), std::back_inserter(lines));
  return with_footer(std::move(lines), status_.line(hints(), size.width), size);
}

std::vector<std::string> Browser::hints() const {
  std::vector<std::string> hints{"? help", "q quit"};
  if (tree_ || !origins_.empty() || !options().search.empty()) hints.emplace_back("Esc back");
  if (tree_ || selected_row() != nullptr) {
    hints.emplace_back(selected_function() || tree_ ? "Enter annotate" : "Enter zoom");
  }
  if (view_ == View::flames) {
    hints.insert(hints.end(), {"Arrows move", "+ widen", "- all", "/ search"});
  } else if (tree_) {
    hints.insert(hints.end(), {"Right unfold", "Left fold", view_ == View::callers ? "C callees" : "c callers"});
  } else {
    hints.insert(hints.end(), {"/ search", "g group"});
    if (!profile_->events.empty() && profile_->events[options().event].has_stacks) {
      hints.insert(hints.end(), {"c callers", "v flames", "C callees", "T total"});
    }
    if (profile_->events.size() > 1) hints.emplace_back("Tab event");
  }
  hints.insert(hints.end(), setup_.more_hints.begin(), setup_.more_hints.end());
  return hints;
}

std::vector<KeyHelp> Browser::help() const {
  std::vector<KeyHelp> keys = setup_.more_keys ? setup_.more_keys() : std::vector<KeyHelp>();
  keys.insert(keys.end(),
              {{"Arrows", "Move; also j, k, PgUp, PgDn, Home and End"},
               {"Enter", "Annotate; on a binary or a thread, zoom in"},
               {"/", "Search", options().search},
               {"g", "Group by function, binary, thread or line", std::string(options().grouping_name())},
               {"t, b", "Zoom into the row's thread, or its binary"},
               {"Esc, Left", "Go back"},
               {"c, C", "The row's callers, or its callees"},
               {"T", "Rank by self, or by total with callees", options().total ? "total" : "self"},
               {"v", "Flame graph"},
               {"Tab", "Next event", profile_->events.empty() ? "" : profile_->events[options().event].name},
               {"!", "Warnings", std::to_string(warnings_.size())},
               {"q", "Quit"}});
  return keys;
}

}  // namespace scorch::tui
