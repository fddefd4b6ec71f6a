#include "model/analysis/code_owners.h"

#include <algorithm>

#include "base/text.h"

namespace scorch::analysis {
namespace {

/// How the names of files and of functions start that belong to a language's own library, separated by spaces. The
/// functions count wherever they are, since they get inlined and linked statically.
constexpr std::string_view library_files =
    "libc.so libc- libc.musl ld-linux ld-musl libm.so libpthread librt libstdc++ libc++ libgcc_s libgomp libaio "
    "liburing libstd- [vdso] libjvm.so libjava.so libnio.so libnet.so";
constexpr std::string_view library_functions =
    "std:: __gnu_cxx:: <std:: core:: <core:: alloc:: <alloc:: hashbrown:: Builtins_ v8:: node:: _IO_ _dl_ pthread_ "
    "futex_ lll_ sem_ runtime. runtime/ "
    "internal/ syscall. sync. sync/ os. net. time. io. bufio. golang.org/x/sys/ java. jdk. sun.";
/// The whole names of the C library's functions that wait, in order, for a program that links it statically.
constexpr std::string_view library_calls =
    "accept accept4 clock_nanosleep connect epoll_pwait epoll_wait fdatasync flock fread fsync fwrite nanosleep open "
    "pause poll ppoll pread pread64 pselect pwrite pwrite64 read readv recv recvfrom recvmsg select send sendmsg "
    "sendto sleep syscall usleep vfork wait wait4 waitid waitpid write writev";
/// Parts of the paths of the libraries' own source. The name of an inlined function often lacks its namespace.
constexpr std::string_view library_sources = "/c++/ /rustc/ /rust/deps/ /rustlib/src/ -linux-gnu/bits/ /include/bits/";

enum class Source : uint8_t { unknown, library, user };

/// A function is the user's if any of its lines is.
IdVector<profile::FunctionId, Source> find_sources(const profile::Profile& profile) {
  const std::vector<std::string_view> parts = split(library_sources, ' ');
  IdVector<profile::FunctionId, Source> sources;
  sources.resize(profile.functions.size());
  IdVector<profile::FunctionId, const char*> last_files;
  last_files.resize(profile.functions.size());
  for (const profile::Frame& frame : profile.frames) {
    Source& source = sources[frame.function];
    if (frame.file.empty() || source == Source::user || last_files[frame.function] == frame.file.data()) continue;
    last_files[frame.function] = frame.file.data();
    const auto is_in_path = [&](std::string_view part) {
      // A user may well have a folder called c++.
      return frame.file.find(part) != std::string_view::npos &&
             (part != "/c++/" || frame.file.find("/include/") != std::string_view::npos);
    };
    source = std::ranges::any_of(parts, is_in_path) ? Source::library : Source::user;
  }
  return sources;
}

bool starts_with_any(std::string_view name, std::span<const std::string_view> starts) {
  if (name.empty()) return false;
  // The first letter spares nearly all calls of memcmp, for tens of thousands of functions.
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return name[0] == start[0] && name.starts_with(start); });
}

/// Rust's own traits for a type that has no path, as in "<usize as core::fmt::Display>::fmt", or node's own JavaScript.
bool is_library_by_its_middle(std::string_view symbol) {
  if (!symbol.starts_with('<')) return symbol.find(" node:") != std::string_view::npos;
  const size_t as = std::min({symbol.find(" as core::"), symbol.find(" as alloc::"), symbol.find(" as std::")});
  return as < symbol.find("::");
}

/// A user may choose such a name too, and then has source for it.
bool may_be_c_library(std::string_view symbol, std::span<const std::string_view> calls) {
  return symbol.starts_with("__") || std::ranges::binary_search(calls, symbol);
}

Owner owner_in_kernel(std::string_view symbol) {
  const auto has = [&](std::string_view part) { return symbol.find(part) != std::string_view::npos; };
  return has("sched") || has("wake_up") || has("wake_function") || has("ttwu") ? Owner::scheduler : Owner::kernel;
}

}  // namespace

CodeOwners find_owners(const profile::Profile& profile) {
  const std::vector<std::string_view> files = split(library_files, ' ');
  const std::vector<std::string_view> functions = split(library_functions, ' ');
  const std::vector<std::string_view> calls = split(library_calls, ' ');
  const IdVector<profile::FunctionId, Source> sources = find_sources(profile);
  std::vector<bool> is_library_file;
  for (const Module& module : profile.modules) {
    is_library_file.push_back(starts_with_any(module.name, files));
  }

  CodeOwners owners;
  for (const profile::FunctionId id : profile.functions.ids()) {
    const profile::Function& function = profile.functions[id];
    if (profile.modules[function.module].in_kernel()) {
      owners.add(owner_in_kernel(function.symbol));
      continue;
    }
    const bool is_library = is_library_file[raw(function.module)] || sources[id] == Source::library ||
                            starts_with_any(function.symbol, functions) || function.symbol.ends_with("@plt") ||
                            is_library_by_its_middle(function.symbol) ||
                            (sources[id] == Source::unknown && may_be_c_library(function.symbol, calls));
    owners.add(is_library ? Owner::library : Owner::user);
  }
  return owners;
}

}  // namespace scorch::analysis
