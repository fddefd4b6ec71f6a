#include "model/profile/namesakes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/hash_map.h"
#include "code/symbols/signature.h"

namespace scorch::profile {
namespace {

struct Namesake {
  Function function;
  symbols::Signature signature;
};

Namesake namesake_of(const Function& function) {
  return {function, symbols::signature_of(function.linkage_name)};
}

std::string_view extension_of(std::string_view file) {
  return file.substr(std::min(file.rfind('.'), file.size()));
}

/// An inlined copy knows the file that holds its source, and a symbol knows the file that was compiled. So the two
/// differ for a function in a header, and tell functions apart only if they are files of one kind.
bool units_agree(std::string_view left, std::string_view right) {
  return left == right || left.empty() || right.empty() || extension_of(left) != extension_of(right);
}

/// The one among `known` that `vague`, which has no symbol of its own, stands for.
std::optional<size_t> only_fit(const Namesake& vague, std::span<const Namesake> known) {
  std::vector<size_t> fits;
  for (size_t index = 0; index < known.size(); ++index) {
    const symbols::Signature& other = known[index].signature;
    const bool same_signature = vague.signature.text.empty() || vague.signature.text == other.text;
    if (same_signature && units_agree(vague.function.unit, known[index].function.unit)) fits.push_back(index);
  }
  const auto prefer = [&](const auto& is_better) {
    if (std::ranges::any_of(fits, is_better)) std::erase_if(fits, std::not_fn(is_better));
  };
  prefer([&](size_t index) { return known[index].function.unit == vague.function.unit; });
  prefer([&](size_t index) { return known[index].signature.variant == vague.signature.variant; });
  return fits.size() == 1 ? std::optional(fits.front()) : std::nullopt;
}

std::string bracketed(std::string_view addition) {
  return fmt::format(" [{}]", addition);
}

std::string address_text(const Function& function) {
  return function.start == LinkAddress{} ? std::string() : fmt::format("{:#x}", raw(function.start));
}

/// Adds `more(index)` to each name that stands twice, if that tells any of the alike ones apart.
template <class More>
void tell_apart(std::vector<std::string>& names, const More& more) {
  std::map<std::string, std::set<std::string>> additions;
  for (size_t index = 0; index < names.size(); ++index) {
    additions[names[index]].insert(more(index));
  }
  for (size_t index = 0; index < names.size(); ++index) {
    const std::string addition = more(index);
    if (additions[names[index]].size() > 1 && !addition.empty()) names[index] += bracketed(addition);
  }
}

bool signatures_differ(std::span<const Namesake> namesakes) {
  const auto differs = [&](const Namesake& other) { return other.signature.text != namesakes.front().signature.text; };
  return std::ranges::any_of(namesakes, differs);
}

std::vector<std::string> names_by_signature(std::span<const Namesake> namesakes) {
  const bool with_signatures = signatures_differ(namesakes);
  std::vector<std::string> names;
  for (const auto& [function, signature] : namesakes) {
    names.emplace_back(with_signatures && !signature.text.empty() ? std::string_view(signature.text) : function.symbol);
  }
  return names;
}

/// As little is added as it takes: the parameters, then the kind of clone, the file, and at last the address.
std::vector<std::string> distinct_names(std::span<const Namesake> namesakes) {
  std::vector<std::string> names = names_by_signature(namesakes);
  tell_apart(names, [&](size_t index) { return namesakes[index].signature.variant; });
  tell_apart(names, [&](size_t index) { return std::string(namesakes[index].function.unit); });
  tell_apart(names, [&](size_t index) { return address_text(namesakes[index].function); });
  return names;
}

/// `run` has one module and one symbol, and no function twice.
std::vector<FunctionId> add_namesakes(Profile& profile, std::span<const Function> run, StringArena& strings) {
  // Those of which most is known go first, so that the others can join them.
  std::vector<const Function*> order(run.size());
  std::ranges::transform(run, order.begin(), [](const Function& function) { return &function; });
  std::ranges::stable_sort(order, {}, [](const Function* function) {
    return std::tuple(!function->has_own_symbol, function->linkage_name.empty(), function->unit.empty());
  });

  // Comparing each with all would take too long for the thousands of instances that one Rust function may have.
  constexpr size_t most_to_compare = 256;
  std::vector<Namesake> known;
  std::vector<FunctionId> ids(run.size());
  for (const Function* function : order) {
    Namesake namesake = namesake_of(*function);
    const bool may_join = !function->has_own_symbol && run.size() <= most_to_compare;
    const size_t index = (may_join ? only_fit(namesake, known) : std::nullopt).value_or(known.size());
    if (index == known.size()) known.push_back(std::move(namesake));
    ids[static_cast<size_t>(function - run.data())] = static_cast<FunctionId>(profile.functions.size() + index);
  }

  const std::vector<std::string> names = distinct_names(known);
  for (size_t index = 0; index < known.size(); ++index) {
    Function& added = profile.functions[profile.functions.add(known[index].function)];
    added.name = names[index] == added.symbol ? added.symbol : strings.keep(names[index]);
  }
  return ids;
}

/// A function of one of the profiles that are being aligned.
struct Member {
  size_t profile = 0;
  FunctionId id{};
  bool is_before = false;
};

/// `members` have one symbol.
std::vector<std::string> aligned_names(std::span<Profile* const> profiles, std::span<const Member> members) {
  std::vector<Namesake> namesakes;
  for (const Member& member : members) {
    namesakes.push_back(namesake_of(profiles[member.profile]->functions[member.id]));
  }
  std::vector<std::string> names = names_by_signature(namesakes);
  tell_apart(names, [&](size_t index) { return std::string(namesakes[index].function.unit); });

  std::set<std::string> before;
  std::set<std::string> after;
  for (size_t index = 0; index < members.size(); ++index) {
    (members[index].is_before ? before : after).insert(names[index]);
  }
  const std::string_view symbol = namesakes.front().function.symbol;
  // A closure's hash comes from its position, so after one is added the others take each other's names.
  const bool distrusts_matches =
      symbol.ends_with("{{closure}}") && !before.empty() && !after.empty() && before != after;
  // If each side has a name that the other lacks, one may have become the other: through new parameters, a renamed file
  // or Rust's hashes, which change with the compiler. Only their sum compares then.
  const bool sums_the_rest = !std::ranges::includes(before, after) && !std::ranges::includes(after, before);
  for (std::string& name : names) {
    const bool is_matched = before.contains(name) && after.contains(name);
    if (distrusts_matches || (sums_the_rest && !is_matched)) name = symbol;
  }
  return names;
}

}  // namespace

std::vector<FunctionId> add_functions(Profile& profile, std::span<const Function> sorted) {
  StringArena strings;
  std::vector<FunctionId> ids;
  ids.reserve(sorted.size());
  profile.functions.reserve(profile.functions.size() + sorted.size());
  std::vector<Function> distinct;
  while (!sorted.empty()) {
    const Function& first = sorted.front();
    const auto is_namesake = [&](const Function& other) {
      return other.module == first.module && other.symbol == first.symbol;
    };
    const auto run = sorted.first(static_cast<size_t>(std::ranges::find_if_not(sorted, is_namesake) - sorted.begin()));
    sorted = sorted.subspan(run.size());
    if (run.front().identity() == run.back().identity()) {
      Function only = first;
      only.name = only.symbol;
      ids.insert(ids.end(), run.size(), profile.functions.add(only));
      continue;
    }

    distinct.clear();
    std::ranges::unique_copy(run, std::back_inserter(distinct), {}, &Function::identity);
    const std::vector<FunctionId> added = add_namesakes(profile, distinct, strings);
    size_t index = 0;
    for (const Function& function : run) {
      if (function.identity() != distinct[index].identity()) ++index;
      ids.push_back(added[index]);
    }
  }
  profile.strings.push_back(std::move(strings));
  return ids;
}

bool goes_by_any(const Function& function, std::span<const std::string> names) {
  if (std::ranges::find(names, function.symbol) != names.end()) return true;
  const symbols::Signature signature = symbols::signature_of(function.linkage_name);
  const std::array additions = {signature.variant, std::string(function.unit), address_text(function)};
  return std::ranges::any_of(names, [&](std::string_view name) {
    for (auto addition = additions.rbegin(); addition != additions.rend(); ++addition) {
      const std::string suffix = bracketed(*addition);
      if (!addition->empty() && name.ends_with(suffix)) name.remove_suffix(suffix.size());
    }
    return !name.empty() && (name == function.symbol || name == signature.text);
  });
}

void align_namesakes(std::span<Profile* const> profiles, size_t runs_before) {
  // A name that no profile has twice matches as it is, also if its parameters or its file have changed.
  HashMap<std::string_view, std::vector<Member>> ambiguous;
  for (const Profile* profile : profiles) {
    for (const Function& function : profile->functions) {
      if (function.name != function.symbol) ambiguous.try_emplace(function.symbol);
    }
  }
  for (size_t index = 0; index < profiles.size(); ++index) {
    profiles[index]->strings.emplace_back();
    for (const FunctionId id : profiles[index]->functions.ids()) {
      const auto found = ambiguous.find(profiles[index]->functions[id].symbol);
      if (found != ambiguous.end()) found->second.push_back({index, id, index < runs_before});
    }
  }

  for (const auto& [symbol, members] : ambiguous) {
    const std::vector<std::string> names = aligned_names(profiles, members);
    for (size_t index = 0; index < members.size(); ++index) {
      Profile& profile = *profiles[members[index].profile];
      profile.functions[members[index].id].name = profile.strings.back().keep(names[index]);
    }
  }
}

}  // namespace scorch::profile
