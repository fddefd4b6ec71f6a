// `report --mem` and `report -b`: a table for each derived event, and the cache lines that threads share.
#pragma once

#include <optional>
#include <vector>

#include "views/report/figure_table.h"
#include "views/report/shared_lines.h"

namespace scorch::report {

/// What the report needs of a profile beyond its keys and trees: shared lines go by thread and by address.
constexpr profile::Detail figure_report_detail(profile::Subject subject) {
  const bool of_memory = subject == profile::Subject::memory;
  return {.threads = of_memory, .load_and_store_addresses = of_memory};
}

class FigureReport {
 public:
  /// Weighs `profile` by latency. It and the findings must outlive this.
  FigureReport(profile::Profile& profile, const ReportView& view, std::span<const analysis::Finding> findings);

  void write_text(Output& output, const TextStyle& style) const;
  /// One line.
  void write_json(Output& output) const;
  void write_csv(Output& output) const;

 private:
  /// The tables of one recorded event.
  struct Section {
    EventId recorded{};
    std::vector<FigureTable> tables;
  };

  const profile::Profile& profile_;
  std::span<const analysis::Finding> findings_;
  std::vector<Section> sections_;
  /// Nothing among branches.
  std::optional<SharedLines> shared_lines_;
};

}  // namespace scorch::report
