#include <gmock/gmock.h>

#include "base/text.h"
#include "naming_fixture.h"
#include "support/seeds.h"

namespace scorch::symbols {
namespace {

std::vector<std::string> demangled_symbols_of(const std::string& path) {
  std::vector<std::string> names;
  for (const auto& [name, symbol] : test::symbols_by_nm(path)) {
    names.push_back(demangled(name));
    test::keep_as_seed("fuzz_symbol_text", name);
  }
  return names;
}

TEST(OtherLanguages, OcamlNamesAreThoseOfTheSource) {
  SKIP_WITHOUT_PROGRAM("ocamlopt");
  const test::ScratchFolder folder;
  folder.write("shapes.ml", "let area_of x = x * x\nlet ( +! ) a b = a + b + 1\n");
  test::output_of({"ocamlopt", "-c", "shapes.ml"}, {.folder = folder.path()});
  const std::vector<std::string> names = demangled_symbols_of(folder / "shapes.o");
  EXPECT_THAT(names, testing::Contains(testing::MatchesRegex("Shapes\\.area_of_[0-9]+")));
  EXPECT_THAT(names, testing::Contains(testing::MatchesRegex("Shapes\\.\\+!_[0-9]+")));
  EXPECT_EQ(demangled("caml_alloc__small"), "caml_alloc__small");
}

TEST(OtherLanguages, DNamesAreThoseOfBinutils) {
  SKIP_WITHOUT_PROGRAM("gdc");
  const test::ScratchFolder folder;
  folder.write("shapes.d",
               "module shapes;\nstruct Box(T) { T side; T area(Box!T other) { return side * other.side; } }\n"
               "int spin(int n) { return Box!int(n).area(Box!int(2)); }\n");
  test::output_of({"gdc", "-c", "shapes.d"}, {.folder = folder.path()});
  const std::vector<std::string> names = demangled_symbols_of(folder / "shapes.o");
  EXPECT_THAT(names, testing::Contains("shapes.spin(int)"));
  for (const auto& [name, symbol] : test::symbols_by_nm(folder / "shapes.o")) {
    // c++filt does not take the suffix that gcc gives to local symbols.
    const std::string plain = name.substr(0, name.find('.'));
    const std::string theirs(trimmed(test::output_of({"c++filt", "-s", "dlang", plain})));
    EXPECT_EQ(demangled(name), theirs + name.substr(plain.size()));
  }
  EXPECT_EQ(demangled("_DYNAMIC"), "_DYNAMIC");
}

TEST(SignalTrampoline, NamesTheByteBeforeItWithOrWithoutSymbols) {
  SKIP_WITHOUT(x86_64());
  const test::ScratchFolder folder;
  const std::string source =
      folder.write("main.c", "#include <signal.h>\nint main(void) { return !signal(2, SIG_IGN); }\n");
  test::output_of({"cc", "-static", "-Wl,--build-id", "-o", folder / "full", source});
  test::output_of({"strip", "-o", folder / "stripped", folder / "full"});
  const uint64_t entry = test::symbols_by_nm(folder / "full").at("__restore_rt").address;
  for (const char* name : {"full", "stripped"}) {
    NamedFile file(folder / name);
    EXPECT_EQ(file.name_at(entry - 1), "__restore_rt") << name;
    EXPECT_EQ(file.name_at(entry + 7), "__restore_rt") << name;
    EXPECT_NE(file.name_at(entry - 2), "__restore_rt") << name;
    EXPECT_NE(file.name_at(entry + 9), "__restore_rt") << name;
  }
}

}  // namespace
}  // namespace scorch::symbols
