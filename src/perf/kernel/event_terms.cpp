#include "perf/kernel/event_terms.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/text.h"
#include "perf/kernel/event_syntax.h"
#include "perf/kernel/generic_events.h"
#include "perf/kernel/spelling.h"

namespace scorch::kernel {
namespace {

constexpr std::array<std::string_view, 7> common_term_keys{"config", "config1", "config2",   "name",
                                                           "period", "freq",    "call-graph"};

bool is_common_term(const EventTerm& term) {
  return std::ranges::count(common_term_keys, term.key) != 0;
}

Result<uint64_t> term_number(const EventTerm& term) {
  if (!term.value) return 1;
  const auto number = parse_integer<uint64_t>(*term.value, 0);
  if (!number) return fail_usage("{}={}: the value must be a decimal or 0x number", term.key, *term.value);
  return *number;
}

__u64& config_word(perf_event_attr& attr, unsigned word) {
  if (word == 0) return attr.config;
  return word == 1 ? attr.config1 : attr.config2;
}

Result<> apply_common_term(const EventTerm& term, EventSpec& event) {
  if (!term.value || term.value->empty()) return fail_usage("the term '{0}' needs a value: {0}=...", term.key);
  if (term.key == "name" || term.key == "call-graph") {
    (term.key == "name" ? event.name : event.call_graph) = *term.value;
    return {};
  }
  SCORCH_ASSIGN(const uint64_t number, term_number(term));
  if (term.key == "period" || term.key == "freq") {
    if (number == 0 || number > INT64_MAX) return fail_usage("{}={} is out of range", term.key, *term.value);
    event.attr.freq = term.key == "freq";
    event.attr.sample_period = number;
  } else {
    config_word(event.attr, term.key == "config" ? 0 : term.key == "config1" ? 1 : 2) = number;
  }
  return {};
}

/// Spreads the low bits of `value` over the set bits of `mask`.
uint64_t deposit_bits(uint64_t value, uint64_t mask) {
  uint64_t spread = 0;
  for (; mask != 0; mask &= mask - 1, value >>= 1) {
    spread |= (value & 1) << std::countr_zero(mask);
  }
  return spread;
}

/// Builds one event of a PMU from layers of terms: first its aliases', then the user's.
class PmuEncoder {
 public:
  explicit PmuEncoder(const Pmu& pmu) : pmu_(pmu), event_(pmu.blank_event()) {}

  Result<EventSpec> encode(std::span<const EventTerm> terms) {
    std::vector<EventTerm> settings;
    for (const EventTerm& term : terms) {
      SCORCH_ASSIGN(const bool named_event, select_event(term, terms));
      if (!named_event) settings.push_back(term);
    }
    SCORCH_TRY(apply_layer(settings));
    return event_;
  }

 private:
  /// Takes a term that names a whole event. Returns false for any other.
  Result<bool> select_event(const EventTerm& term, std::span<const EventTerm> all_terms) {
    const bool by_value = term.key == "event" && term.value && !term_number(term);
    if (!by_value && (term.value || is_common_term(term) || pmu_.find_format(term.key))) return false;
    const std::string& name = by_value ? *term.value : term.key;

    if (const std::optional<PmuAlias> alias = pmu_.find_alias(name)) {
      SCORCH_TRY(apply_alias(*alias, all_terms));
    } else if (const auto generic = find_generic_event(name); generic && pmu_.is_core && generic->is_hardware()) {
      event_.attr.type = generic->type;
      event_.attr.config = generic->config | (pmu_.core_kind ? uint64_t{pmu_.type} << PERF_PMU_TYPE_SHIFT : 0);
    } else if (const std::optional<uint64_t> code = parse_raw_event(name)) {
      event_.attr.config = *code;
    } else {
      return unknown_term(name);
    }
    if (!selected_.empty()) return fail_usage("'{}' and '{}' are two events: name each by itself", selected_, name);
    selected_ = name;
    return true;
  }

