#include "perf/metrics/formula.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "perf/kernel/spelling.h"

namespace scorch::metrics {
namespace {

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<uint8_t>(letter)) != 0 || letter == '_' || letter == '.';
}

bool starts_number(char letter) {
  return std::isdigit(static_cast<uint8_t>(letter)) != 0 || letter == '.';
}

/// A part of a formula, worked out.
struct Partial {
  static constexpr double exact = std::numeric_limits<double>::infinity();

  double value = 0;
  /// How many samples it rests on. A number needs none.
  double samples = exact;
};

double samples_of_sum(const Partial& left, const Partial& right) {
  const bool has_number = left.samples == Partial::exact || right.samples == Partial::exact;
  return has_number ? std::min(left.samples, right.samples) : left.samples + right.samples;
}

}  // namespace

class Formula::Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) { formula_.text_ = text; }

  Result<Formula> parse() && {
    SCORCH_TRY(sum());
    if (next() == ')') return problem("')' closes nothing");
    if (at_ < text_.size()) return unexpected("one of + - * /");
    return std::move(formula_);
  }

 private:
  /// Formulas also come from files, and must not use up the stack.
  static constexpr size_t deepest_nesting = 100;

  /// The next letter that is no space, or 0 at the end.
  char next() {
    while (at_ < text_.size() && std::isspace(static_cast<uint8_t>(text_[at_])) != 0) {
      ++at_;
    }
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(char wanted) {
    if (next() != wanted) return false;
    ++at_;
    return true;
  }

  Result<> expect(char wanted) {
    if (take(wanted)) return {};
    return unexpected(fmt::format("'{}'", wanted));
  }

  Failure problem(std::string_view what, std::string_view advice = {}) const {
    const bool lacks_events = advice.empty() && text_.find('{') == std::string_view::npos;
    return fail_usage("{} {}.{}", what, formula_.place_of(at_),
                      lacks_events ? " An event goes in braces, as in {instructions}/{cycles}." : advice);
  }

  Failure unexpected(std::string_view wanted) const {
    if (at_ == text_.size()) return problem(fmt::format("{} is missing", wanted));
    const size_t size = std::max<size_t>(decode_utf8(text_.substr(at_)).size, 1);
    return problem(fmt::format("'{}' stands where {} belongs,", text_.substr(at_, size), wanted));
  }

  void emit(Operation operation) { formula_.steps_.push_back({.operation = operation}); }

  Result<> sum() {
    SCORCH_TRY(product());
    while (next() == '+' || next() == '-') {
      const Operation operation = text_[at_++] == '+' ? Operation::add : Operation::subtract;
      SCORCH_TRY(product());
      emit(operation);
    }
    return {};
  }

  Result<> product() {
    SCORCH_TRY(nested_factor());
    while (next() == '*' || next() == '/') {
      const Operation operation = text_[at_++] == '*' ? Operation::multiply : Operation::divide;
      SCORCH_TRY(nested_factor());
      emit(operation);
    }
    return {};
  }

  Result<> nested_factor() {
    if (depth_ == deepest_nesting) return problem("too many brackets are open");
    ++depth_;
    Result<> result = factor();
    --depth_;
    return result;
  }

  Result<> factor() {
    if (take('-')) {
      emit(Operation::number);
      return nested_factor().map([&] { emit(Operation::subtract); });
    }
    if (take('(')) return sum().and_then([&] { return expect(')'); });
    if (next() == '{') return event(Operation::count);
    if (starts_number(next())) return number();
    if (is_name_letter(next())) return name_or_call();
    return unexpected("a number, an {event} or '('");
  }

  Result<> number() {
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc()) return problem("there is a malformed number");
    at_ = static_cast<size_t>(end - text_.data());
    formula_.steps_.push_back({.number = value});
    return {};
  }

  Result<> event(Operation operation) {
    if (next() != '{') return unexpected("an {event}");
    const size_t close = text_.find_first_of("{}", at_ + 1);
    if (close == std::string_view::npos || text_[close] == '{') return problem("'}' is missing for the '{'");
    const std::string name(trimmed(text_.substr(at_ + 1, close - at_ - 1)));
    if (name.empty()) return problem("an event's name is missing");

    std::vector<std::string>& events = formula_.events_;
    const auto place = static_cast<size_t>(std::ranges::find(events, name) - events.begin());
    if (place == events.size()) events.push_back(name);
    formula_.operands_.push_back({.text = name,
                                  .is_event = true,
                                  .means_samples = operation == Operation::samples,
                                  .begin = at_,
                                  .end = close + 1});
    formula_.steps_.push_back({.operation = operation, .event = place});
    at_ = close + 1;
    return {};
  }

  Result<> name_or_call() {
    const size_t begin = at_;
    while (at_ < text_.size() && is_name_letter(text_[at_])) {
      ++at_;
    }
    const std::string name(text_.substr(begin, at_ - begin));
    if (take('(')) return call(lower_case(name), begin);
    formula_.operands_.push_back({.text = name, .begin = begin, .end = begin + name.size()});
    emit(Operation::name);
    return {};
  }

  Result<> call(const std::string& function, size_t begin) {
    if (function == "samples") return event(Operation::samples).and_then([&] { return expect(')'); });
    if (function != "min" && function != "max") {
      const std::array<std::string, 3> functions{"min", "max", "samples"};
      const std::string hint = kernel::spelling_hint(function, functions);
      at_ = begin;
      return problem(fmt::format("there is no function '{}',", function),
                     hint.empty() ? " There are min, max and samples." : hint);
    }
    SCORCH_TRY(sum());
    SCORCH_TRY(expect(','));
    SCORCH_TRY(sum());
    emit(function == "min" ? Operation::least : Operation::most);
    return expect(')');
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t depth_ = 0;
  Formula formula_;
};

