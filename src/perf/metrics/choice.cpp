#include "perf/metrics/choice.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "perf/kernel/spelling.h"
#include "perf/metrics/meanings.h"

namespace scorch::metrics {
namespace {

/// Also takes the names that perf has for the same.
std::string standard_spelling(const std::string& typed) {
  constexpr auto aliases = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"topdownl1", topdown_level_1},
      {"pipelinel1", topdown_level_1},
      {"topdownl2", topdown_level_2},
      {"pipelinel2", topdown_level_2},
      {"branches", "branch"},
      {"insn_per_cycle", "ipc"},
  });
  std::string name = lower_case(typed);
  std::ranges::replace(name, '-', '_');
  if (name.starts_with("tma_")) name.erase(0, 4);
  for (const auto& [alias, meant] : aliases) {
    if (name == alias) return std::string(meant);
  }
  return name;
}

std::vector<std::string> names_of_metrics() {
  std::vector<std::string> names;
  for (const Meaning& meaning : meanings()) {
    names.emplace_back(meaning.name);
  }
  return names;
}

Failure no_such_metric(const std::string& typed) {
  if (typed.find('=') != std::string::npos) return fail_usage("-M takes names. To define '{}', use --metric", typed);
  std::vector<std::string> known = names_of_metrics();
  for (const Meaning& meaning : meanings()) {
    known.emplace_back(meaning.set);
  }
  return fail_usage("there is no metric '{}'.{} 'scorch list --all metrics' shows them.", typed,
                    kernel::spelling_hint(standard_spelling(typed), known));
}

class Chooser {
 public:
  Chooser(Conditions conditions, std::span<Core> cores, Core& any_core)
      : conditions_(conditions), cores_(cores), any_core_(any_core) {}

  Result<Choice> choose(const Request& request) && {
    if (request.topdown_level > 0) want_topdown(request.topdown_level);
    for (const std::string& typed : request.names) {
      SCORCH_TRY(want(typed));
    }
    for (Core& core : cores_) {
      add_wanted(core);
    }
    for (const OwnMetric& own : request.own) {
      SCORCH_TRY(add_own(own));
    }
    return std::move(choice_);
  }

 private:
  Result<Formula> expand(Core& core, std::string_view name) const {
    return Expander(core.family().definitions, core.facts(conditions_)).expand(std::string(name));
  }

  /// Fails, with the reason, if no kind of core has it.
  Result<> want_metric(std::string_view name) {
    Result<Formula> formula;
    for (Core& core : cores_) {
      formula = expand(core, name);
      if (formula) break;
    }
    return formula.map([&](const Formula&) { wanted_.insert(name); });
  }

  Result<> want_set(std::string_view set) {
    std::optional<Error> first_error;
    bool has_any = false;
    for (const Meaning& meaning : meanings()) {
      if (meaning.set != set) continue;
      const Result<> wanted = want_metric(meaning.name);
      has_any |= wanted.has_value();
      if (!wanted && !first_error) first_error = wanted.error();
    }
    if (has_any || !first_error) return {};
    return Failure(*first_error);
  }

  void note_missing(std::string name, const Error& error) {
    const bool has_counters = name.starts_with("memory") || cores_.front().facts(conditions_).has_event("cycles");
    choice_.missing.push_back(
        {std::move(name), has_counters ? error.message : "this machine has no hardware counters"});
  }

  void want_topdown(unsigned level) {
    if (const Result<> slots = want_set(topdown_level_1); !slots) {
      if (!want_set(stalls_set)) return note_missing("topdown", slots.error());
      choice_.warnings.push_back(fmt::format(
          "the top-down shares cannot be worked out here: {}. Stalled cycles stand in.", slots.error().message));
    } else if (level > 1) {
      std::ignore = want_set(topdown_level_2);
    }
  }

  Result<> want(const std::string& typed) {
    const std::string name = standard_spelling(typed);
    if (name == "topdown") {
      want_topdown(2);
      return {};
    }
    if (const Meaning* meaning = meaning_of(name)) {
      if (const Result<> wanted = want_metric(meaning->name); !wanted) note_missing(name, wanted.error());
      return {};
    }
    if (name.empty() || std::ranges::count(meanings(), name, &Meaning::set) == 0) return no_such_metric(typed);
    if (const Result<> wanted = want_set(name); !wanted) note_missing(name, wanted.error());
    return {};
  }

