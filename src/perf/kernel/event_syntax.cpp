#include "perf/kernel/event_syntax.h"

#include <algorithm>
#include <cctype>

#include "base/lists.h"
#include "base/text.h"
#include "perf/kernel/generic_events.h"

namespace scorch::kernel {
namespace {

// U and K mean nothing else, so they may stand for u and k.
constexpr std::string_view modifier_letters = "ukhUKIGHpPSDWe";

bool are_modifiers(std::string_view text) {
  return !text.empty() && text.find_first_not_of(modifier_letters) == std::string_view::npos;
}

/// Whether the slash at `at` is the one in mem:ADDRESS/LENGTH.
bool starts_breakpoint_length(std::string_view text, size_t at) {
  return is_breakpoint_text(text) && at == text.find('/') && at + 1 < text.size() &&
         std::isdigit(static_cast<uint8_t>(text[at + 1])) != 0;
}

/// The length of the event at the start of `text`. A comma between a PMU's slashes or in quotes does not end it.
Result<size_t> event_text_length(std::string_view text) {
  if (lower_case(trimmed(text).substr(0, 10)) == "uretprobe:") {
    return fail_usage("there are no probes on returns, which can crash the program. Count the calls with uprobe:");
  }
  if (is_probe_text(text)) {
    // The name of a C++ function may hold commas.
    const std::string_view first = split_list(text.substr(0, text.find_first_of("{}"))).front();
    return std::min(text.find_first_of(",{}", first.data() + first.size() - text.data()), text.size());
  }
  bool in_terms = false;
  bool in_quotes = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\'' && in_terms) in_quotes = !in_quotes;
    if (in_quotes) continue;
    if (letter == '/' && !starts_breakpoint_length(text, at)) in_terms = !in_terms;
    if (!in_terms && (letter == ',' || letter == '{' || letter == '}')) return at;
  }
  if (in_quotes) return fail_usage("'{}' lacks a closing quote", text);
  if (in_terms) return fail_usage("'{}' lacks a closing '/', as in cpu/event=0xc0/", text);
  return text.size();
}

Result<std::string_view> take_event_text(std::string_view& rest, std::string_view list) {
  SCORCH_ASSIGN(const size_t length, event_text_length(rest));
  const std::string_view event = trimmed(rest.substr(0, length));
  rest.remove_prefix(length);
  if (rest.starts_with('{')) return fail_usage("misplaced '{{' in '{}': write a group as {{a,b}}, unnested", list);
  if (event.empty()) return fail_usage("an event's name is missing in '{}'", list);
  return event;
}

Result<GroupText> take_braced_group(std::string_view& rest, std::string_view list) {
  GroupText group;
  group.has_braces = true;
  do {
    rest.remove_prefix(1);
    SCORCH_ASSIGN(const std::string_view member, take_event_text(rest, list));
    group.members.push_back(member);
  } while (rest.starts_with(','));
  if (!rest.starts_with('}')) return fail_usage("'{}' lacks a closing '}}'", list);

  const size_t end = std::min(rest.find(','), rest.size());
  const std::string_view suffix = trimmed(rest.substr(1, end - 1));
  rest.remove_prefix(end);
  if (suffix.empty()) return group;
  if (!suffix.starts_with(':') || suffix.size() == 1) {
    return fail_usage("unexpected '{}' after a group: write its modifiers as {{a,b}}:u", suffix);
  }
  group.modifiers = suffix.substr(1);
  return group;
}

}  // namespace

Result<std::vector<GroupText>> split_event_list(std::string_view list) {
  std::vector<GroupText> groups;
  for (std::string_view rest = list;; rest.remove_prefix(1)) {
    rest = trimmed(rest);
    if (rest.starts_with('{')) {
      SCORCH_ASSIGN(GroupText group, take_braced_group(rest, list));
      groups.push_back(std::move(group));
    } else {
      SCORCH_ASSIGN(const std::string_view event, take_event_text(rest, list));
      groups.push_back({.members = {event}, .modifiers = {}});
    }
    if (rest.empty() || trimmed(rest) == ",") return groups;
    if (!rest.starts_with(',')) return fail_usage("'{}' has a '}}' that closes nothing", list);
  }
}

