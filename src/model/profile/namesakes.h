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

/// Renames namesakes so that their names match between profiles of different builds. Addresses and the compiler's
/// clones change from build to build, so functions that differ only in those get one name.
void align_namesakes(std::span<Profile* const> profiles);

}  // namespace scorch::profile
