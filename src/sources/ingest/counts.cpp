#include "sources/ingest/counts.h"

#include <algorithm>

namespace scorch::ingest {

size_t hash_value(const SampleContext& context) {
  size_t hash = context.time * 0x9e3779b97f4a7c15 + context.period;
  for (const uint32_t field : {raw(context.event), raw(context.comm), raw(context.image),
                               static_cast<uint32_t>(context.tid), static_cast<uint32_t>(context.cpu),
                               uint32_t{raw(context.level)}, raw(context.attributes), raw(context.measures)}) {
    hash = hash * 0x9e3779b97f4a7c15 + field;
  }
  return hash;
}

size_t hash_value(const Place& place) {
  return (hash_value(place.context) * 0x9e3779b97f4a7c15 + hash_value(place.leaf)) * 0x9e3779b97f4a7c15 +
         raw(place.callers);
}

Place without_stack(Place place) {
  place.leaf = no_stack_address;
  place.callers = profile::StackId::none;
  place.context.level = CpuLevel::user;
  place.context.stack_end = records::StackEnd::root;
  return place;
}

Nanoseconds time_step_for(const profile::Detail& detail, Timestamp first, Timestamp last) {
  Nanoseconds step = detail.time_step;
  if (step == 0 || detail.max_time_steps == 0 || last < first) return step;
  while ((last - first) / step >= detail.max_time_steps && step < UINT64_MAX / 2) {
    step *= 2;
  }
  return step;
}

std::vector<std::span<const CodeAddress>> address_lists(std::span<const Counts> counts) {
  std::vector<std::span<const CodeAddress>> lists(counts.size());
  std::ranges::transform(counts, lists.begin(), &Counts::addresses);
  return lists;
}

}  // namespace scorch::ingest
