// Makes one event of those that a hybrid processor took on its kinds of core, so that no view needs to know of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/profile/profile.h"
#include "perf/file/header.h"

namespace scorch::ingest {

/// `wanted`, with the name of each sum replaced by the names of its parts, which are what samples go by.
std::vector<std::string> with_names_of_parts(std::span<const std::string> wanted, const perfdata::Header& header);

/// Puts each sum in the place of its first part, and gives the entries of every part the attribute `pmu`. Parts stay
/// events of their own where `wanted` names one of them and not their sum. Call it last: the ids of events change.
void add_up_core_kinds(const perfdata::Header& header, std::span<const std::string> wanted, profile::Profile& profile);

}  // namespace scorch::ingest