Result<Formula> Formula::parse(std::string_view text) {
  return Parser(text).parse();
}

bool Formula::has_names() const {
  return !std::ranges::all_of(operands_, &Operand::is_event);
}

std::string Formula::rewritten(const std::function<std::string(const Operand&)>& replacement) const {
  std::string result;
  size_t copied = 0;
  for (const Operand& operand : operands_) {
    result += text_.substr(copied, operand.begin - copied) + replacement(operand);
    copied = operand.end;
  }
  return result + text_.substr(copied);
}

std::string Formula::place_of(size_t offset) const {
  if (offset >= text_.size()) return fmt::format("at the end of '{}'", text_);
  return fmt::format("at column {} of '{}'", display_width(printable(text_.substr(0, offset))) + 1, text_);
}

std::optional<double> Formula::evaluate(std::span<const Amount> amounts, double least_samples) const {
  std::vector<Partial> stack;
  for (const Step& step : steps_) {
    if (step.operation == Operation::name) return std::nullopt;
    if (step.operation == Operation::number) {
      stack.push_back({step.number});
      continue;
    }
    if (step.operation == Operation::count || step.operation == Operation::samples) {
      const Amount& amount = amounts[step.event];
      stack.push_back({step.operation == Operation::count ? amount.count : amount.samples, amount.samples});
      continue;
    }
    const Partial right = stack.back();
    stack.pop_back();
    Partial& left = stack.back();
    const double samples_of_both = std::min(left.samples, right.samples);
    switch (step.operation) {
      case Operation::add:
        left = {left.value + right.value, samples_of_sum(left, right)};
        break;
      case Operation::subtract:
        left = {left.value - right.value, samples_of_sum(left, right)};
        break;
      case Operation::multiply:
        left = {left.value * right.value, samples_of_both};
        break;
      case Operation::divide:
        if (right.value == 0 || right.samples < least_samples) return std::nullopt;
        // A rate of 0 has no samples above the line, and is a result all the same.
        left = {left.value / right.value, right.samples == Partial::exact ? left.samples : right.samples};
        break;
      case Operation::least:
        left = {std::min(left.value, right.value), samples_of_both};
        break;
      default:
        left = {std::max(left.value, right.value), samples_of_both};
    }
  }
  if (stack.empty() || !std::isfinite(stack.back().value)) return std::nullopt;
  return stack.back().value;
}

bool is_name(std::string_view text) {
  return !text.empty() && !starts_number(text.front()) && std::ranges::all_of(text, is_name_letter);
}

Result<OwnMetric> parse_own_metric(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos || text.find('{') < equals) {
    return fail_usage("'{}' is not NAME=FORMULA, as in 'ipc={{instructions}}/{{cycles}}'", text);
  }
  const std::string_view name = trimmed(text.substr(0, equals));
  if (!is_name(name)) {
    return fail_usage("'{}' cannot name a metric: use letters, digits and '_', and start with a letter", name);
  }
  SCORCH_ASSIGN(Formula formula, Formula::parse(trimmed(text.substr(equals + 1))));
  return OwnMetric{std::string(name), std::move(formula)};
}

}  // namespace scorch::metrics
