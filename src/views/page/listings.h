// Source and instructions in the page, in the rows that `scorch annotate` shows.
#pragma once

#include <vector>

#include "views/annotate/annotate.h"
#include "views/page/site_table.h"

namespace scorch::page {

struct Listing {
  profile::FunctionId function{};
  EventId event{};
  annotate::Annotation annotation;
};

/// For each event, the functions at the top of the page's table, with inlined frames and without. The profile must not
/// have `Detail::whole_functions`.
std::vector<Listing> list_hottest_functions(const profile::Profile& profile, store::BinaryStore& binaries,
                                            symbols::Symbolizer& symbolizer, annotate::Options options);

/// The field "listings".
void write_listings(JsonWriter& json, std::span<const Listing> listings, const SiteTable& names);

}  // namespace scorch::page
