#pragma once

#include <memory>
#include <optional>

#include "apps/top/snapshot.h"
#include "views/tui/annotation_screen.h"
#include "views/tui/browser.h"

namespace scorch::top {

/// The browser under a live header, with the keys that change what is counted. It does no slow work: it hands out
/// requests, and shows the snapshots that come back.
class TopScreen final : public tui::Screen {
 public:
  /// `empty` is a profile without samples that lists the events.
  TopScreen(Subject subject, Settings settings, std::shared_ptr<const profile::Profile> empty);
  TopScreen(const TopScreen&) = delete;
  TopScreen& operator=(const TopScreen&) = delete;

  Settings settings() const;
  /// Nothing unless a refresh is due, or a key has asked for something that the last snapshot lacks.
  std::optional<Request> take_request(bool refresh_due);
  void show(Snapshot snapshot);
  void show_ending(std::string ending) { ending_ = std::move(ending); }

  tui::Lines draw(tui::Size size) override;
  tui::Reaction press(tui::Key pressed) override;

 private:
  tui::Browser::Setup browser_setup();
  std::vector<tui::KeyHelp> key_help() const;
  tui::Lines header(size_t width) const;
  bool act_on(char32_t character);
  tui::Reaction press_in_annotation(tui::Key pressed);
  using NumberParser = std::optional<double> (*)(std::string_view);
  void ask_number(std::string_view what, NumberParser parse, double least, double most,
                  std::function<void(double)> use);
  Result<> choose_event(const std::string& answer);
  void change_ranking(const std::function<void(tui::RankingOptions&)>& change);
  void annotate(std::string symbol, std::string dso = {});

  Subject subject_;
  /// `settings_.ranking` is only the initial ranking. The browser holds the current one.
  Settings settings_;
  tui::Browser browser_;
  std::unique_ptr<tui::AnnotationScreen> annotation_;
  std::unique_ptr<tui::HelpScreen> help_;
  std::optional<SampleRates> rates_;
  std::string annotation_problem_;
  std::string ending_;
  bool needs_snapshot_ = false;
  bool needs_save_ = false;
};

}  // namespace scorch::top
