// The hash containers. Their order of iteration must never reach an output.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

namespace scorch {

template <class Key, class Value, class Hash = boost::hash<Key>>
using HashMap = boost::unordered_flat_map<Key, Value, Hash>;

template <class Key, class Hash = boost::hash<Key>>
using HashSet = boost::unordered_flat_set<Key, Hash>;

}  // namespace scorch
