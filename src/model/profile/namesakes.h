// Different functions with one name: C++ overloads, statics of two files, Rust's closures and instances of generics.
//
// They stay apart in a profile, and where two would look alike, `Function::name` gets what tells them apart. Every view
// goes by that name, so none has to know of this.
#pragma once

#include <span>
#include <vector>

#include "model/profile/profile.h"

namespace scorch::profile {

/// Adds the distinct functions among `sorted`, which is in the order of `Function::identity`, and returns the id of
/// each. One of which less is known, such as an inlined copy, joins the function that it fits, if only one does.
std::vector<FunctionId> add_functions(Profile& profile, std::span<const Function> sorted);

/// Whether the function has one of these names, or would have it beside the right namesakes. So "work(int)" picks the
/// same function in every profile, whichever other overloads were sampled.
bool goes_by_any(const Function& function, std::span<const std::string> names);

/// Renames namesakes so that their names match between the runs of two builds, of which the first `runs_before` are of
/// the earlier one. Addresses and the compiler's clones change from build to build, so functions that differ only in
/// those get one name.
void align_namesakes(std::span<Profile* const> profiles, size_t runs_before);

}  // namespace scorch::profile