  Result<> apply_alias(const PmuAlias& alias, std::span<const EventTerm> user_terms) {
    SCORCH_ASSIGN(std::vector<EventTerm> terms, parse_event_terms(alias.terms));
    for (const EventTerm& term : terms) {
      if (term.value == "?" && std::ranges::count(user_terms, term.key, &EventTerm::key) == 0) {
        return fail_usage("'{0}' needs a value for '{1}': {2}/{0},{1}=.../", alias.name, term.key, pmu_.name);
      }
    }
    std::erase_if(terms, [](const EventTerm& term) { return term.value == "?"; });
    event_.scale = alias.scale;
    event_.unit = alias.unit;
    event_.is_snapshot = alias.is_snapshot;
    return apply_layer(terms);
  }

  /// Whole words go first. Fields then replace what was there, and those of one layer combine, as in umask=1,umask=2.
  Result<> apply_layer(std::span<const EventTerm> terms) {
    std::array<uint64_t, 3> replaced{};
    std::array<uint64_t, 3> bits{};
    for (const EventTerm& term : terms) {
      if (is_common_term(term)) {
        SCORCH_TRY(apply_common_term(term, event_));
        continue;
      }
      SCORCH_ASSIGN(const PmuField field, find_field(term.key));
      SCORCH_ASSIGN(const uint64_t number, term_number(term));
      const uint64_t most = UINT64_MAX >> (64 - std::popcount(field.mask));
      if (number > most) {
        return fail_usage("{}={:#x} is too large for {}: the most is {:#x}", term.key, number, pmu_.name, most);
      }
      replaced[field.word] |= field.mask;
      bits[field.word] |= deposit_bits(number, field.mask);
    }
    for (unsigned word = 0; word < bits.size(); ++word) {
      __u64& config = config_word(event_.attr, word);
      config = (config & ~replaced[word]) | bits[word];
    }
    return {};
  }

  Result<PmuField> find_field(const std::string& key) const {
    const std::optional<std::string> format = pmu_.find_format(key);
    if (!format) return unknown_term(key);
    Result<PmuField> field = parse_pmu_field(*format);
    if (!field) return fail("cannot use '{}' of {}: {}", key, pmu_.name, field.error().message);
    return field;
  }

  Failure unknown_term(const std::string& key) const {
    std::vector<std::string> terms = pmu_.field_names();
    terms.insert(terms.end(), common_term_keys.begin(), common_term_keys.end());
    std::vector<std::string> words = pmu_.alias_names();
    words.insert(words.end(), terms.begin(), terms.end());
    return fail("{} has no term or event '{}'.{} Its terms are: {}.", pmu_.name, key, spelling_hint(key, words),
                fmt::join(terms, ", "));
  }

  const Pmu& pmu_;
  EventSpec event_;
  std::string selected_;
};

}  // namespace

Result<std::vector<EventTerm>> parse_event_terms(std::string_view text) {
  std::vector<EventTerm> terms;
  if (trimmed(text).empty()) return terms;
  for (std::string_view rest = text;;) {
    const size_t comma = find_unquoted(rest, ',');
    const std::string_view item = rest.substr(0, comma);
    const size_t equals = item.find('=');
    EventTerm& term = terms.emplace_back(EventTerm{lower_case(trimmed(item.substr(0, equals))), std::nullopt});
    if (term.key.empty()) return fail_usage("a term's name is missing in '/{}/'", text);
    if (equals != std::string_view::npos) {
      const std::string_view value = trimmed(item.substr(equals + 1));
      const bool quoted = value.size() >= 2 && value.starts_with('\'') && value.ends_with('\'');
      term.value = quoted ? value.substr(1, value.size() - 2) : value;
    }
    if (comma == std::string_view::npos) return terms;
    rest.remove_prefix(comma + 1);
  }
}

Result<> apply_common_terms(std::span<const EventTerm> terms, EventSpec& event) {
  for (const EventTerm& term : terms) {
    if (!is_common_term(term)) {
      return fail_usage("'{}' is not a term of this event, which takes {}", term.key,
                        fmt::join(common_term_keys, ", "));
    }
    SCORCH_TRY(apply_common_term(term, event));
  }
  return {};
}

Result<EventSpec> encode_pmu_event(const Pmu& pmu, std::span<const EventTerm> terms) {
  return PmuEncoder(pmu).encode(terms);
}

}  // namespace scorch::kernel
