#include <gtest/gtest.h>

#include <string>

#include "base/text.h"
#include "code/symbols/symbolizer.h"
#include "support/programs.h"

namespace scorch::symbols {
namespace {

TEST(Demangle, AgreesWithCxxfiltWithoutParameters) {
  SKIP_WITHOUT_PROGRAM("c++filt");
  for (const char* name : {"_ZNSt6vectorIiSaIiEE9push_backERKi", "_ZN12_GLOBAL__N_14workEv", "_Z5parsePKc.cold",
                           "_ZZ4mainENKUlvE_clEv", "_ZThn8_N5Shape4drawEv", "_ZN5ShapeD2Ev", "_Z3maxIdET_S0_S0_"}) {
    EXPECT_EQ(demangled(name), trimmed(test::output_of({"c++filt", "--no-params", "--no-verbose", name})));
  }
}

TEST(Demangle, DropsTheHashOfBothRustSchemes) {
  EXPECT_EQ(demangled("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
  EXPECT_EQ(demangled("_ZN4core3fmt5write17h0123456789abcdefE.llvm.1234"), "core::fmt::write");
  EXPECT_EQ(demangled("_ZN3app13Tree$LT$T$GT$4walk17h0123456789abcdefE"), "app::Tree<T>::walk");
  EXPECT_EQ(demangled("_RNvNtCs1234_7mycrate3foo3bar"), "mycrate::foo::bar");
}

TEST(Demangle, KeepsSuffixesAndOtherNames) {
  EXPECT_EQ(demangled("_Znwm@plt"), "operator new@plt");
  EXPECT_EQ(demangled("_ZNSo5flushEv@@GLIBCXX_3.4"), "std::ostream::flush@@GLIBCXX_3.4");
  for (const char* name : {"", "main", "i", "_Z", "_Zbroken", "_Return", "JS:*loop a.js:1", "_GLOBAL__sub_I_main"}) {
    EXPECT_EQ(demangled(name), name);
  }
}

TEST(Demangle, HandlesVeryLongNames) {
  for (const int count : {150, 5000}) {
    std::string mangled = "_Z1fI";
    std::string expected = "f<";
    for (int index = 0; index < count; ++index) {
      // Packs of fifty keep each list within the depth that the printer allows.
      mangled += fmt::format("{}7Type{:03}{}", index % 50 == 0 ? "J" : "", index % 1000, index % 50 == 49 ? "E" : "");
      expected += fmt::format("{}Type{:03}", index == 0 ? "" : ", ", index % 1000);
    }
    EXPECT_EQ(demangled(mangled + "Evv"), expected + ">");
  }
}

TEST(Demangle, GivesUpOnNamesThatNestOrGrowWithoutBound) {
  const std::string deep = "_Z1fI" + std::string(100'000, 'P') + "iEvv";
  EXPECT_EQ(demangled(deep), deep);

  // Each argument is a pair of the one before.
  std::string doubling = "_Z1fI1AIiiE";
  for (const char digit : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXY")) {
    doubling += fmt::format("S0_IS{0}_S{0}_E", digit);
  }
  doubling += "Evv";
  EXPECT_EQ(demangled(doubling), doubling);
}

}  // namespace
}  // namespace scorch::symbols
