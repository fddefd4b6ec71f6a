// Most names are from symbol tables: libstdc++'s and LLVM's, and those of small Rust and Go programs.
#include "base/short_name.h"

#include <gtest/gtest.h>

namespace scorch {
namespace {

TEST(ShortName, CppLosesTemplateArguments) {
  EXPECT_EQ(short_name("std::map<int, std::less<int> >::find<char>"), "std::map<…>::find<…>");
  EXPECT_EQ(short_name("to_string[abi:cxx11]<int>"), "to_string[abi:cxx11]<…>");
  EXPECT_EQ(short_name("std::vector<int>::at", "..."), "std::vector<...>::at");
}

TEST(ShortName, CppOperatorsKeepTheirOwnBrackets) {
  EXPECT_EQ(short_name("std::operator< <char>"), "std::operator< <…>");
  EXPECT_EQ(short_name("llvm::operator<< <llvm::OptimizationRemark&>"), "llvm::operator<< <…>");
  EXPECT_EQ(short_name("std::operator>><long double, char, std::char_traits<char> >"), "std::operator>><…>");
  EXPECT_EQ(short_name("std::operator+<wchar_t, std::char_traits<wchar_t>, std::allocator<wchar_t> >"),
            "std::operator+<…>");
  EXPECT_EQ(short_name("std::less<void>::operator()<int, int>"), "std::less<…>::operator()<…>");
  EXPECT_EQ(short_name("std::unique_ptr<int>::operator->"), "std::unique_ptr<…>::operator->");
  for (const char* name : {"llvm::dwarf::operator<<", "llvm::APInt::operator<<=", "a::operator<", "a::operator<=>"}) {
    EXPECT_EQ(short_name(name), name);
  }
}

TEST(ShortName, RustKeepsTheTypeAndTheTrait) {
  for (const char* name :
       {"<usize as core::cmp::Ord>::min", "<&T as core::fmt::Debug>::fmt", "<[u8] as core::fmt::Debug>::fmt"}) {
    EXPECT_EQ(short_name(name), name);
  }
  EXPECT_EQ(short_name("<alloc::vec::Vec<T> as alloc::vec::spec_from_iter::SpecFromIter<T,I>>::from_iter"),
            "<alloc::vec::Vec<…> as alloc::vec::spec_from_iter::SpecFromIter<…>>::from_iter");
  EXPECT_EQ(short_name("<fn() as core::ops::function::FnOnce<()>>::call_once"),
            "<fn() as core::ops::function::FnOnce<…>>::call_once");
  EXPECT_EQ(short_name("core::core_arch::x86::<impl core::core_arch::simd::Simd<i8,16_usize>>::as_m128i"),
            "core::core_arch::x86::<impl core::core_arch::simd::Simd<…>>::as_m128i");
}

TEST(ShortName, RustLosesGenericArgumentsInBothManglings) {
  EXPECT_EQ(short_name("core::ptr::drop_in_place<std::env::Args>"), "core::ptr::drop_in_place<…>");
  EXPECT_EQ(short_name("core::ptr::drop_in_place::<alloc::raw_vec::RawVec<std::ffi::os_str::OsString>>"),
            "core::ptr::drop_in_place::<…>");
  EXPECT_EQ(short_name("core::ptr::drop_in_place<fn(u8) -> u8>"), "core::ptr::drop_in_place<…>");
}

TEST(ShortName, OtherLanguagesAndBrokenNamesStayWhole) {
  for (const char* name : {"main.(*List[go.shape.int_0]).Push", "main.(*List[chan<- int]).Push", "py::<module>",
                           "java.lang.String::<init>", "cut<int", ">", ""}) {
    EXPECT_EQ(short_name(name), name);
  }
}

}  // namespace
}  // namespace scorch
