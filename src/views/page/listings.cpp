#include "views/page/listings.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "views/annotate/listing.h"

namespace scorch::page {
namespace {

using FunctionWeights = std::map<profile::FunctionId, profile::Weight>;

constexpr size_t most_listed = 20;

void add_heaviest(const FunctionWeights& weights, std::set<profile::FunctionId>& chosen) {
  std::vector<std::pair<profile::FunctionId, profile::Weight>> order(weights.begin(), weights.end());
  std::ranges::stable_sort(order, analysis::heavier, [](const auto& item) { return item.second; });
  for (size_t rank = 0; rank < std::min(order.size(), most_listed); ++rank) {
    chosen.insert(order[rank].first);
  }
}

std::set<profile::FunctionId> hottest_functions(const profile::Profile& profile, EventId event) {
  FunctionWeights innermost;
  FunctionWeights symbols;
  for (const profile::Entry& entry : profile.entries) {
    const profile::Location& leaf = profile.locations[entry.leaf];
    if (entry.event != event || !profile.functions[leaf.symbol].named) continue;
    innermost[profile.frames_at(entry.leaf).front().function] += entry.weight;
    symbols[leaf.symbol] += entry.weight;
  }
  std::set<profile::FunctionId> chosen;
  add_heaviest(innermost, chosen);
  add_heaviest(symbols, chosen);
  return chosen;
}

void write_layout(JsonWriter& json, const annotate::Annotation& annotation, annotate::Layout layout) {
  constexpr std::array<std::string_view, 3> layout_names = {"both", "instructions", "source"};
  constexpr std::array<std::string_view, 4> kind_names = {"heading", "source", "instruction", "fold"};
  if (annotate::possible_layout(annotation, layout) != layout) return;
  json.key(layout_names[raw(layout)]).begin_array();
  for (const annotate::Row& row :
       annotate::lay_out(annotation, {.layout = layout, .fold = layout != annotate::Layout::source})) {
    json.begin_array().value(kind_names[raw(row.kind)]).value(row.figures).value(row.text);
    json.value(analysis::share(row.weight, annotation.weight)).end_array();
  }
  json.end_array();
}

}  // namespace

std::vector<Listing> list_hottest_functions(const profile::Profile& profile, store::BinaryStore& binaries,
                                            symbols::Symbolizer& symbolizer, annotate::Options options) {
  // The table has one row for a function's own code and for its inlined copies.
  options.with_inlined_copies = options.inlines;
  std::vector<Listing> listings;
  for (const EventId event : profile.events.ids()) {
    // The innermost frame of a wait is the scheduler's.
    if (has_waits(profile.events[event].kind) || profile.events[event].serves_metrics) continue;
    for (const profile::FunctionId function : hottest_functions(profile, event)) {
      listings.push_back(
          {function, event, annotate::annotate_function(profile, function, {event}, binaries, symbolizer, options)});
    }
  }
  return listings;
}

void write_listings(JsonWriter& json, std::span<const Listing> listings, const SiteTable& names) {
  json.key("listings").begin_array();
  for (const Listing& listing : listings) {
    const annotate::Annotation& annotation = listing.annotation;
    json.begin_object().field("func", names.number_of(listing.function)).field("series", raw(listing.event));
    json.field("title", annotate::title_of(annotation)).field("columns", annotate::column_titles(annotation));
    json.key("notes").begin_array();
    for (const annotate::Note& note : annotation.notes) {
      json.value(printable(note.text));
    }
    json.end_array().key("layouts").begin_object();
    for (const annotate::Layout layout :
         {annotate::Layout::source, annotate::Layout::mixed, annotate::Layout::assembly}) {
      write_layout(json, annotation, layout);
    }
    json.end_object().end_object();
  }
  json.end_array();
}

}  // namespace scorch::page
