#include "views/counters/metric_listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/json_writer.h"
#include "base/text.h"
#include "perf/metrics/meanings.h"

namespace scorch::counters {
namespace {

using metrics::Definition;
using metrics::ListedFamily;
using metrics::Meaning;

void write_heading(const ListedFamily& listed, Output& output) {
  const metrics::Family& family = listed.family;
  if (listed.is_this_machine) {
    return output.print("Metrics of this machine{} ({}):\n", listed.kind.empty() ? "" : "'s " + printable(listed.kind),
                        family.title);
  }
  output.print("Metrics of {} ({}{}):\n", family.title, family.name,
               family.parent.empty() ? "" : ", which adds to " + family.parent);
}

void write_family(const ListedFamily& listed, bool with_descriptions, Output& output) {
  const std::vector<Definition>& definitions = listed.family.definitions;
  const auto write_definition = [&](const Definition& definition, std::string_view indent) {
    output.print("{}{} = {}\n", indent, listed.is_this_machine ? definition.name : definition.head,
                 definition.formula.text());
  };
  for (const Meaning& meaning : metrics::meanings()) {
    if (with_descriptions && std::ranges::count(definitions, meaning.name, &Definition::name) > 0) {
      output.print("  # {}{}\n", meaning.description, meaning.set.empty() ? "" : fmt::format(" [{}]", meaning.set));
    }
    for (const Definition& definition : definitions) {
      if (definition.name == meaning.name) write_definition(definition, "  ");
    }
  }
  const auto is_helper = [](const Definition& definition) { return metrics::meaning_of(definition.name) == nullptr; };
  if (!listed.family.events.empty() || std::ranges::any_of(definitions, is_helper)) output.write("  where\n");
  for (const Definition& definition : definitions) {
    if (is_helper(definition)) write_definition(definition, "    ");
  }
  for (const auto& [name, terms] : listed.family.events) {
    output.print("    {{{}}} is {}\n", name, terms);
  }
}

}  // namespace

void write_metrics_text(std::span<const ListedFamily> families, bool with_descriptions, Output& output) {
  bool is_first = true;
  for (const ListedFamily& listed : families) {
    if (listed.family.definitions.empty() && listed.family.events.empty()) continue;
    if (!std::exchange(is_first, false)) output.put('\n');
    write_heading(listed, output);
    write_family(listed, with_descriptions, output);
  }
}

void write_metrics_json(std::span<const ListedFamily> families, Output& output) {
  JsonWriter json(output);
  json.begin_object().key("families").begin_array();
  for (const ListedFamily& listed : families) {
    const metrics::Family& family = listed.family;
    json.begin_object().field("name", family.name).field("title", family.title);
    json.field("this_machine", listed.is_this_machine);
    if (!listed.kind.empty()) json.field("pmu", listed.kind);
    if (!family.parent.empty()) json.field("extends", family.parent);
    json.key("definitions").begin_array();
    for (const Definition& definition : family.definitions) {
      json.begin_object().field("name", definition.name).field("formula", definition.formula.text());
      if (const size_t at = definition.head.find(" if "); at != std::string::npos && !listed.is_this_machine) {
        json.field("if", definition.head.substr(at + 4));
      }
      if (const Meaning* meaning = metrics::meaning_of(definition.name)) {
        json.field("description", meaning->description).field("unit", meaning->unit).field("set", meaning->set);
      }
      json.end_object();
    }
    json.end_array().key("events").begin_object();
    for (const auto& [name, terms] : family.events) {
      json.field(name, terms);
    }
    json.end_object().end_object();
  }
  json.end_array().end_object().end_line();
}

void write_metric_names(std::span<const ListedFamily> families, Output& output) {
  std::set<std::string_view> names;
  for (const ListedFamily& listed : families) {
    for (const Definition& definition : listed.family.definitions) {
      if (const Meaning* meaning = metrics::meaning_of(definition.name)) names.insert({meaning->name, meaning->set});
    }
  }
  names.erase("");
  for (const std::string_view name : names) {
    output.print("{}\n", name);
  }
}

}  // namespace scorch::counters
