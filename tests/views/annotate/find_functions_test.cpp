#include <gmock/gmock.h>

#include "support/profiles.h"
#include "support/results.h"
#include "views/annotate/annotate.h"

namespace scorch::annotate {
namespace {

TEST(FindFunctions, NeedsNoSymbolVersionAndPassesOverStubs) {
  profile::Profile profile = test::profile_of({"app;stub 9", "app;libc!body 1"});
  for (profile::Function& function : profile.functions) {
    if (function.name == "stub") function.name = "memcpy@plt";
    if (function.name == "body") function.name = "memcpy@@GLIBC_2.14";
  }
  const auto found = test::must(find_functions(profile, {}, "memcpy"));
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(profile.functions[found[0]].name, "memcpy@@GLIBC_2.14");
}

}  // namespace
}  // namespace scorch::annotate
