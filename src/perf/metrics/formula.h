// The one parser and evaluator of formulas, such as "1000 * {branch-misses} / {instructions}". docs/metrics.md has the
// syntax.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace scorch::metrics {

/// How much of an event there was.
struct Amount {
  double count = 0;
  /// The number of samples from which `count` was estimated.
  double samples = 0;
};

class Formula {
 public:
  /// An event in braces, or the name of another definition.
  struct Operand {
    std::string text;
    bool is_event = false;
    /// It stands in `samples(...)`.
    bool means_samples = false;
    /// Its bytes in the formula, braces included.
    size_t begin = 0;
    size_t end = 0;
  };

  /// web/logic/metrics.js has the same list.
  enum class Operation : uint8_t { number, count, samples, name, add, subtract, multiply, divide, least, most };
  struct Step {
    Operation operation = Operation::number;
    double number = 0;
    size_t event = 0;
  };

  /// The error is one of usage, and gives the column.
  static Result<Formula> parse(std::string_view text);

  const std::string& text() const { return text_; }
  /// In the order of the text, with repeats.
  const std::vector<Operand>& operands() const { return operands_; }
  /// Each once, in the order in which they first come.
  const std::vector<std::string>& events() const { return events_; }
  bool has_names() const;
  /// In postfix order.
  const std::vector<Step>& steps() const { return steps_; }

  /// The text with each operand replaced.
  std::string rewritten(const std::function<std::string(const Operand&)>& replacement) const;
  /// "at column 5 of 'a / bogus'", for a message about the byte at `offset`.
  std::string place_of(size_t offset) const;

  /// `amounts` has one for each of `events`, and the formula has no names. Gives nothing if it divides by zero, or by
  /// something that rests on fewer than `least_samples`.
  std::optional<double> evaluate(std::span<const Amount> amounts, double least_samples = 0) const;

 private:
  class Parser;

  std::string text_;
  std::vector<Operand> operands_;
  std::vector<std::string> events_;
  std::vector<Step> steps_;
};

/// Whether a formula could refer to a definition by this name.
bool is_name(std::string_view text);

/// A metric of the user's own.
struct OwnMetric {
  std::string name;
  Formula formula;
};

/// Takes "NAME=FORMULA".
Result<OwnMetric> parse_own_metric(std::string_view text);

}  // namespace scorch::metrics