Result<EventText> split_event(std::string_view whole) {
  EventText text{.whole = whole, .name = whole, .terms = {}, .modifiers = {}};
  if (is_probe_text(whole)) return text;
  size_t open = whole.find('/');
  if (open != std::string_view::npos && starts_breakpoint_length(whole, open)) open = whole.find('/', open + 1);

  if (open != std::string_view::npos) {
    const size_t close = find_unquoted(whole, '/', open + 1);
    if (close == std::string_view::npos) return fail_usage("'{}' lacks a closing '/'", whole);
    text.name = whole.substr(0, open);
    text.terms = whole.substr(open + 1, close - open - 1);
    text.modifiers = whole.substr(close + 1);
    if (text.modifiers.starts_with(':')) text.modifiers.remove_prefix(1);
  } else if (const size_t colon = whole.rfind(':'); colon != std::string_view::npos) {
    const std::string_view name = whole.substr(0, colon);
    // After a generic name, even wrong letters are meant as modifiers. After a breakpoint's address, W is an access.
    const bool is_access = is_breakpoint_text(whole) && name.size() == whole.find(':', 4) && whole.ends_with(":W");
    const bool is_complete = find_generic_event(name) || parse_raw_event(name);
    if (is_complete || (are_modifiers(whole.substr(colon + 1)) && !is_access)) {
      text.name = name;
      text.modifiers = whole.substr(colon + 1);
    }
  }
  if (text.name.empty()) return fail_usage("an event's name is missing in '{}'", whole);
  return text;
}

size_t find_unquoted(std::string_view text, char wanted, size_t from) {
  bool in_quotes = false;
  for (size_t at = from; at < text.size(); ++at) {
    if (text[at] == '\'') in_quotes = !in_quotes;
    if (text[at] == wanted && !in_quotes) return at;
  }
  return std::string_view::npos;
}

bool is_breakpoint_text(std::string_view text) {
  return lower_case(trimmed(text).substr(0, 4)) == "mem:";
}

bool is_probe_text(std::string_view text) {
  return lower_case(trimmed(text).substr(0, 7)) == "uprobe:";
}

Result<> apply_modifiers(std::string_view letters, EventSpec& event) {
  if (const size_t at = letters.find_first_not_of(modifier_letters); at != std::string_view::npos) {
    return fail_usage("'{}' is not a modifier, in '{}': use u, k, h, I, G, H, p, P, S, D, W or e",
                      letters.substr(at, 1), event.name);
  }
  const auto has = [&](std::string_view any) { return letters.find_first_of(any) != std::string_view::npos; };
  perf_event_attr& attr = event.attr;
  if (has("ukhUK")) {
    event.levels_given = true;
    attr.exclude_user = !has("uU");
    attr.exclude_kernel = !has("kK");
    attr.exclude_hv = !has("h");
  }
  if (has("GH")) {
    event.guests_settled = true;
    attr.exclude_guest = !has("G");
    attr.exclude_host = !has("H");
  }
  const auto precision = static_cast<unsigned>(std::ranges::count(letters, 'p'));
  if (precision > 3) return fail_usage("'{}' asks for too much precision: :ppp is the most", event.name);
  attr.precise_ip = precision & 3;
  attr.exclude_idle = has("I");
  // The kernel takes these two from a leader only.
  attr.pinned = has("D") && !event.follows_leader;
  attr.exclusive = has("e") && !event.follows_leader;
  event.highest_precision = has("P");
  event.samples_read_group = has("S");
  event.weak_group = has("W");
  return {};
}

}  // namespace scorch::kernel