  void add_wanted(Core& core) {
    for (const Meaning& meaning : meanings()) {
      if (!wanted_.contains(meaning.name)) continue;
      if (Result<Formula> formula = expand(core, meaning.name)) {
        add(meaning.name, meaning.unit, std::move(*formula), core);
      }
    }
  }

  /// A metric without any event of the core, such as the bandwidth of memory, is the same for every kind.
  void add(std::string_view name, std::string_view unit, Formula formula, Core& core) {
    const bool depends_on_core = std::ranges::any_of(formula.events(), [&](const std::string& event) {
      return core.events_of(event)->front().core_kind.has_value() || core.family().events.contains(event);
    });
    if (!depends_on_core && std::ranges::count(choice_.metrics, name, &ChosenMetric::name) > 0) return;
    Core* owner = depends_on_core || core.kind().empty() ? &core : &any_core_;
    choice_.metrics.push_back({std::string(name), std::string(unit), std::move(formula), owner});
  }

  Result<> check_name(const OwnMetric& own, const Formula::Operand& operand) {
    std::vector<std::string> known = names_of_metrics();
    for (const Definition& definition : own_definitions_) {
      known.push_back(definition.name);
    }
    if (std::ranges::count(known, operand.text) > 0) return {};
    // An event's name may go on where a metric's ends, as in page-faults.
    const std::string rest = own.formula.text().substr(operand.begin);
    const std::string word = rest.substr(0, rest.find_first_of(" +*/(),{"));
    const std::string hint = any_core_.events_of(word) ? fmt::format(" An event goes in braces: {{{}}}.", word)
                                                       : kernel::spelling_hint(operand.text, known);
    return fail_usage("--metric {}: there is no metric '{}', {}.{}", own.name, word,
                      own.formula.place_of(operand.begin),
                      hint.empty() ? " An event goes in braces, as in {cycles}." : hint);
  }

  Result<> check_event(const OwnMetric& own, const Formula::Operand& operand, Core& core) const {
    const std::string place = own.formula.place_of(operand.begin);
    const Result<std::vector<kernel::EventSpec>>& events = core.events_of(operand.text);
    if (!events) {
      Error error = events.error();
      error.message = fmt::format("--metric {}, {}: {}", own.name, place, error.message);
      return Failure(std::move(error));
    }
    if (conditions_.counting || std::ranges::all_of(*events, kernel::can_sample)) return {};
    return fail_usage("--metric {}, {}: {} takes no samples, so only 'scorch stat' can use it.", own.name, place,
                      operand.text);
  }

  Result<> add_own(const OwnMetric& own) {
    if (std::ranges::count(choice_.metrics, own.name, &ChosenMetric::name) > 0) {
      return fail_usage("two metrics are called {}. Give one another name", own.name);
    }
    for (const Formula::Operand& operand : own.formula.operands()) {
      SCORCH_TRY(operand.is_event ? check_event(own, operand, any_core_) : check_name(own, operand));
    }
    const auto has_any = [](const std::string&) { return true; };
    Result<Formula> formula = Expander(own_definitions_, {.has_event = has_any}).expand(own.formula);
    if (formula) {
      add(own.name, "", std::move(*formula), any_core_);
    } else {
      add_own_on_each_core(own);
    }
    own_definitions_.push_back({.name = own.name, .formula = own.formula});
    return {};
  }

  /// For a formula that uses a built-in metric.
  void add_own_on_each_core(const OwnMetric& own) {
    const size_t known = choice_.metrics.size();
    std::string reason;
    for (Core& core : cores_) {
      std::vector<Definition> definitions = own_definitions_;
      std::ranges::copy(core.family().definitions, std::back_inserter(definitions));
      definitions.push_back({.name = "(own)", .formula = own.formula});
      Result<Formula> formula = Expander(definitions, core.facts(conditions_)).expand(definitions.back().name);
      if (formula) add(own.name, "", std::move(*formula), core);
      if (!formula) reason = formula.error().message;
    }
    if (choice_.metrics.size() == known) choice_.missing.push_back({own.name, reason});
  }

  Conditions conditions_;
  std::span<Core> cores_;
  Core& any_core_;
  std::set<std::string_view> wanted_;
  std::vector<Definition> own_definitions_;
  Choice choice_;
};

}  // namespace

Result<Choice> choose_metrics(const Request& request, Conditions conditions, std::span<Core> cores, Core& any_core) {
  return Chooser(conditions, cores, any_core).choose(request);
}

}  // namespace scorch::metrics
