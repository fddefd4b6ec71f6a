// What a mangled name says beyond the name that perf shows for it.
#pragma once

#include <string>
#include <string_view>

namespace scorch::symbols {

struct Signature {
  /// The name with its parameters, as in "work(int) const"; or in Rust, with its hash. Empty for a name that is not
  /// mangled.
  std::string text;
  /// Which of the compiler's copies of that function it is: "clone .isra.0", "deleting" for a destructor that also
  /// frees its object, or else empty.
  std::string variant;
};

Signature signature_of(std::string_view linkage_name);

/// Whether another file of the same program could define a function of the same linkage name.
bool may_be_private_to_its_file(std::string_view linkage_name);

/// The function that a mangled ".cold" part belongs to, which jumps to it and does not call it. Otherwise `name`.
std::string_view without_cold_suffix(std::string_view name);

}  // namespace scorch::symbols
