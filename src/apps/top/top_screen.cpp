#include "apps/top/top_screen.h"

#include <algorithm>
#include <utility>

#include "base/quantities.h"
#include "base/text.h"

namespace scorch::top {

using tui::Key;
using tui::Line;
using tui::Lines;
using tui::RankingOptions;
using tui::Reaction;

namespace {

std::optional<double> parse_time(std::string_view text) {
  return parse_seconds(text);
}

std::optional<double> parse_amount(std::string_view text) {
  const std::optional<uint64_t> number = parse_whole_number(text);
  return number ? std::optional(static_cast<double>(*number)) : std::nullopt;
}

}  // namespace

TopScreen::TopScreen(Subject subject, Settings settings, std::shared_ptr<const profile::Profile> empty)
    : subject_(std::move(subject)), settings_(std::move(settings)), browser_(std::move(empty), browser_setup()) {}

tui::Browser::Setup TopScreen::browser_setup() {
  const auto start_annotating = [this](const profile::Profile& profile, profile::FunctionId id,
                                       const analysis::Selection&) {
    const profile::Function& function = profile.functions[id];
    annotate(std::string(function.name), profile.modules[function.module].name);
    return std::unique_ptr<tui::Screen>();
  };
  return {.options = settings_.ranking,
          .annotate = start_annotating,
          .how_to_get_stacks = "start top with -g",
          .more_keys = [this] { return key_help(); },
          .more_hints = {"Space pause", "W save"}};
}

Settings TopScreen::settings() const {
  Settings settings = settings_;
  settings.ranking = browser_.options();
  return settings;
}

std::optional<Request> TopScreen::take_request(bool refresh_due) {
  const bool lacks_lines = browser_.options().grouping == tui::Grouping::line && !browser_.profile().detail.lines;
  if (!std::exchange(needs_snapshot_, false) && !refresh_due && !needs_save_ && !lacks_lines) return std::nullopt;
  Request request{settings(), refresh_due, std::exchange(needs_save_, false)};
  // After the target ends, its last counts stay on the screen. The last interval may have almost no samples, so do not
  // clear the earlier ones.
  if (!ending_.empty()) request.settings.zero = false;
  return request;
}

void TopScreen::show(Snapshot snapshot) {
  browser_.show(std::move(snapshot.profile));
  browser_.set_warnings(snapshot.findings);
  if (!settings_.paused) rates_ = snapshot.rates;
  if (!snapshot.message.empty()) browser_.status().say(std::move(snapshot.message));
  if (!snapshot.annotation || snapshot.symbol != settings_.symbol) return;

  Result<annotate::Annotation>& annotation = *snapshot.annotation;
  annotation_problem_ = annotation ? "" : annotation.error().message;
  if (!annotation) return;
  if (annotation_) return annotation_->update(std::move(*annotation));
  annotation_ = std::make_unique<tui::AnnotationScreen>(
      std::move(*annotation), annotate::View{.threshold_percent = settings_.threshold_percent}, false);
}

Lines TopScreen::header(size_t width) const {
  const std::string state = settings_.paused ? "PAUSED  " : "";
  const std::string figures = rates_ ? rates_text(subject_, *rates_, browser_.profile().health.lost_samples)
                                     : printable(subject_.target) + ": waiting for the first samples";
  Lines lines{Line::of(state + figures, Tone::plain, tui::Fill::bar)};
  if (!annotation_) lines.push_back(Line::of(shortened(printable(subject_.events), width), Tone::faint));
  const auto warn = [&](const std::string& text) {
    std::ranges::move(tui::wrapped(printable(text), width, Tone::warning), std::back_inserter(lines));
  };
  if (!ending_.empty()) warn(ending_ + ". These are its last counts; q quits.");
  if (!settings_.symbol.empty() && (!annotation_ || !annotation_problem_.empty())) {
    const std::string why = annotation_problem_.empty() ? "reading " + settings_.symbol : annotation_problem_;
    warn("Annotating (S stops): " + why);
  }
  return lines;
}

Lines TopScreen::draw(tui::Size size) {
  if (help_) return help_->draw(size);
  Lines lines = header(size.width);
  if (!annotation_) {
    browser_.set_title(std::move(lines));
    return browser_.draw(size);
  }
  lines.resize(std::min(lines.size(), size.height - 1));
  std::ranges::move(annotation_->draw({size.width, size.height - lines.size()}), std::back_inserter(lines));
  const tui::StatusLine& status = browser_.status();
  if (!status.asking() && !status.has_message()) return lines;
  return with_footer(std::move(lines), status.line({}, size.width), size);
}

std::vector<tui::KeyHelp> TopScreen::key_help() const {
  const RankingOptions& ranking = browser_.options();
  const auto on_off = [](bool on) { return on ? "on" : "off"; };
  return {{"d", "Seconds between refreshes", fmt::format("{}", settings_.delay_seconds)},
          {"e", "Rows to show", ranking.most_rows == 0 ? "all" : std::to_string(ranking.most_rows)},
          {"E", "Event to rank by", browser_.profile().events[ranking.event].name},
          {"f", "Hide rows with fewer samples than", std::to_string(ranking.least_samples)},
          {"F", "Annotation: fold what is colder than", fmt::format("{}%", settings_.threshold_percent)},
          {"s, S", "Start and stop annotating a symbol", settings_.symbol.empty() ? "none" : settings_.symbol},
          {"w", "Weighted: rank by c1 x ... / (cn + 1)", on_off(ranking.weighted)},
          {"z", "Clear counts at each refresh; else they decay", on_off(settings_.zero)},
          {"Space", "Pause", on_off(settings_.paused)},
          {"W", "Save the recent samples as a recording"}};
}

Reaction TopScreen::press(Key pressed) {
  if (help_) {
    const Reaction reaction = help_->press(pressed);
    if (reaction != Reaction::handled) help_.reset();
    if (reaction != Reaction::ignored) return Reaction::handled;
  }
  if (browser_.status().press(pressed)) return Reaction::handled;
  const bool taken = annotation_ ? annotation_->is_typing() : browser_.is_busy();
  if (!taken && act_on(character_of(pressed))) {
    browser_.close_help();
    return Reaction::handled;
  }
  if (annotation_) return press_in_annotation(pressed);
  if (!taken && !settings_.symbol.empty() && (pressed == Key::escape || pressed == Key::left)) {
    annotate({});
    return Reaction::handled;
  }
  return browser_.press(pressed);
}

Reaction TopScreen::press_in_annotation(Key pressed) {
  const Reaction reaction = annotation_->press(pressed);
  if (reaction == Reaction::close) annotate({});
  if (reaction == Reaction::ignored) {
    std::vector<tui::KeyHelp> keys = key_help();
    std::ranges::move(tui::AnnotationScreen::help(), std::back_inserter(keys));
    help_ = std::make_unique<tui::HelpScreen>(std::move(keys));
  }
  return reaction == Reaction::quit ? reaction : Reaction::handled;
}

bool TopScreen::act_on(char32_t character) {
  constexpr double most_count = 1e9;
  tui::StatusLine& status = browser_.status();
  const size_t events = browser_.profile().events.size();
  switch (character) {
    case 'd':
      ask_number("Seconds between refreshes", parse_time, Settings::least_delay_seconds, Settings::most_delay_seconds,
                 [this](double seconds) { settings_.delay_seconds = seconds; });
      break;
    case 'e':
      ask_number("Rows to show, 0 for all", parse_amount, 0, most_count, [this](double rows) {
        change_ranking([&](RankingOptions& ranking) { ranking.most_rows = static_cast<size_t>(rows); });
      });
      break;
    case 'f':
      ask_number("Hide rows with fewer samples than", parse_amount, 0, most_count, [this](double samples) {
        change_ranking([&](RankingOptions& ranking) { ranking.least_samples = static_cast<uint64_t>(samples); });
      });
      break;
    case 'F':
      ask_number("Annotation threshold in percent", parse_percentage, 0, 100, [this](double percent) {
        settings_.threshold_percent = percent;
        if (annotation_) annotation_->set_threshold(percent);
      });
      break;
    case 'E':
      status.ask(fmt::format("Event, by name or from 1 to {}: ", events),
                 [this](const std::string& answer) { return choose_event(answer); });
      break;
    case 's':
      status.ask("Symbol to annotate: ", [this](const std::string& answer) {
        annotate(std::string(trimmed(answer)));
        return Result<>();
      });
      break;
    case 'S':
      annotate({});
      break;
    case 'w':
      if (events < 2) status.say("Weighted mode needs two events or more, as in -e cache-misses,cache-references");
      change_ranking([&](RankingOptions& ranking) { ranking.weighted = !ranking.weighted && events > 1; });
      break;
    case 'z':
      settings_.zero = !settings_.zero;
      status.say(settings_.zero ? "Counts are cleared at each refresh" : "Counts decay by 1/8 at each refresh");
      break;
    case ' ':
      settings_.paused = !settings_.paused;
      break;
    case 'W':
      needs_save_ = true;
      status.say("Saving...");
      break;
    default:
      return false;
  }
  return true;
}

void TopScreen::ask_number(std::string_view what, NumberParser parse, double least, double most,
                           std::function<void(double)> use) {
  const auto check = [parse, least, most, use = std::move(use)](const std::string& answer) -> Result<> {
    const std::optional<double> number = parse(answer);
    if (!number || *number < least || *number > most) {
      return fail("'{}' is not a number from {} to {:.0f}", answer, least, most);
    }
    use(*number);
    return {};
  };
  browser_.status().ask(fmt::format("{}: ", what), check);
}

Result<> TopScreen::choose_event(const std::string& answer) {
  const auto& events = browser_.profile().events;
  for (const EventId id : events.ids()) {
    if (answer != events[id].name && answer != std::to_string(raw(id) + 1)) continue;
    change_ranking([&](RankingOptions& ranking) { ranking.event = id; });
    needs_snapshot_ = !settings_.symbol.empty();
    return {};
  }
  return fail("'{}' is not among the events", answer);
}

void TopScreen::change_ranking(const std::function<void(RankingOptions&)>& change) {
  RankingOptions ranking = browser_.options();
  change(ranking);
  browser_.set_options(std::move(ranking));
}

void TopScreen::annotate(std::string symbol, std::string dso) {
  needs_snapshot_ = !symbol.empty();
  settings_.symbol = std::move(symbol);
  settings_.dso = std::move(dso);
  annotation_.reset();
  annotation_problem_.clear();
}

}  // namespace scorch::top
