#include "views/page/site_tree.h"

#include "model/analysis/path_merger.h"

namespace scorch::page {

std::vector<uint32_t> SiteTree::add(const profile::Profile& profile, std::span<const uint32_t> sites,
                                    std::optional<EventId> only) {
  analysis::SampleGroups group{.of_entry = std::vector<uint32_t>(profile.entries.size()), .values = {{}}};
  for (size_t index = 0; only && index < profile.entries.size(); ++index) {
    if (profile.entries[index].event != *only) group.of_entry[index] = analysis::SampleGroups::unselected;
  }
  WorkerPool pool(profile.worker_count);
  const analysis::PathTree paths(
      profile, group,
      {profile, analysis::classify_functions(profile, false), analysis::LocationSteps::Inlines::marked, nullptr}, pool);

  std::vector<uint32_t> node_of_entry(profile.entries.size());
  if (paths.roots().front() == analysis::PathId::none) return node_of_entry;
  analysis::merge_paths(paths, sites, paths.roots().front(), pool, [&](const analysis::MergedStretch& stretch) {
    const auto first_row = static_cast<uint32_t>(nodes_.row_count());
    for (const analysis::MergedStretch::End& end : stretch.ends) {
      node_of_entry[paths.entry(end.leaf)] = first_row + end.node;
    }
    for (const analysis::MergedStretch::Node& node : stretch.nodes) {
      nodes_.add_row({open_levels_ - node.depth, node.rank});
      open_levels_ = node.depth + 1;
    }
  });
  return node_of_entry;
}

}  // namespace scorch::page
